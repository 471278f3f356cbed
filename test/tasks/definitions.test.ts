import { PassThrough } from "node:stream";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { z as z41 } from "zod-4.1";
import { z as z3 } from "zod/v3";
import {
  createFetchHandler,
  httpEndpoint,
  serveHttp,
  serveStdio,
} from "#generated/tasks/server.js";
import { withTasks } from "../../kits/tasks/client.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../kits/tasks/server.js";
import { apps, appTool } from "../../kits/ui/server.js";
import { connect, serve, text, wire } from "./server.js";

const run = () => text("from the task");
const tasksWith = (config = {}) =>
  durableTasks({
    tools: [taskTool("report", config, run)],
    store: sqliteStore(":memory:"),
  });

function createServer(config?) {
  const server = new McpServer({ name: "test", version: "1" });
  if (config) server.registerTool("report", config, () => text("registered"));
  return server;
}

function handle(factory, plugins, options = {}) {
  const handler = createFetchHandler(factory, { plugins, ...options });
  onTestFinished(() => handler.close());
  return handler;
}

describe.each([
  ["inputSchema", z3.object({ a: z3.string() }), /Zod 3.*install zod@4/],
  ["outputSchema", z3.object({ a: z3.string() }), /Zod 3.*install zod@4/],
  ["inputSchema", z.object({ a: z.date() }), /Date cannot.*z\.iso/],
  ["inputSchema", z.string(), /must describe an object/],
  ["inputSchema", { a: z.string() }, /raw shape.*z\.object\(\)/],
  ["inputSchema", { type: z3.string() }, /raw shape.*z\.object\(\)/],
  ["outputSchema", { type: "object" }, /fromJsonSchema/],
])("a tool whose %s cannot be listed (%#)", (key, schema, cure) => {
  const config = { [key]: schema };
  const error = new RegExp(`${key} of the tool "report" .*${cure.source}`);

  test("is refused as a task tool", () => {
    expect(() => tasksWith(config)).toThrow(error);
  });

  test("is refused as an App's tool", () => {
    const plugin = apps({ tools: [appTool("report", config, run)] });
    expect(() => handle(() => createServer(), [plugin])).toThrow(error);
  });
});

test.each([
  [z3.object({ a: z3.string() }), /the tool "report" is from Zod 3/],
  [{ a: z3.string() }, /must be Zod v4/],
])(
  "Zod 3 in the server's own tool stops the start (%#)",
  async (inputSchema, error) => {
    const { ready } = handle(() => createServer({ inputSchema }), []);
    await expect(ready).rejects.toThrow(error);
  },
);

test.each([
  [() => "tasks.db", "Wrap it in sqliteStore()"],
  [() => sqliteStore(undefined), "but got undefined"],
  [() => sqliteStore("~/tasks.db"), "use os.homedir()"],
])("a store that is given wrongly is refused (%#)", (store, cure) => {
  expect(() => durableTasks({ tools: [], store: store() })).toThrow(cure);
});

test("a folder is refused as a store's file", async () => {
  await expect(Promise.resolve(sqliteStore("."))).rejects.toThrow(
    "it is a folder",
  );
});

test("a task tool may have a schema of Zod 4.1, which the SDK converts", async () => {
  const inputSchema = z41.object({ year: z41.number() });
  const server = await serve([taskTool("report", { inputSchema }, run)]);
  const { tools } = await server.rpc("tools/list", {});
  expect(tools[0].inputSchema.required).toEqual(["year"]);
});

describe("a task tool that the factory registers too", () => {
  const error = /"report" is defined twice.*Remove its registerTool call/;

  test("stops the start, over HTTP and on stdio", async () => {
    const factory = () => createServer({});
    await expect(handle(factory, [tasksWith()]).ready).rejects.toThrow(error);
    const transport = new StdioServerTransport(
      new PassThrough(),
      new PassThrough(),
    );
    const stdio = serveStdio(factory, { plugins: [tasksWith()], transport });
    await expect(stdio.ready).rejects.toThrow(error);
    await stdio.closed;
  });

  test("is logged by an endpoint, where nothing may await the start", async () => {
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    const { fetch } = httpEndpoint(
      handle(() => createServer({}), [tasksWith()]),
    );
    const request = new Request("http://localhost/mcp", {
      headers: { host: "localhost" },
    });
    expect((await fetch(request)).status).toBe(503);
    expect(String(log.mock.calls)).toMatch(error);
  });

  test("is served, and reported once, if the factory needs a request", async () => {
    const onerror = vi.fn();
    const factory = ({ era }) => createServer({ title: era });
    const { url, close } = await serveHttp(
      handle(factory, [tasksWith()], { onerror }),
    );
    onTestFinished(close);
    const server = wire(url);
    await server.until(await server.start("report"), { result: run() });
    expect(onerror.mock.calls).toMatchObject([
      [{ message: expect.stringMatching(error) }, {}],
    ]);
  });
});

describe("a task tool with a page", () => {
  const page = { uri: "ui://shop/report", html: () => "<p>Report</p>" };

  test("is listed with it, and the Apps plugin serves it", async () => {
    const tools = [
      taskTool("report", { page, _meta: { "a.b/c": 1 } }, run),
      taskTool("refresh", { page: page.uri, visibility: ["app"] }, run),
      taskTool("plain", {}, run),
    ];
    const server = await serve(tools, { plugins: [apps()] });
    const listed = await server.rpc("tools/list", {});
    const resourceUri = page.uri;
    const older = { "ui/resourceUri": resourceUri };
    expect(listed.tools.map(({ _meta }) => _meta)).toEqual([
      { ui: { resourceUri }, ...older, "a.b/c": 1 },
      { ui: { resourceUri, visibility: ["app"] }, ...older },
      undefined,
    ]);
    const client = await connect(server.url);
    const { contents } = await client.readResource({ uri: page.uri });
    expect(contents).toMatchObject([{ text: "<p>Report</p>" }]);
    await server.until(await server.start("report"), { result: run() });
  });

  test("stops the start without that plugin, or without the page", async () => {
    const factory = () => createServer();
    await expect(handle(factory, [tasksWith({ page })]).ready).rejects.toThrow(
      /"report" has a page.*add apps/,
    );
    expect(() =>
      handle(factory, [apps(), tasksWith({ page: page.uri })]),
    ).toThrow("report points at ui://shop/report, but there is no such page");
  });
});

test("withTasks refuses a client that is legacy by default, and not one that chose to be", async () => {
  const tool = vi.fn(run);
  const { url } = await serve([taskTool("report", {}, tool)]);
  const call = async (versionNegotiation) =>
    withTasks(await connect(url, { versionNegotiation })).callTool({
      name: "report",
    });
  await expect(call(undefined)).rejects.toThrow(
    'versionNegotiation: { mode: "auto" }',
  );
  expect(tool).not.toHaveBeenCalled();
  expect(await call({ mode: "legacy" })).toMatchObject(run());
});
