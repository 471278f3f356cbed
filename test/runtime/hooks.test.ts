import { setTimeout } from "node:timers/promises";
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import {
  createFetchHandler,
  invalidParams,
  notesPlugin,
  serveHttp,
} from "#generated/notes/server.js";
import { notesOptions } from "./samples.js";
import { INFO, INTERNAL, start, text, TRANSPORTS } from "./wire.js";

const NOTES = { "com.example/notes": {} };
const GET = "com.example/notes.get";
const notes = (options = {}) => notesPlugin({ ...notesOptions, ...options });
const register = (server) => server.registerTool("own", {}, () => text("own"));

describe.each(TRANSPORTS)("hooks over %s", (transport) => {
  test("run in order, with `setup` and `close` once for the server", async () => {
    const calls = [];
    const hook = (name, run) => (value) => (calls.push(name), run(value));
    const plugin = notes({
      settings: hook("settings", () => ({ version: 1 })),
      resolveOptions: hook("resolveOptions", (options) => ({
        ...options,
        extensions: { "a.b/added": {} },
      })),
      setup: () => setTimeout(20).then(() => calls.push("setup")),
      initEvent: hook("initEvent", () => ({})),
      decorate: { tools: hook("decorate", (tools) => tools) },
      close: hook("close", () => {}),
    });
    const { client, ask, close } = await start(transport, {
      plugins: [plugin],
      register,
    });
    await ask("tools/list");
    await close();
    expect(client.getServerCapabilities().extensions).toHaveProperty([
      "a.b/added",
    ]);
    expect(calls).toEqual([
      "resolveOptions",
      "setup",
      "settings",
      "initEvent",
      "settings",
      "initEvent",
      "decorate",
      "close",
    ]);
  });

  test.each([
    [{}, { ttlMs: 500, cacheScope: "private" }],
    [{ cacheScope: "public" }, { ttlMs: 500, cacheScope: "public" }],
  ])(
    "give the server's time to live, but not its scope, to a plugin's resource with %j",
    async (own, sent) => {
      const read = () => ({ contents: [], ...own });
      const { ask } = await start(transport, {
        plugins: [notes({ resources: { read } })],
        server: {
          cacheHints: {
            "resources/read": { ttlMs: 500, cacheScope: "public" },
          },
        },
      });
      expect(await ask("resources/read", { uri: "a://b" })).toMatchObject(sent);
    },
  );

  test("give each request its own state", async () => {
    const plugin = notes({
      initEvent: ({ _meta }) => ({ id: _meta["a.b/id"] }),
      handlers: {
        ...notesOptions.handlers,
        get: (_, { state }) => ({ note: { id: state.id, text: "" } }),
      },
    });
    const { ask } = await start(transport, { plugins: [plugin] });
    for (const id of ["one", "two"]) {
      expect(
        (await ask(GET, { id: "a", _meta: { "a.b/id": id } }, NOTES)).note.id,
      ).toBe(id);
    }
  });

  test.each([
    ["undefined settings", { settings: undefined }, undefined],
    [
      "a function for undefined settings",
      { settings: () => undefined },
      undefined,
    ],
    [
      "undefined state",
      { initEvent: () => undefined },
      { "com.example/notes": { version: 1 } },
    ],
  ])("switch the plugin off with %s", async (_, options, advertised) => {
    const plugin = notes({
      ...options,
      tools: [{ name: "brought", call: () => text("") }],
      decorate: { tools: () => [] },
    });
    const { client, ask } = await start(transport, {
      plugins: [plugin],
      register,
    });
    expect(client.getServerCapabilities().extensions).toEqual(advertised);
    expect((await ask(GET, { id: "a" }, NOTES)).error.code).toBe(-32601);
    expect((await ask("tools/list")).tools).toMatchObject([{ name: "own" }]);
    expect((await ask("tools/call", { name: "brought" })).error.code).toBe(
      -32602,
    );
  });

  test("list a plugin's tools only while its settings say so", async () => {
    let settings;
    const tools = [{ name: "brought", call: () => text("") }];
    const { ask } = await start(transport, {
      plugins: [notes({ settings: () => settings, tools })],
    });
    for (settings of [{ version: 1 }, undefined])
      expect((await ask("tools/list")).tools).toHaveLength(settings ? 1 : 0);
  });

  test.each(["tools", "resources", "prompts"])(
    "decorate copies of the %s",
    async (list) => {
      const _meta = { seen: [] };
      const stamp = (entries, { negotiated }) => (
        entries[0]._meta.seen.push(negotiated),
        entries
      );
      const { ask } = await start(transport, {
        plugins: [notes({ decorate: { [list]: stamp } })],
        register(server) {
          server.registerTool("a", { _meta }, () => text(""));
          server.registerResource("a", "a://a", { _meta }, () => ({
            contents: [],
          }));
          server.registerPrompt("a", { _meta }, () => ({ messages: [] }));
        },
      });
      expect((await ask(`${list}/list`, {}, NOTES))[list][0]._meta).toEqual({
        seen: [true],
      });
      expect((await ask(`${list}/list`))[list][0]._meta).toEqual({
        seen: [false],
      });
    },
  );

  test("hide an exception", async () => {
    const decorate = { tools: () => Promise.reject(new Error("secret")) };
    const { ask, logged } = await start(transport, {
      plugins: [notes({ decorate })],
      register,
    });
    expect(await ask("tools/list")).toEqual(INTERNAL);
    expect(logged).toEqual(["secret"]);
  });

  test("bring tools that can ask for input and fail with a JSON-RPC error", async () => {
    const tools = [
      {
        name: "double",
        inputSchema: z.object({ n: z.number() }),
        call({ n }, { requestState }) {
          if (n < 0) throw invalidParams("Too small");
          return requestState
            ? text(`${requestState} ${n * 2}`)
            : inputRequired({ requestState: "again" });
        },
      },
    ];
    const { client, ask } = await start(transport, {
      plugins: [notes({ tools })],
    });
    expect((await client.listTools()).tools).toMatchObject([
      { name: "double", inputSchema: { required: ["n"] } },
    ]);
    expect(
      await client.callTool({ name: "double", arguments: { n: 2 } }),
    ).toMatchObject(text("again 4"));
    expect(
      await ask("tools/call", { name: "double", arguments: { n: -1 } }),
    ).toEqual({ error: { code: -32602, message: "Too small" } });
  });

  test("bring resources beside the server's own", async () => {
    const resources = {
      list: () => [{ name: "brought", uri: "note://a/../b" }],
      read: (uri) =>
        uri.startsWith("note:")
          ? { contents: [{ uri, text: "brought" }] }
          : undefined,
    };
    const { ask } = await start(transport, {
      plugins: [notes({ resources })],
      register: (server) =>
        server.registerResource("own", "own://a", {}, (uri) => ({
          contents: [{ uri: uri.href, text: "own" }],
        })),
    });
    expect((await ask("resources/list")).resources).toMatchObject([
      { name: "own" },
      { name: "brought" },
    ]);
    expect(await ask("resources/read", { uri: "note://a/../b" })).toMatchObject(
      { contents: [{ uri: "note://a/../b" }], ttlMs: 0 },
    );
    expect(
      (await ask("resources/read", { uri: "own://a" })).contents,
    ).toMatchObject([{ text: "own" }]);
    expect((await ask("resources/read", { uri: "own://b" })).error.code).toBe(
      -32602,
    );
  });
});

describe("mounting", () => {
  const mount = (plugins, options = {}) =>
    createFetchHandler(() => new McpServer(INFO), { plugins, ...options });
  const other = (fields) => ({ id: "a.b/other", settings: {}, ...fields });
  const twice = notes();

  test.each([
    [
      [notes(), notes()],
      '"com.example/notes": another plugin has the same identifier',
    ],
    [
      [other({ id: "notes" })],
      '"notes": an extension identifier is a prefix, a slash and a name',
    ],
    [
      [other({ methods: { "tools/list": {} } })],
      '"a.b/other": the method "tools/list" belongs to the core',
    ],
    [
      [other({ id: "a.b/c/d" })],
      '"a.b/c/d": an extension identifier is a prefix, a slash and a name',
    ],
    [
      [{ ...notes(), runtimeVersion: undefined }],
      '"com.example/notes": it comes from another release of mcp-extgen',
    ],
    [
      [other({ results: { "tools/call": { complete: {} } } })],
      '"a.b/other": the result kind "complete" belongs to the core',
    ],
    [
      [other({ methods: { m: {} }, results: { m: { input_required: {} } } })],
      '"a.b/other": the result kind "input_required" belongs to the core',
    ],
    [
      [
        notes(),
        other({
          results: { "tools/call": { "com.example/notes.pending": {} } },
        }),
      ],
      '"a.b/other": the result kind "com.example/notes.pending" belongs to "com.example/notes"',
    ],
    [
      [other({ cacheable: ["m"] })],
      '"a.b/other": "m" is cacheable, but is not one of its methods',
    ],
    [
      [notes(), other({ subscriptions: { filter: { fields: ["noteIds"] } } })],
      '"a.b/other": the subscription filter "noteIds" belongs to',
    ],
    [
      [notes({ tools: [{ name: "t" }] }), other({ tools: [{ name: "t" }] })],
      '"a.b/other": the tool "t" belongs to',
    ],
    [[twice, twice], '"com.example/notes": this instance is already mounted'],
  ])("rejects, naming the plugin (%#)", (plugins, message) => {
    expect(() => mount(plugins)).toThrow(`Cannot mount ${message}`);
  });

  test.each([undefined, 3, 99])(
    "a plugin refuses a host of the version %s",
    (version) => {
      expect(() => notes().setup({ report() {}, version })).toThrow(
        "another release of mcp-extgen",
      );
    },
  );

  test("rejects a malformed identifier that is advertised by hand", () => {
    expect(() => mount([], { extensions: { "1a/b": {} } })).toThrow('"1a/b"');
  });

  test("gives an instance to one server, but not to one that was rejected", () => {
    const plugin = notes();
    expect(() => mount([plugin, notes()])).toThrow("same identifier");
    mount([plugin]);
    expect(() => mount([plugin])).toThrow("already mounted");
  });

  test.each([
    [
      { settings: { version: 0 } },
      'Invalid settings for "com.example/notes": version',
    ],
    [{ handlers: { get: () => {} } }, 'has no handler for "save"'],
  ])("refuses the options %j", (options, message) => {
    expect(() => notes(options)).toThrow(message);
  });

  test("refuses a clash with the server's own tool", async () => {
    const plugins = [notes({ tools: [{ name: "own", call: () => text("") }] })];
    await expect(start("http", { plugins, register })).rejects.toThrow(
      '"own" is defined twice',
    );
  });

  test("logs a factory that fails, even without `onerror`", async () => {
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    const register = () => {
      throw new Error("no tenant");
    };
    await expect(
      start("http", { plugins: [], register, onerror: undefined }),
    ).rejects.toThrow();
    expect(log.mock.calls[0][0].message).toBe("no tenant");
  });

  test("closes what was set up when a later `setup` fails, and does not listen", async () => {
    const close = vi.fn();
    const plugins = [
      notes({ close }),
      other({ setup: () => Promise.reject(new Error("no database")) }),
    ];
    await expect(serveHttp(mount(plugins, { onerror() {} }))).rejects.toThrow(
      /"a.b\/other" failed to set up.*no database/,
    );
    expect(close).toHaveBeenCalledOnce();
  });
});
