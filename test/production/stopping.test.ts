import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setImmediate, setTimeout } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import {
  createFetchHandler,
  httpEndpoint,
  serveHttp,
  serveStdio,
} from "#runtime/sdk/server.js";
import { notesClient } from "#generated/notes/client.js";
import { notesPlugin } from "#generated/notes/server.js";
import { notesOptions } from "../runtime/samples.js";
import { connect as connectOn, serve as serveOn } from "../runtime/wire.js";
import { generate } from "../../generator/commands/generate.js";
import { withTasks } from "../../kits/tasks/client.js";
import { durableTasks, sqliteStore } from "../../kits/tasks/server.js";
import { connectLegacy } from "../legacy/peers.js";
import { compile } from "../support/compile.js";
import { extractFiles, readDoc } from "../support/docs.js";
import { scratch } from "../support/folders.js";
import { findFreePort } from "../support/postgres.js";
import { bundleProgram } from "../support/processes.js";
import {
  ask,
  connect,
  eventually,
  gate,
  held,
  idempotent,
  serve,
  text,
  wire,
  word,
} from "../tasks/server.js";
import { describeStores } from "../tasks/stores.js";

/** Longer than a test may take, so a close that returns did not wait for it. */
const drainMs = 600_000;
const statusOf = async (url, path) => (await fetch(new URL(path, url))).status;

test.each(["json", "sse"])(
  "a request that is answered as %s finishes, and a new one is refused",
  async (responseMode) => {
    const [began, done] = [gate(), gate()];
    const factory = () => {
      const server = new McpServer({ name: "test", version: "1" });
      server.registerTool("slow", {}, () => (began.open(), done.opened));
      return server;
    };
    const { url, close } = await serveHttp(
      createFetchHandler(factory, { plugins: [], responseMode }),
      { drainMs },
    );
    const call = (await connect(url)).callTool({ name: "slow" });
    await began.opened;
    const closed = close();
    expect([
      await statusOf(url, "/healthz"),
      await statusOf(url, "/readyz"),
    ]).toEqual([200, 503]);
    const refused = await fetch(url, { method: "POST" });
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([
      503,
      "1",
    ]);
    done.open(text("done"));
    expect(await call).toMatchObject(text("done"));
    await closed;
    await expect(fetch(url)).rejects.toThrow();
  },
);

/** A server whose tool `slow` runs until the test finishes it. */
async function slowServer(connection, options) {
  const [began, done] = [gate(), gate()];
  const register = (server) =>
    server.registerTool(
      "slow",
      {},
      ({ mcpReq }) => (began.open(mcpReq.signal), done.opened),
    );
  const transport = connection.endsWith("stdio") ? "stdio" : "http";
  const server = await serveOn(transport, {
    plugins: [],
    register,
    legacySessions: connection === "a session",
    ...options,
  });
  const { client } = connection.startsWith("modern")
    ? await connectOn(server.dial())
    : await connectLegacy("1.x", server);
  const call = client.callTool({ name: "slow" }).catch((error) => error);
  return { ...server, client, call, signal: await began.opened, done };
}

describe.each([
  "modern HTTP",
  "modern stdio",
  "legacy stdio",
  "stateless HTTP",
  "a session",
])("on %s", (connection) => {
  test("a draining server finishes a call, and refuses a new one", async () => {
    const { close, client, call, done } = await slowServer(connection, {
      drainMs,
    });
    const closed = close();
    await expect(client.callTool({ name: "slow" })).rejects.toThrow(
      "is closing",
    );
    done.open(text("done"));
    expect(await call).toMatchObject(text("done"));
    await closed;
  });

  test("a call that outlasts the drain gets an error that says so, and is aborted", async () => {
    const { close, call, signal } = await slowServer(connection, {
      drainMs: 20,
    });
    await close();
    expect(await call).toMatchObject({
      code: -32603,
      data: { reason: "interrupted" },
    });
    expect(signal.aborted).toBe(true);
  });
});

test("a draining server waits for a slow client to read a result", async () => {
  const body = "x".repeat(20_000_000);
  const { url, close } = await serveHttp(
    { fetch: () => new Response(body) },
    { drainMs },
  );
  const [response] = await once(request(url).end(), "response");
  const closed = close();
  // This is longer than a server with no drain waits.
  await setTimeout(2500);
  expect((await buffer(response)).length).toBe(body.length);
  await closed;
});

test("a draining server takes a request that a plugin needs to finish its work", async () => {
  const plugin = notesPlugin({
    ...notesOptions,
    continuesWork: (method, { id }) => method.endsWith(".get") && id === "mine",
  });
  const { close, client, done } = await slowServer("modern HTTP", {
    drainMs,
    plugins: [plugin],
  });
  const closed = close();
  const notes = notesClient(client);
  expect(await notes.get({ id: "mine" })).toMatchObject({ note: null });
  await expect(notes.get({ id: "other" })).rejects.toThrow("is closing");
  done.open(text("done"));
  await closed;
});

test("a stdio server answers what it has read before its input ended", async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const factory = async () => {
    await once(input, "end");
    const server = new McpServer({ name: "test", version: "1" });
    server.registerTool("a", {}, () => text("answered"));
    return server;
  };
  const transport = new StdioServerTransport(input, output);
  const { closed } = serveStdio(factory, { plugins: [], transport, drainMs });
  const call = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "a" },
  };
  input.write(`${JSON.stringify(call)}\n`);
  await setImmediate();
  await setImmediate();
  input.end();
  await closed;
  expect(JSON.parse(output.read())).toMatchObject({ result: text("answered") });
});

test("a plugin that never finishes draining or closing holds a server for drainMs and three seconds", async () => {
  const never = () => new Promise(() => {});
  const plugin = notesPlugin({ ...notesOptions, drain: never, close: never });
  const handler = createFetchHandler(
    () => new McpServer({ name: "test", version: "1" }),
    { plugins: [plugin] },
  );
  const endpoint = httpEndpoint(handler, { drainMs: 10_000 });
  await handler.ready;
  await setImmediate();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const closed = vi.fn();
  void endpoint.close().then(closed);
  await vi.advanceTimersByTimeAsync(12_999);
  expect(closed).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(closed).toHaveBeenCalled();
});

test("a client of SDK 1.x answers a question while its server drains", async () => {
  const handler = createFetchHandler(
    () => new McpServer({ name: "test", version: "1" }),
    {
      plugins: [durableTasks({ tools: [ask], store: sqliteStore(":memory:") })],
      legacySessions: true,
    },
  );
  const server = await serveHttp(handler, { drainMs });
  const answer = () => (void server.close(), { word: "just in time" });
  const { client } = await connectLegacy("1.x", server, { answer });
  expect(await client.callTool({ name: "ask" })).toMatchObject(
    text("just in time"),
  );
  await server.closed;
});

test("a second SIGTERM does not end a process that is draining", async () => {
  const listeners = () => process.listeners("SIGTERM");
  const before = listeners();
  const drained = gate();
  const handler = { fetch: () => new Response(), drain: () => drained.opened };
  const { url, closed } = await serveHttp(handler, { drainMs, signals: true });
  const [onSignal] = process.rawListeners("SIGTERM").slice(before.length);
  onSignal();
  expect(await statusOf(url, "/readyz")).toBe(503);
  expect(listeners()).toContain(onSignal);
  drained.open();
  await closed;
  expect(listeners()).toEqual(before);
});

describeStores("a closing server", (kind) => {
  test("finishes a running task, tells its subscriber, and leaves a queued one to the next", async () => {
    const { tool, runs, run } = held();
    const first = await serve([tool], { kind, drainMs, maxRunning: 1 });
    const onStatus = vi.fn();
    const call = withTasks(await connect(first.url)).callTool(
      { name: "held" },
      { onStatus },
    );
    const running = await run(0);
    running.status("Charging");
    await eventually(() =>
      expect(onStatus.mock.lastCall[0].statusMessage).toBe("Charging"),
    );
    const queued = await first.start("held");
    const closed = first.close();
    expect(await statusOf(first.url, "/readyz")).toBe(503);
    running.finish("charged");
    await closed;
    expect(await call).toMatchObject(text("charged"));
    expect(runs).toHaveLength(1);

    const next = await serve([tool], { kind, place: first.place });
    (await run(1)).finish("later");
    await next.until(queued, { result: text("later") });
    expect([...first.errors, ...next.errors]).toEqual([]);
  });

  test("does not wait for a person, if another instance may run the tool again", async () => {
    const tool = { ...ask, config: idempotent };
    const first = await serve([tool], { kind, drainMs });
    const taskId = await first.start("ask");
    await first.until(taskId, { status: "input_required" });
    await first.close();
    const next = await serve([tool], { kind, place: first.place });
    await next.update(taskId, { q: word("late") });
    await next.until(taskId, { result: text("late") });
  });

  test("aborts what outlasts drainMs, and hands the task over", async () => {
    const { tool, run } = held(idempotent);
    const first = await serve([tool], { kind, drainMs: 50 });
    await first.start("held");
    await run(0);
    const direct = wire(first.url, { capabilities: {} })
      .call("held")
      .catch(() => {});
    const signals = [(await run(0)).signal, (await run(1)).signal];
    await first.close();
    await direct;
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
    await serve([tool], { kind, place: first.place });
    expect((await run(2)).attempt).toBe(2);
  });
});

describe("the manual's example", () => {
  const readRecipe = (framework) =>
    extractFiles(readDoc("add-to-your-server.md", framework))["src/main.ts"];
  const cwd = scratch({
    "express.ts": readRecipe("Express"),
    "hono.ts": readRecipe("Hono"),
    // Its tool runs until the process is told to stop.
    "mcp.ts": `
      import { McpServer } from "@modelcontextprotocol/server";
      import { once } from "node:events";
      import { createFetchHandler, httpEndpoint } from "./generated/runtime/sdk/server.js";
      const handler = createFetchHandler(() => {
        const server = new McpServer({ name: "test", version: "1" });
        server.registerTool("slow", {}, async () => {
          const stopping = once(process, "SIGTERM");
          console.log("began");
          await stopping;
          await new Promise((resolve) => setTimeout(resolve, 100));
          return { content: [] };
        });
        return server;
      }, { plugins: [] });
      export const mcp = httpEndpoint(handler, { drainMs: 10_000 });`,
  });
  beforeAll(() =>
    generate({ cwd, inputs: ["server-card"], out: "generated", format: false }),
  );

  test("compiles", async () => {
    expect(await compile(cwd)).toBe("");
  });

  test.each(["express", "hono"])(
    "on %s serves, checks the origin, and drains",
    async (name) => {
      const url = new URL(`http://127.0.0.1:${await findFreePort()}/mcp`);
      const child = spawn(
        process.execPath,
        bundleProgram(join(cwd, `${name}.ts`)),
        {
          env: { ...process.env, PORT: url.port },
          stdio: ["ignore", "pipe", "inherit"],
        },
      );
      onTestFinished(() => void child.kill("SIGKILL"));
      const exited = once(child, "exit");
      await eventually(async () =>
        expect(await statusOf(url, "/readyz")).toBe(200),
      );
      const foreign = await fetch(url, {
        method: "POST",
        headers: { origin: "https://elsewhere.example" },
      });
      expect(foreign.status).toBe(403);
      const call = wire(url).call("slow");
      await once(child.stdout, "data");
      child.kill("SIGTERM");
      expect(await call).toMatchObject({ content: [] });
      expect(await exited).toEqual([0, null]);
    },
  );
});
