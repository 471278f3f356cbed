import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { RUNTIME_VERSION } from "#runtime/server/plugin.js";
import { z } from "zod";
import { tasksListen } from "#generated/tasks/client.js";
import { rpcError } from "#generated/tasks/server.js";
import { withTasks } from "../../kits/tasks/client.js";
import { durableTasks, taskTool } from "../../kits/tasks/server.js";
import { scratch } from "../support/folders.js";
import { run, bundleProgram } from "../support/processes.js";
import {
  connect,
  declaring,
  form,
  gate,
  serve,
  TASKS,
  text,
  wire,
  word,
} from "./server.js";
import { sqlite } from "./stores.js";

const plain = { capabilities: { elicitation: {} } };
const echo = taskTool(
  "echo",
  { inputSchema: z.object({ n: z.number() }) },
  ({ n }) => text(`${n}`),
);

describe("a tool gives the same answer as a task and directly", () => {
  const hidden = { error: { code: -32603, message: "Internal error" } };
  const outputSchema = z.object({ n: z.number() });
  const result = (fields) => ({
    result: { resultType: "complete", ...fields },
  });
  test.each([
    ["a result", {}, () => text("hi"), result(text("hi"))],
    [
      "isError",
      { outputSchema },
      () => ({ ...text("no"), isError: true }),
      result({ ...text("no"), isError: true }),
    ],
    [
      "structured content alone",
      { outputSchema },
      () => ({ structuredContent: { n: 1 } }),
      result({ ...text('{"n":1}'), structuredContent: { n: 1 } }),
    ],
    [
      "a JSON-RPC error",
      {},
      () => Promise.reject(rpcError(7, "No.", [1])),
      { error: { code: 7, message: "No.", data: [1] } },
    ],
    [
      "an exception",
      {},
      () => Promise.reject(new Error("secret")),
      hidden,
      "secret",
    ],
    [
      "a malformed question",
      {},
      (_, task) => task.elicit("q", { message: "?" }),
      hidden,
      'input request "q"',
    ],
    ["no result", {}, () => undefined, hidden, "invalid result: content"],
    [
      "a result that is not JSON",
      {},
      () => ({ structuredContent: 1n }),
      hidden,
      "BigInt",
    ],
    [
      "output against its schema",
      { outputSchema },
      () => ({ structuredContent: { n: "1" } }),
      hidden,
      "does not fit the outputSchema: n",
    ],
  ])("for %s", async (_, config, run, { result, error }, logged?) => {
    const server = await serve([taskTool("job", config, run)]);
    const task = await server.until(await server.start("job"), {
      status: result ? "completed" : "failed",
    });
    expect([task.result, task.error, task.statusMessage]).toEqual([
      result,
      error,
      error?.message,
    ]);
    expect(await wire(server.url, plain).call("job")).toEqual(
      result ?? { refused: error },
    );
    const log = server.errors.map(({ message }) => message);
    expect(log).toEqual(
      logged ? [expect.stringContaining(logged), log[0]] : [],
    );
  });
});

describe("a call", () => {
  test("gets a flat handle with the tool's own settings", async () => {
    const server = await serve(
      [taskTool("job", { ttlMs: 90_000 }, () => text(""))],
      { ttlMs: 1 },
    );
    expect(await server.call("job")).toEqual({
      resultType: "task",
      taskId: expect.stringMatching(/^.{8}-.{4}-4.{3}-.{4}-.{12}$/),
      status: "working",
      createdAt: expect.stringMatching(/^\d{4}-.*Z$/),
      lastUpdatedAt: expect.stringMatching(/^\d{4}-.*Z$/),
      ttlMs: 90_000,
      pollIntervalMs: 20,
    });
  });

  test("is refused with -32021 where the tool requires Tasks", async () => {
    const { url } = await serve([
      taskTool("job", { requiresTasks: true }, () => text("")),
    ]);
    expect((await wire(url, plain).call("job")).refused).toMatchObject({
      code: -32021,
      data: { requiredCapabilities: { extensions: { [TASKS]: {} } } },
    });
  });

  test("becomes a task only where the server says so", async () => {
    const server = await serve([
      { ...echo, config: { ...echo.config, asTask: ({ n }) => n > 10 } },
    ]);
    expect(await server.call("echo", { n: 1 })).toMatchObject(text("1"));
    expect(await server.call("echo", { n: 11 })).toMatchObject({
      resultType: "task",
    });
  });

  test("with bad arguments makes no task", async () => {
    const server = await serve([echo]);
    expect(await server.call("echo", { n: "1" })).toMatchObject({
      resultType: "complete",
      isError: true,
    });
  });

  test("whose client has gone before the handle leaves no work behind", async () => {
    const store = await sqlite.open(":memory:");
    const [storing, gone] = [gate(), gate()];
    const insert = async (row, ...rest) => {
      storing.open(row.id);
      await gone.opened;
      return store.insert(row, ...rest);
    };
    const asTask = (_, { signal }) => (
      signal.addEventListener("abort", gone.open),
      true
    );
    const server = await serve(
      [taskTool("job", { asTask }, () => new Promise(() => {}))],
      { store: { ...store, insert } },
    );
    const controller = new AbortController();
    const call = withTasks(await connect(server.url)).callTool(
      { name: "job" },
      { signal: controller.signal },
    );
    const taskId = await storing.opened;
    controller.abort();
    await expect(call).rejects.toMatchObject({
      reason: "cancelled",
      taskId: undefined,
    });
    await server.until(taskId, { status: "cancelled" });
  });

  test("with arguments too deep to store is refused", async () => {
    const deep = JSON.parse("[".repeat(600) + "]".repeat(600));
    const server = await serve([echo]);
    expect((await server.call("echo", { n: 1, deep })).refused).toMatchObject({
      code: -32602,
    });
  });

  test("hands the tool what its schema makes of the arguments, and lists that schema", async () => {
    const inputSchema = z.object({
      day: z.string().transform((day) => new Date(day)),
    });
    const server = await serve([
      taskTool("year", { inputSchema, title: "Year" }, ({ day }) =>
        text(`${day.getUTCFullYear()}`),
      ),
    ]);
    await server.until(await server.start("year", { day: "2001-02-03" }), {
      result: text("2001"),
    });
    expect((await server.rpc("tools/list", {})).tools).toMatchObject([
      {
        name: "year",
        title: "Year",
        inputSchema: { properties: { day: { type: "string" } } },
      },
    ]);
  });

  test("runs directly on a legacy connection, with its status as progress", async () => {
    const tool = taskTool(
      "job",
      {},
      (_, task) => (task.status("half"), text("done")),
    );
    const client = await connect((await serve([tool])).url, {
      versionNegotiation: undefined,
      capabilities: declaring,
    });
    const progress = [];
    const result = await client.callTool(
      { name: "job" },
      { onprogress: (p) => progress.push(p.message) },
    );
    expect([client.getProtocolEra(), result.content, progress]).toEqual([
      "legacy",
      text("done").content,
      ["half"],
    ]);
  });
});

describe("a task's caller", () => {
  const auth = (clientId, sub, fields = {}) => ({
    token: "s3cret",
    clientId,
    scopes: ["run"],
    extra: { sub, iss: "a" },
    ...fields,
  });
  const who = taskTool("who", {}, async (_, task) => {
    await task.elicit("q", form("?"));
    return { structuredContent: task.caller };
  });

  test.each([
    ["another user of the client", auth("app", "bob")],
    ["the user through another client", auth("other", "ann")],
    [
      "a namesake from another issuer",
      auth("app", "ann", { extra: { sub: "ann", iss: "b" } }),
    ],
    ["the client itself", auth("app", undefined)],
    ["an anonymous caller", undefined],
  ])("is not %s, who gets what an unknown id gets", async (_, other) => {
    const { url } = await serve([who]);
    const owner = wire(url, { auth: auth("app", "ann") });
    const stranger = wire(url, { auth: other });
    const taskId = await owner.start("who");
    const waiting = await owner.until(taskId, { status: "input_required" });
    const unknown = await stranger.get(crypto.randomUUID());
    expect(unknown.refused.code).toBe(-32602);
    expect(await stranger.get(taskId)).toEqual(unknown);
    expect(await stranger.update(taskId, { q: word("x") })).toEqual(unknown);
    expect(await stranger.cancel(taskId)).toEqual(unknown);
    expect(await owner.get(taskId)).toEqual(waiting);
  });

  test("outlasts a token, which is never stored", async () => {
    const { url, place } = await serve([who]);
    const taskId = await wire(url, { auth: auth("app", "ann") }).start("who");
    const later = wire(url, { auth: auth("app", "ann", { token: "renewed" }) });
    await later.until(taskId, { status: "input_required" });
    await later.update(taskId, { q: word("x") });
    const { result } = await later.until(taskId, { status: "completed" });
    expect(result.structuredContent).toEqual({
      clientId: "app",
      subject: "ann",
      scopes: ["run"],
    });
    const stored = readFileSync(`${place}-wal`, "latin1");
    expect([stored.includes(taskId), stored.includes("s3cret")]).toEqual([
      true,
      false,
    ]);
  });

  test("can be defined by the author", async () => {
    const { url } = await serve([who], {
      ownerOf: ({ caller }) => caller.extra.sub,
    });
    const taskId = await wire(url, { auth: auth("app", "ann") }).start("who");
    expect(
      await wire(url, { auth: auth("other", "ann") }).get(taskId),
    ).toMatchObject({ taskId });
  });
});

test.each([
  ["tasks/get", { taskId: "x" }],
  ["tasks/update", { taskId: "x", inputResponses: {} }],
  ["tasks/cancel", { taskId: "x" }],
  ["subscriptions/listen", { notifications: { taskIds: ["x"] } }],
])("%s needs a client that declares Tasks", async (method, params) => {
  const { url } = await serve([]);
  expect((await wire(url, plain).rpc(method, params)).refused).toMatchObject({
    code: -32021,
  });
});

test("finished calls and tasks leave nothing of theirs in memory", async () => {
  const program = join(import.meta.dirname, "programs/many-calls.ts");
  const args = ["--expose-gc", ...bundleProgram(program)];
  const { stdout, stderr } = await run(process.execPath, args);
  expect(parseInt(stdout), stderr).toBeLessThan(10);
});

test("a default file that cannot be made is refused with what to set", async () => {
  // Permissions do not stop root, and a folder in the file's place stops anyone.
  const cwd = scratch({ "mcp-tasks.db/file": "" });
  const spy = vi.spyOn(process, "cwd").mockReturnValue(cwd);
  onTestFinished(() => spy.mockRestore());
  await expect(
    durableTasks({ tools: [] }).setup({
      report() {},
      version: RUNTIME_VERSION,
    }),
  ).rejects.toThrow(/mcp-tasks\.db.*store: sqliteStore\(path\)/s);
});

test("a subscription to more than 1,000 tasks is refused", async () => {
  const notifications = {
    taskIds: Array.from({ length: 1001 }, (_, n) => `${n}`),
  };
  const { refused } = await (
    await serve([])
  ).rpc("subscriptions/listen", { notifications });
  expect(refused).toMatchObject({
    code: -32602,
    message: expect.stringContaining("1000"),
  });
});

test.each([
  [
    { tools: [], maxRunning: 0 },
    "maxRunning of durableTasks must be a positive integer, not 0.",
  ],
  [
    { tools: [taskTool("job", { ttlMs: null }, () => {})] },
    "ttlMs of the tool job must be a positive integer, not null.",
  ],
])("a bad setting is refused: %#", (options, message) => {
  expect(() => durableTasks(options)).toThrow(message);
});

describe("a plugin's decorate.toolResult", () => {
  const serveDecorated = (toolResult) =>
    serve([echo], {
      plugins: [
        { id: "com.example/rule", settings: {}, decorate: { toolResult } },
      ],
    });

  test("changes a result once, whether it is polled, announced or direct", async () => {
    const server = await serveDecorated((result, name) =>
      text(`${name} said ${result.content[0].text}`),
    );
    const result = text("echo said 1");
    const taskId = await server.start("echo", { n: 1 });
    await server.until(taskId, { result });
    expect(await server.get(taskId)).toMatchObject({ result });
    const client = await connect(server.url);
    for await (const { params } of await tasksListen(client, {
      taskIds: [taskId],
    })) {
      expect(params).toMatchObject({ result });
      break;
    }
    const direct = await wire(server.url, plain).call("echo", { n: 1 });
    expect(direct).toMatchObject(result);
  });

  test("keeps the result back if it throws", async () => {
    const server = await serveDecorated(() => Promise.reject(new Error("No")));
    const taskId = await server.start("echo", { n: 1 });
    await server.until(taskId, { refused: { code: -32603 } });
    const client = await connect(server.url);
    const heard = [];
    const listen = async () => {
      for await (const event of await tasksListen(client, {
        taskIds: [taskId],
      }))
        heard.push(event);
    };
    await expect(listen()).rejects.toThrow();
    expect(heard).toEqual([]);
  });
});
