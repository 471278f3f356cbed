import { join } from "node:path";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveHttp } from "#runtime/sdk/node.js";
import { generate } from "../../generator/commands/generate.js";
import { compile } from "../support/compile.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";
import { SAMPLES } from "./generate-samples.js";
import { ARCHIVE, archiveHandlers, QUEUED, READER } from "./samples.js";
import { ANYTHING, connect, text } from "./wire.js";

// These tests run against a model of h3-mcp's documented contract, on the real h3.
const folder = scratch();
const run = await generate({
  cwd: folder,
  out: "out",
  inputs: [...SAMPLES, "tasks", "skills", "ui"],
  target: "h3-mcp",
  format: false,
});
const load = (file) => import(join(folder, "out", `${file}.ts`));
const installed = join(folder, "node_modules/h3-mcp");
writeFiles(installed, readFiles(join(import.meta.dirname, "fixtures/h3-mcp")));
const { defineMcpHandler } = await import(join(installed, "modern.js"));
const { archivePlugin, lockedError } = await load("archive/server");
const { archiveCall, archiveClient, archiveSupport } =
  await load("archive/client");

const pluginWith = (handlers, options = {}) =>
  archivePlugin({ handlers: { ...archiveHandlers, ...handlers }, ...options });

async function start(plugin, tools = []) {
  const app = defineMcpHandler({ tools }, { extensionPlugins: [plugin] });
  app.use((event) => void (event.context.authInfo = { clientId: "ann" }));
  const { url, close } = await serveHttp(app);
  onTestFinished(close);
  const { client } = await connect(new StreamableHTTPClientTransport(url));
  return { client, methods: archiveClient(client, READER) };
}

test("the output compiles, and needs nothing of the SDK's server", async () => {
  expect(await compile(folder)).toBe("");
  expect(Object.values(readFiles(join(folder, "out"))).join()).not.toMatch(
    /@modelcontextprotocol\/(server|node)/,
  );
});

test("what only the server half of a kit needs is not asked for", () => {
  expect(Object.keys(run.packages).sort()).toEqual([
    "@modelcontextprotocol/client",
    "@modelcontextprotocol/ext-apps",
    "@types/node",
    "esbuild",
    "h3-mcp",
    "htmlparser2",
    "zod",
  ]);
});

test("each thing that the host cannot serve is named", () => {
  expect(
    run.warnings.flatMap(
      ({ message }) =>
        message.split(`On h3-mcp, "${ARCHIVE}" cannot `)[1] ?? [],
    ),
  ).toEqual([
    "serve its filter for subscriptions/listen.",
    'advertise the capability "resources".',
    `receive the notification notifications/${ARCHIVE}.seen.`,
    `stream notifications/${ARCHIVE}.exported from ${ARCHIVE}.export.`,
    `check the Mcp-Name header of ${ARCHIVE}.open.`,
    `keep "ttlMs" in the result of ${ARCHIVE}.open, which is not cacheable.`,
  ]);
});

test("the same handlers and hooks serve a generated client", async () => {
  const list = ({ prefix }, { caller, state, clientExtensionSettings }) => ({
    names: [
      prefix,
      caller.clientId,
      state,
      ...clientExtensionSettings().formats,
    ],
  });
  const [setup, close] = [vi.fn(), vi.fn()];
  const plugin = pluginWith(
    { list },
    { settings: { search: false }, setup, close, initEvent: () => "state" },
  );
  const { client, methods } = await start(plugin);
  expect(archiveSupport(client)).toEqual({ search: false });
  expect(await methods.list({ prefix: "p" })).toEqual({
    resultType: "complete",
    names: ["p", "ann", "state", "text"],
  });
  expect(
    await client.request({ method: `${ARCHIVE}.stats` }, ANYTHING.params),
  ).toEqual({ count: 2, ttlMs: 0, cacheScope: "private" });
  await plugin.close();
  expect(setup).toHaveBeenCalledOnce();
  expect(close).toHaveBeenCalledOnce();
});

test("failures reach the client as they do on the SDK", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const handlers = {
    open: () => Promise.reject(lockedError({ holder: "bob" })),
    stats: () => ({ count: "two" }),
  };
  const { client, methods } = await start(pluginWith(handlers));
  await expect(
    client.request({ method: `${ARCHIVE}.list` }, ANYTHING.params),
  ).rejects.toMatchObject({ code: -32021 });
  await expect(methods.open({})).rejects.toMatchObject({ code: -32602 });
  await expect(methods.open({ name: "a" })).rejects.toMatchObject({
    code: 1001,
    data: { holder: "bob" },
  });
  await expect(methods.stats()).rejects.toMatchObject({
    code: -32603,
    message: "Internal error",
  });
  expect(log.mock.calls[0][0].message).toContain("count");
});

test("a tool is decorated on a copy, reads the context and answers with an added kind", async () => {
  const stamp = (tools) =>
    tools.map((tool) => ((tool._meta.stamps += 1), tool));
  const plugin = pluginWith({}, { decorate: { tools: stamp } });
  const tool = {
    name: "tool",
    _meta: { stamps: 0 },
    handler: (event) =>
      plugin.context(event).negotiated ? QUEUED : text("now"),
  };
  const { client } = await start(plugin, [tool]);
  expect(
    await archiveCall(
      client,
      "tools/call",
      { name: "tool" },
      { settings: READER },
    ),
  ).toEqual(QUEUED);
  expect(await client.callTool({ name: "tool" })).toEqual(text("now"));
  expect((await client.listTools()).tools[0]._meta).toEqual({ stamps: 1 });
  expect(() =>
    plugin.results[QUEUED.resultType]({ ...QUEUED, ticket: 1 }),
  ).toThrow("ticket");
});

test("an instance belongs to one handler", async () => {
  const plugin = pluginWith({});
  await start(plugin);
  await expect(start(plugin)).rejects.toThrow("already mounted");
});
