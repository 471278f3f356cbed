import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { join } from "node:path";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { McpServer, Server } from "@modelcontextprotocol/server";
import { H3 } from "h3";
import { toNodeHandler } from "h3/node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { notesClient, notesListen } from "#generated/notes/client.js";
import { createFetchHandler, serveHttp } from "#generated/notes/server.js";
import { notesInMemory } from "../../examples/notes/server.js";
import { repository, scratch } from "../support/folders.js";
import { run, bundleProgram } from "../support/processes.js";
import { ARCHIVE, archiveHandlers, load, READER } from "./samples.js";
import { all, ANYTHING, connect, INFO, serve } from "./wire.js";

const { archivePlugin } = await load("archive/server");
const { archiveClient } = await load("archive/client");
const NOTE = { id: "a", text: "t" };
const handlerFor = (factory = () => new McpServer(INFO)) =>
  createFetchHandler(factory, { plugins: [notesInMemory()] });

async function clientOf(handler) {
  const { url, close } = await serveHttp(handler);
  onTestFinished(close);
  return (await connect(new StreamableHTTPClientTransport(url))).client;
}

/** Saves a note, and hears of it through a subscription. */
async function expectNotes(client) {
  const subscription = await notesListen(client, { noteIds: ["a"] });
  await notesClient(client).save({ note: NOTE });
  expect(
    (await subscription[Symbol.asyncIterator]().next()).value.params.note,
  ).toEqual(NOTE);
  expect((await notesClient(client).get({ id: "a" })).note).toEqual(NOTE);
}

/** Node's arguments for a server whose plugin keeps the process alive until it is closed. */
function serverArgs(main) {
  const source = `
    import { McpServer } from "@modelcontextprotocol/server";
    import { createFetchHandler, serveHttp, serveStdio } from "#generated/notes/server.js";
    import { notesInMemory } from "../../examples/notes/server.js";
    const timer = setInterval(() => {}, 1000);
    const factory = () => new McpServer({ name: "test", version: "1" });
    const plugins = [{ ...notesInMemory(), close: () => clearInterval(timer) }];
    ${main}`;
  return bundleProgram(join(scratch({ "main.ts": source }), "main.ts"));
}

test("the demo saves, gets, and gets a pending result", async () => {
  const { stdout, status } = await run(
    process.execPath,
    bundleProgram(join(repository, "examples/notes/demo.ts")),
  );
  expect(stdout.trim().split("\n")).toEqual([
    "save groceries: created",
    "get groceries: complete: Oats, lemons, tea",
    "save novel: created",
    "get novel: com.example/notes.pending: ask again later",
  ]);
  expect(status).toBe(0);
});

describe("the fetch handler", () => {
  test("runs under h3", async () => {
    const handler = handlerFor();
    const server = createServer(
      toNodeHandler(new H3().all("/mcp", (event) => handler.fetch(event.req))),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() =>
      handler.close().then(() => server.close().closeAllConnections()),
    );
    const url = new URL(`http://127.0.0.1:${server.address().port}/mcp`);
    await expectNotes(
      (await connect(new StreamableHTTPClientTransport(url))).client,
    );
  });

  test("takes a body that a framework has parsed", async () => {
    const handler = handlerFor();
    const fetch = async (request) =>
      handler.fetch(request, { parsedBody: await request.json() });
    await expectNotes(await clientOf({ ...handler, fetch }));
  });

  test("streams a method's notifications on a JSON-only server", async () => {
    const handlers = {
      ...archiveHandlers,
      export: (params, { notify }) =>
        notify("exported", params).then(() => ({ count: 1 })),
    };
    const { dial } = await serve("http", {
      plugins: [archivePlugin({ handlers })],
      responseMode: "json",
      logger: {},
    });
    const call = archiveClient(
      (await connect(dial())).client,
      READER,
    ).export.stream({ name: "a" });
    expect(await all(call)).toMatchObject([{ params: { name: "a" } }]);
  });

  test("joins a server that its factory hands out again", async () => {
    const server = new McpServer(INFO);
    const notes = notesClient(await clientOf(handlerFor(() => server)));
    await notes.save({ note: NOTE });
    expect((await notes.get({ id: "a" })).note).toEqual(NOTE);
  });

  test.each([
    ["{", 400, -32700],
    ["null", 400, -32600],
    [" ".repeat(2000), 413, -32000],
  ])("answers a bad body as the SDK does (%#)", async (body, status, code) => {
    const options = { plugins: [notesInMemory()], maxRequestBodySize: 1000 };
    const { url } = await serve("http", options);
    for (const method of [
      "tools/list",
      "com.example/notes.get",
      "subscriptions/listen",
    ]) {
      const headers = {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        "mcp-method": method,
      };
      const response = await fetch(url, { method: "POST", headers, body });
      expect([response.status, (await response.json()).error.code]).toEqual([
        status,
        code,
      ]);
    }
  });

  test("does not answer to the private name of `subscriptions/listen`", async () => {
    const client = await clientOf(handlerFor());
    const params = { notifications: {} };
    await expect(
      client.request({ method: "mcp-extgen/listen", params }, ANYTHING.params),
    ).rejects.toThrow("Method not found");
  });

  test.each([
    ["its setting", { search: false }, true],
    ["`settings`", undefined, true],
    ["`initEvent`", { search: true }, undefined],
  ])("answers 404 for a method that %s switches off", async (_, ...off) => {
    let [settings, state] = [{ search: true }, true];
    const plugin = archivePlugin({
      settings: () => settings,
      initEvent: () => state,
      handlers: { ...archiveHandlers, search: () => ({ count: 1 }) },
    });
    const { client } = await connect(
      (await serve("http", { plugins: [plugin] })).dial(),
    );
    [settings, state] = off;
    await expect(
      client.request({ method: `${ARCHIVE}.search` }, ANYTHING.params),
    ).rejects.toMatchObject({ status: 404 });
    await expect(
      archiveClient(client, READER).search({ name: "a" }),
    ).rejects.toMatchObject({ code: -32601 });
  });

  test("joins a low-level server", async () => {
    await expectNotes(await clientOf(handlerFor(() => new Server(INFO))));
  });

  test.each([
    ["plain", "plain"],
    ["café\n", "=?base64?Y2Fmw6kK?="],
    ["=?base64?YQ==?=", "=?base64?PT9iYXNlNjQ/WVE9PT89?="],
  ])("gets the name %j in `Mcp-Name`", async (name, header) => {
    const open = vi.fn(() => ({ ttlMs: 1 }));
    const { dial } = await serve("http", {
      plugins: [archivePlugin({ handlers: { ...archiveHandlers, open } })],
    });
    await archiveClient((await connect(dial())).client, READER).open({ name });
    expect(
      [...open.mock.calls[0][1].request.headers].filter(([key]) =>
        key.endsWith("name"),
      ),
    ).toEqual([["mcp-name", header]]);
  });

  test("refuses an `Mcp-Name` that disagrees with the body", async () => {
    const { dial } = await serve("http", {
      plugins: [archivePlugin({ handlers: archiveHandlers })],
    });
    const { client } = await connect(dial({ "mcp-name": "a" }), {
      capabilities: { extensions: { [ARCHIVE]: READER } },
    });
    const open = (name) =>
      client.request(
        { method: `${ARCHIVE}.open`, params: { name } },
        ANYTHING.params,
      );
    expect(await open("a")).toMatchObject({ ttlMs: 5 });
    await expect(open("b")).rejects.toMatchObject({ code: -32020 });
  });
});

describe("the loopback server", () => {
  test.each([
    ["/mcp", {}, 200],
    ["/mcp", { origin: "http://localhost:3000" }, 200],
    ["/mcp", { origin: "https://example.com" }, 403],
    ["/mcp", { host: "example.com" }, 403],
    ["/other", {}, 404],
    ["/card", { origin: "https://example.com" }, 200],
    ["/card", { host: "example.com" }, 403],
  ])("answers %s with %j by %i", async (path, headers, status) => {
    const card = (request) =>
      request.url.endsWith("/card") ? new Response() : undefined;
    const { url, close } = await serveHttp(
      { fetch: () => new Response() },
      { routes: [card] },
    );
    onTestFinished(close);
    const [response] = await once(
      httpRequest(new URL(path, url), { headers }).end(),
      "response",
    );
    expect(response.resume().statusCode).toBe(status);
  });

  test("answers 503 to a request that arrives as it closes", async () => {
    const { url, close } = await serveHttp(handlerFor(), {
      routes: [() => void close()],
    });
    expect((await fetch(url)).status).toBe(503);
  });

  test("closes its handler when the port is taken", async () => {
    const first = await serveHttp(handlerFor());
    onTestFinished(first.close);
    const close = vi.fn();
    await expect(
      serveHttp({ close }, { port: Number(first.url.port) }),
    ).rejects.toThrow("EADDRINUSE");
    expect(close).toHaveBeenCalledOnce();
  });

  test("ends subscriptions, plugins and its process on SIGTERM", async () => {
    const main =
      "console.log((await serveHttp(createFetchHandler(factory, { plugins }), { signals: true })).url.href);";
    const child = spawn(process.execPath, serverArgs(main), {
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => child.kill("SIGKILL"));
    const [url] = await once(child.stdout, "data");
    const { client } = await connect(
      new StreamableHTTPClientTransport(new URL(String(url))),
    );
    const subscription = await notesListen(client, { noteIds: ["a"] });
    child.kill("SIGTERM");
    expect(await Promise.all([all(subscription), once(child, "exit")])).toEqual(
      [[], [0, null]],
    );
  });
});

describe("a stdio process", () => {
  const args = serverArgs("serveStdio(factory, { plugins });");

  test("serves the SDK's stdio client", async () => {
    await expectNotes(
      (
        await connect(
          new StdioClientTransport({ command: process.execPath, args }),
        )
      ).client,
    );
  });

  test("joins a server that used to call `connect`", async () => {
    const args = serverArgs(
      "const server = factory(); serveStdio(() => server, { plugins });",
    );
    const transport = new StdioClientTransport({
      command: process.execPath,
      args,
    });
    await expectNotes((await connect(transport)).client);
  });

  test("fails, and says why, when a `setup` fails that nothing awaits", async () => {
    const main = `plugins[0].setup = () => Promise.reject(new Error("no database"));
      serveStdio(factory, { plugins });`;
    expect(await run(process.execPath, serverArgs(main))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("failed to set up: no database"),
    });
  });

  test("closes its plugins and exits when its input ends", async () => {
    expect(await run(process.execPath, args)).toEqual({
      status: 0,
      stdout: "",
      stderr: "",
    });
  });
});
