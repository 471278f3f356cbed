import { setTimeout as sleep } from "node:timers/promises";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import {
  createMcpHandler,
  inputRequired,
  McpServer,
} from "@modelcontextprotocol/server";
import {
  InMemoryTaskStore,
  TasksExtension,
} from "@modelcontextprotocol/server/ext/tasks";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { serveHttp } from "#generated/tasks/server.js";
import { tools } from "../../examples/tasks/tools.js";
import { withTasks } from "../../kits/tasks/client.js";
import { connect, form, serve, text, word } from "./server.js";

test("the SDK's Tasks client answers, collects and cancels our tasks", async () => {
  const tasks = new TasksClientExtension();
  await connect((await serve(tools)).url, { extensions: [tasks] });
  const asking = (
    await tasks.callTool({
      name: "confirm_delete",
      arguments: { filename: "a" },
    })
  ).task.taskId;
  const onUpdate = ({ status }) =>
    status === "input_required" &&
    tasks.update(asking, {
      confirm: { action: "accept", content: { confirm: true } },
    });
  expect(await tasks.waitFor(asking, { onUpdate })).toMatchObject({
    result: text("Deleted a."),
  });

  const slow = (
    await tasks.callTool({ name: "slow_compute", arguments: { seconds: 600 } })
  ).task.taskId;
  await tasks.cancel(slow);
  expect(await tasks.waitFor(slow)).toMatchObject({ status: "cancelled" });
});

describe("our client, with the SDK's server,", () => {
  /** Serves `job`, whose task `work` drives. Without `work`, the server lacks Tasks. */
  async function sdkServer(work?, config = {}) {
    const store = new InMemoryTaskStore();
    const tasks = new TasksExtension(store, { defaultPollIntervalMs: 200 });
    const handler = createMcpHandler(() => {
      const server = new McpServer(
        { name: "sdk", version: "1" },
        { extensions: work ? [tasks] : [] },
      );
      server.registerTool("job", config, async (ctx) => {
        if (!work) return text("plain");
        const task = await tasks.create(ctx);
        void work(store.handle(task.taskId));
        return task;
      });
      return server;
    });
    const sent = [];
    const fetch = (request) => {
      sent.push({
        method: request.headers.get("mcp-method"),
        at: performance.now(),
      });
      return handler.fetch(request);
    };
    const { url, close } = await serveHttp({ ...handler, fetch });
    onTestFinished(() => close().then(() => store.close()));
    const client = await connect(url);
    await client.listTools();
    return {
      sent,
      call: (options = {}) =>
        withTasks(client).callTool({ name: "job" }, options),
    };
  }

  test("polls no faster than it is asked to, and puts a question to the user once", async () => {
    const { call, sent } = await sdkServer(async (task) => {
      const { q } = await task.requireInput({
        q: inputRequired.elicit(form("?")),
      });
      await task.complete(text(q.content.word));
    });
    let questions = 0;
    const onInput = () => (questions++, sleep(700, word("yes")));
    expect(await call({ onInput })).toMatchObject(text("yes"));
    const polls = sent
      .filter(({ method }) => method === "tasks/get")
      .map(({ at }) => at);
    expect(polls.length).toBeGreaterThan(1);
    expect(
      Math.min(...polls.slice(1).map((at, i) => at - polls[i])),
    ).toBeGreaterThan(190);
    expect([
      questions,
      sent.filter(({ method }) => method === "subscriptions/listen").length,
    ]).toEqual([1, 1]);
  });

  test("gets a plain result where there is no Tasks", async () => {
    expect(await (await sdkServer()).call()).toMatchObject(text("plain"));
  });

  test.each([
    ["a failure", (task) => task.fail({ code: 7, message: "No." }), "No."],
    [
      "output against its schema",
      (task) => task.complete({ content: [], structuredContent: { n: "1" } }),
      "output schema",
    ],
    [
      "what is no tool result",
      (task) => task.complete({ content: 1 }),
      "malformed: content",
    ],
  ])("rejects on %s", async (_, work, message) => {
    const { call } = await sdkServer(work, {
      outputSchema: z.object({ n: z.number() }),
    });
    await expect(call()).rejects.toThrow(message);
  });
});
