import { inputRequired } from "@modelcontextprotocol/server";
import { describe, expect, test, vi } from "vitest";
import { notesDeclaration, withExtensions } from "#generated/notes/client.js";
import {
  invalidParams,
  notesPlugin,
  rpcError,
} from "#generated/notes/server.js";
import { tasksCall, tasksDeclaration } from "#generated/tasks/client.js";
import { tasksPlugin, tasksResult } from "#generated/tasks/server.js";
import {
  channelPlugin,
  paywallClient,
  paywallDeclaration,
  paywallPlugin,
} from "./designs.js";
import {
  ARCHIVE,
  archiveHandlers,
  load,
  notesOptions,
  QUEUED,
  READER,
} from "./samples.js";
import { INTERNAL, start, text, TRANSPORTS } from "./wire.js";

const { archivePlugin, archiveMeta, archiveResult } =
  await load("archive/server");
const { archiveDeclaration } = await load("archive/client");
const REASON = "com.example/reason";
const TASK = {
  resultType: "task",
  taskId: "t1",
  status: "working",
  createdAt: "2026-01-01T00:00:00Z",
  lastUpdatedAt: "2026-01-01T00:00:00Z",
  ttlMs: null,
};
const notes = (around, more) =>
  notesPlugin({ ...notesOptions, around, ...more });
const archive = (around) =>
  archivePlugin({ handlers: archiveHandlers, around });
const tasks = (cancel = () => {}) =>
  tasksPlugin({ handlers: { get() {}, update() {}, cancel } });
const paywall = (around) =>
  paywallPlugin({ handlers: { audit: () => TASK }, around });

function register(server) {
  for (const name of ["read", "drop"])
    server.registerTool(name, {}, () => text(name));
  server.registerTool("meta", {}, ({ mcpReq }) => text(mcpReq._meta));
  server.registerTool("brew", {}, () => tasksResult("tools/call", TASK));
  server.registerTool("queue", {}, () => archiveResult("tools/call", QUEUED));
  server.registerTool("reason", {}, (ctx) =>
    text(archiveMeta.request.require(ctx.mcpReq, REASON).name),
  );
  server.registerPrompt("broken", {}, () => {
    throw new Error("The prompt's own words");
  });
}

describe.each(TRANSPORTS)("`around` on a server, over %s", (transport) => {
  const serving = (...plugins) => start(transport, { plugins, register });

  test("wraps in the order of mounting, negotiated or not", async () => {
    const calls = [];
    const tracing = (name) => ({
      async "tools/call"(params, { negotiated }, next) {
        calls.push(`${name} ${negotiated}`);
        const result = await next(params);
        calls.push(`${name} ${result.resultType}`);
        return result;
      },
    });
    const { ask } = await serving(notes(tracing("a")), archive(tracing("b")));
    expect(
      await ask("tools/call", { name: "read" }, { [ARCHIVE]: READER }),
    ).toMatchObject(text("read"));
    expect(calls).toEqual(["a false", "b true", "b complete", "a complete"]);
  });

  test("hides a tool from the list and from calls, on a legacy connection too", async () => {
    for (const mode of ["auto", "legacy"]) {
      const readOnly = notes({
        async "tools/list"(_, __, next) {
          const { tools, ...rest } = await next();
          return {
            ...rest,
            tools: tools.filter(({ name }) => name === "read"),
          };
        },
        "tools/call"(params, _, next) {
          if (params.name !== "read") throw invalidParams("No such tool");
          return next(params);
        },
      });
      const { client } = await start(
        transport,
        { plugins: [readOnly], register },
        { versionNegotiation: { mode } },
      );
      expect((await client.listTools()).tools).toMatchObject([
        { name: "read" },
      ]);
      expect(await client.callTool({ name: "read" })).toMatchObject(
        text("read"),
      );
      await expect(client.callTool({ name: "drop" })).rejects.toThrow(
        "No such tool",
      );
    }
  });

  test("shows changed params to the next plugin and to the tool", async () => {
    const inner = vi.fn((_, __, next) => next());
    const _meta = { "a.b/c": 1 };
    const { ask } = await serving(
      notes({ "tools/call": (_, __, next) => next({ name: "meta", _meta }) }),
      archive({ "tools/call": inner }),
    );
    expect(await ask("tools/call", { name: "drop" })).toMatchObject(
      text(_meta),
    );
    expect(inner.mock.calls[0][1]._meta).toEqual(_meta);
  });

  test("gets only valid params", async () => {
    const wrapper = vi.fn();
    const { ask } = await serving(notes({ "tools/call": wrapper }));
    expect(
      (await ask("tools/call", { name: "read", arguments: 1 })).error,
    ).toMatchObject({
      code: -32602,
      data: { path: ["arguments"] },
    });
    expect(wrapper).not.toHaveBeenCalled();
  });

  test.each([
    ["throws", () => Promise.reject(new Error("secret")), /secret/],
    ["returns nothing", () => {}, /not an object/],
    ["returns a malformed result", () => ({ content: 1 }), /content/],
    ["returns a kind that was not declared", () => QUEUED, /did not declare/],
    ["asks for nothing", () => ({ resultType: "input_required" }), /needs/],
  ])("is hidden and logged if it %s", async (_, wrapper, log) => {
    const { ask, logged } = await serving(archive({ "tools/call": wrapper }));
    expect(await ask("tools/call", { name: "read" })).toEqual(INTERNAL);
    expect(logged).toEqual([expect.stringMatching(log)]);
  });

  test("may ask for input, of a client that can answer", async () => {
    const plugin = () =>
      notes({
        "tools/call": ({ inputResponses }, _, next) =>
          inputResponses
            ? next()
            : inputRequired({
                inputRequests: { r: inputRequired.listRoots() },
              }),
      });
    const unable = await serving(plugin());
    expect(
      (await unable.ask("tools/call", { name: "read" })).error,
    ).toMatchObject({
      code: -32021,
      data: { requiredCapabilities: { roots: {} } },
    });
    const { client } = await start(
      transport,
      { plugins: [plugin()], register },
      { capabilities: { roots: {} } },
    );
    client.setRequestHandler("roots/list", () => ({ roots: [] }));
    expect(await client.callTool({ name: "read" })).toMatchObject(text("read"));
  });

  test("leaves the server's own errors and cache hints as they are", async () => {
    const passing = async (_, __, next) => ({ ...(await next()) });
    const { ask } = await start(transport, {
      plugins: [notes({ "prompts/get": passing, "tools/list": passing })],
      server: { cacheHints: { "tools/list": { ttlMs: 7 } } },
      register,
    });
    expect((await ask("prompts/get", { name: "broken" })).error.message).toBe(
      "The prompt's own words",
    );
    expect((await ask("tools/list")).ttlMs).toBe(7);
  });

  test("guards a subscription, where no plugin has a filter", async () => {
    const { client } = await serving(
      channelPlugin({
        around: {
          "subscriptions/listen"({ notifications }, _, next) {
            if (notifications.promptsListChanged)
              throw invalidParams("Not that");
            return next();
          },
        },
      }),
    );
    await expect(client.listen({ promptsListChanged: true })).rejects.toThrow(
      "Not that",
    );
    const { honoredFilter } = await client.listen({ toolsListChanged: true });
    expect(honoredFilter).toEqual({ toolsListChanged: true });
  });

  test("wraps a method of an extension that it requires", async () => {
    const cancel = vi.fn();
    const { ask } = await serving(
      paywall({
        "tasks/cancel": ({ taskId }, _, next) => next({ taskId: `${taskId}!` }),
      }),
      tasks(cancel),
    );
    const declared = { "io.modelcontextprotocol/tasks": {} };
    expect((await ask("tasks/cancel", {}, declared)).error.code).toBe(-32602);
    expect(await ask("tasks/cancel", { taskId: "a" }, declared)).toMatchObject({
      resultType: "complete",
    });
    expect(cancel.mock.calls.map(([params]) => params)).toEqual([
      { taskId: "a!" },
    ]);
  });

  test("`require` refuses an absent or malformed key, from inside a tool too", async () => {
    const { ask } = await serving(archive());
    const call = (value) =>
      ask("tools/call", { name: "reason", _meta: { [REASON]: value } });
    expect(await call({ name: "audit" })).toMatchObject(text("audit"));
    expect([await call(undefined), await call({ name: 1 })]).toMatchObject([
      { error: { code: -32602, data: { path: ["_meta", REASON] } } },
      { error: { code: -32602, data: { path: ["_meta", REASON, "name"] } } },
    ]);
  });
});

describe.each(TRANSPORTS)("`withExtensions` over %s", (transport) => {
  const serving = (...plugins) => start(transport, { plugins, register });

  test("accepts the kinds of several outputs' extensions on one call", async () => {
    const { client } = await serving(tasks(), archive());
    const mcp = withExtensions(client, [
      tasksDeclaration(),
      archiveDeclaration(READER),
    ]);
    expect(
      await Promise.all(
        ["brew", "queue", "read"].map((name) =>
          mcp.call("tools/call", { name }),
        ),
      ),
    ).toMatchObject([
      TASK,
      QUEUED,
      { resultType: "complete", ...text("read") },
    ]);
  });

  test("one extension's own call keeps the result of another's kind on its error", async () => {
    const { client } = await start(
      transport,
      { plugins: [tasks(), archive()], register },
      { extensions: [archiveDeclaration(READER)] },
    );
    await expect(
      tasksCall(client, "tools/call", { name: "queue" }),
    ).rejects.toMatchObject({
      reason: "unknown-kind",
      result: QUEUED,
    });
  });

  test("pays and calls again, and the paid call becomes a task", async () => {
    const { client } = await serving(
      paywall({
        "tools/call"({ ticket }, _, next) {
          if (ticket !== "paid 5") throw rpcError(402, "Pay", { price: 5 });
          return next();
        },
      }),
      tasks(),
    );
    const pay = (params, next) =>
      next().catch(({ data }) =>
        next({ ...params, ticket: `paid ${data.price}` }),
      );
    const mcp = withExtensions(client, [paywallDeclaration()], {
      around: { "tools/call": pay },
    });
    expect(await mcp.call("tools/call", { name: "brew" })).toMatchObject(TASK);
  });

  test("refuses a method that is not the core's", async () => {
    const { client } = await serving(notes());
    const around = { "tool/call": () => {} };
    expect(() => withExtensions(client, [], { around })).toThrow(
      'not "tool/call"',
    );
    await expect(
      withExtensions(client, [notesDeclaration()]).call(
        "com.example/notes.get",
      ),
    ).rejects.toThrow("takes core requests");
  });

  test("a method gives the kind of a required extension only where that is declared", async () => {
    const { client, ask, logged } = await serving(paywall(), tasks());
    expect(await paywallClient(client).audit()).toMatchObject(TASK);
    expect(
      await ask("com.example/paywall.audit", {}, { "com.example/paywall": {} }),
    ).toEqual(INTERNAL);
    expect(logged).toEqual([
      expect.stringContaining("io.modelcontextprotocol/tasks"),
    ]);
  });
});

test.each([
  [
    () => [paywall()],
    'it requires "io.modelcontextprotocol/tasks", which is not mounted',
  ],
  [
    () => [notes({ "tasks/get"() {} }), tasks()],
    'it wraps "tasks/get", which is neither',
  ],
])(
  "a mount refuses a plugin without what it builds on (%#)",
  async (plugins, message) => {
    await expect(start("http", { plugins: plugins() })).rejects.toThrow(
      message,
    );
  },
);
