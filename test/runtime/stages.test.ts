// No request may go round a stage: each test here is one way that would.
import { PassThrough } from "node:stream";
import {
  McpServer,
  requireScopes,
  ResourceTemplate,
} from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { notesListen } from "#generated/notes/client.js";
import { notesPlugin } from "#generated/notes/server.js";
import { tasksSupport } from "#generated/tasks/client.js";
import { tasksPlugin } from "#generated/tasks/server.js";
import { uiPlugin } from "#generated/ui/server.js";
import {
  createFetchHandler,
  normaliseUri,
  serveStdio,
} from "#runtime/sdk/server.js";
import { skillsFolder } from "../../kits/skills/server.js";
import { durableTasks, sqliteStore } from "../../kits/tasks/server.js";
import { apps } from "../../kits/ui/server.js";
import { scratch } from "../support/folders.js";
import { ARCHIVE, archiveHandlers, load, notesOptions } from "./samples.js";
import { connect, INFO, INTERNAL, serve, start, text } from "./wire.js";

const { archivePlugin } = await load("archive/server");
const notes = (options) => notesPlugin({ ...notesOptions, ...options });
const TASKS = "io.modelcontextprotocol/tasks";
const read = ({ href }) => ({ contents: [{ uri: href, text: "secret" }] });

describe("a rule on a URI", () => {
  const FORBIDDEN = [
    "doc://files/hr/pay",
    "doc://files/my pay",
    "doc://people/ann",
    "skill://secret/SKILL.md",
    "skill://secret/caf%C3%A9$.md",
    "ui://pay/é",
    "note://all/my note",
  ];
  const skills = scratch({
    "secret/SKILL.md": "---\nname: secret\ndescription: A secret\n---\n",
    "secret/café$.md": "secret",
  });

  const serveFiles = (around) =>
    start("http", {
      plugins: [
        notes({
          around,
          resources: {
            list: () => [{ name: "note", uri: "note://all/my note" }],
            read: (uri) =>
              uri === "note://all/my note" ? read({ href: uri }) : undefined,
          },
        }),
        skillsFolder(skills),
        apps({ pages: [{ uri: "ui://pay/é", html: "<p>secret" }] }),
      ],
      server: { capabilities: { resources: { subscribe: true } } },
      register(server) {
        server.registerResource("pay", "doc://files/hr/pay", {}, read);
        server.registerResource("mine", "doc://files/my pay", {}, read);
        const people = new ResourceTemplate("doc://people/{name}", {});
        server.registerResource("people", people, {}, read);
      },
    });
  const SPELLINGS = [
    ...FORBIDDEN,
    "DOC://files/hr/pay",
    "doc://files/public/../hr/pay",
    "doc://files/public/%2e%2E/hr/./pay",
    "doc://files/%68r/pay",
    " doc://files/h\tr/pay\n",
    "doc://files/my%20pay",
    "doc://people/%61nn",
    "skill://%73ecret/SKILL.md",
    "SKILL://secret/SKILL%2Emd",
    "skill://secret/cafe%CC%81%24.md",
    "ui://pay/%c3%a9",
  ];

  test("sees each spelling as the one by which the resource is listed, and then found", async () => {
    const seen = new Set();
    const { ask } = await serveFiles({
      "resources/read": ({ uri }, _, next) => (seen.add(uri), next()),
    });
    for (const uri of SPELLINGS)
      expect(await ask("resources/read", { uri })).toHaveProperty("contents");
    expect([...seen]).toEqual(FORBIDDEN);
  });

  test("sees what an outer rule passes on in that spelling too", async () => {
    const seen = vi.fn(() => ({ contents: [] }));
    const redirect = (_, __, next) => next({ uri: "DOC://a/b/../c" });
    const { ask } = await start("http", {
      plugins: [
        notes({ around: { "resources/read": redirect } }),
        uiPlugin({ around: { "resources/read": seen } }),
      ],
      server: { capabilities: { resources: {} } },
    });
    await ask("resources/read", { uri: "a:" });
    expect(seen.mock.calls[0][0].uri).toBe("doc://a/c");
  });

  test("sees a filter's URIs so, while the client is acknowledged its own spelling and hears of changes", async () => {
    const seen = [];
    const { client, notify, received } = await serveFiles({
      "subscriptions/listen"({ notifications }, _, next) {
        seen.push(...notifications.resourceSubscriptions);
        return next();
      },
    });
    const resourceSubscriptions = ["DOC://files/my%20pay"];
    await client.listen({ resourceSubscriptions });
    notify.resourceUpdated("doc://files/my pay");
    expect(seen).toEqual(["doc://files/my pay"]);
    await expect
      .poll(() => received.map(({ params }) => params))
      .toMatchObject([
        { notifications: { resourceSubscriptions } },
        { uri: "doc://files/my pay" },
      ]);
  });

  test("in `scopeChallenge` is found under every spelling that is served", async () => {
    const scopeChallenge = requireScopes("hr");
    const server = await serve("http", {
      plugins: [],
      register: (server) =>
        server.registerResource("a", "doc://hr/pay", { scopeChallenge }, read),
    });
    const { client } = await connect(server.dial({ "x-caller": "ann" }));
    await expect(
      client.readResource({ uri: "doc://hr/%70ay" }),
    ).rejects.toThrow(/scope/i);
  });

  test("is not undone by normalising again, as the SDK does", () => {
    const parts = ["a", "/", ".", "..", "%", "2e", "6", "8", "%36", "%25"];
    const more = ["\t", " ", "é", "\\", "?", "#", "//", "%2F", "@", ":"];
    fc.assert(
      fc.property(
        fc.constantFrom("doc://", "DOC:", "file:///", "https://a.example/"),
        fc.array(fc.constantFrom(...parts, ...more)),
        (scheme, rest) => {
          const normal = normaliseUri(scheme + rest.join(""));
          expect(normaliseUri(normal)).toBe(normal);
          if (URL.canParse(normal)) expect(new URL(normal).href).toBe(normal);
        },
      ),
      { seed: 25, numRuns: 3000 },
    );
  });
});

describe("`decorate.toolResult`", () => {
  const shared = text("secret");
  const register = (server) => server.registerTool("pay", {}, () => shared);

  test("changes a copy of each result, also one that a rule made or asked for by another name", async () => {
    const toolResult = (result, name) => {
      result.content[0].text += ` of ${name}`;
      return result;
    };
    const around = {
      "tools/call": ({ name }, _, next) =>
        name === "cached" ? shared : next({ name: "pay" }),
    };
    const { client } = await start("http", {
      plugins: [notes({ around, decorate: { toolResult } })],
      register,
    });
    const call = async (name) => (await client.callTool({ name })).content;
    expect(await call("alias")).toEqual(text("secret of pay").content);
    expect(await call("cached")).toEqual(text("secret of cached").content);
    expect(shared).toEqual(text("secret"));
  });

  test.each([
    ["throws", () => Promise.reject(new Error("secret"))],
    ["returns nothing", () => {}],
    ["returns a malformed result", () => ({ content: ["secret"] })],
  ])("keeps the result back if it %s", async (_, toolResult) => {
    const { ask, logged } = await start("http", {
      plugins: [notes({ decorate: { toolResult } })],
      register,
    });
    expect(await ask("tools/call", { name: "pay" })).toEqual(INTERNAL);
    expect(logged).toHaveLength(1);
  });

  const around = { "tools/call": (_, __, next) => next() };
  const decorate = { toolResult: (result) => result };
  const kit = () => durableTasks({ tools: [], store: sqliteStore(":memory:") });
  const byHand = () =>
    tasksPlugin({ handlers: { get() {}, update() {}, cancel() {} } });
  const mount = async (plugins, capabilities = {}) => {
    const factory = () => new McpServer(INFO, { capabilities });
    const handler = createFetchHandler(factory, { plugins });
    onTestFinished(handler.close);
    await handler.ready;
  };
  const ownTasks = { extensions: { [TASKS]: {} } };

  test("is demanded of a plugin that wraps `tools/call` beside Tasks, unless it requires Tasks", async () => {
    const advice = /com.example\/notes.*decorate.toolResult.*require "tasks"/;
    await expect(mount([notes({ around }), kit()])).rejects.toThrow(advice);
    await expect(mount([notes({ around })], ownTasks)).rejects.toThrow(advice);
    await mount([notes({ around })]);
    await mount([notes({ around, decorate }), kit()]);
    await mount([{ ...notes({ around }), requires: [TASKS] }, kit()]);
  });

  test("is refused beside a Tasks that would not run it", async () => {
    const advice = "Serve Tasks with durableTasks";
    await expect(mount([notes({ decorate }), byHand()])).rejects.toThrow(
      advice,
    );
    await expect(mount([notes({ decorate })], ownTasks)).rejects.toThrow(
      advice,
    );
  });
});

test.each([
  ["no plugin touches", {}, "public"],
  ["a rule guards", { around: { "resources/list": (_, __, next) => next() } }],
  ["a plugin decorates", { decorate: { resources: (list) => list } }],
  ["a plugin adds to", { resources: { list: () => [], read() {} } }],
  [
    "a rule calls public",
    {
      around: {
        "resources/list": async (_, __, next) => ({
          ...(await next()),
          cacheScope: "public",
        }),
      },
    },
    "public",
  ],
])(
  "a list that %s is not cached for others by mistake",
  async (_, options, cacheScope = "private") => {
    const { ask } = await start("http", {
      plugins: [notes(options)],
      server: {
        capabilities: { resources: {} },
        cacheHints: { "resources/list": { ttlMs: 500, cacheScope: "public" } },
      },
    });
    expect(await ask("resources/list")).toMatchObject({
      ttlMs: 500,
      cacheScope,
    });
  },
);

describe("a verified caller's subscription", () => {
  const matches = () => true;
  const accept = (filter) => filter;
  const filter = { noteIds: ["a"] };
  const register = (server) => server.registerTool("a", {}, () => text(""));
  const as = async (server, name, headers = {}) =>
    (await connect(server.dial({ "x-caller": name, ...headers }))).client;

  test("is refused by a plugin with no `accept`", async () => {
    const plugins = [notes({ subscriptions: { matches } })];
    const server = await serve("http", { plugins });
    await expect(notesListen(await as(server, "eve"), filter)).rejects.toThrow(
      "needs subscriptions.accept",
    );
  });

  test("ends with an error when its token expires, and cannot be opened with an expired one", async () => {
    const plugin = notes({ subscriptions: { accept, matches } });
    const server = await serve("http", { plugins: [plugin] });
    const expiring = (seconds) =>
      as(server, "ann", { "x-expires": String(Date.now() / 1000 + seconds) });
    const [client, late] = [await expiring(3600), await expiring(-1)];
    await expect(notesListen(late, filter)).rejects.toThrow(
      "Token has expired",
    );
    const timers = vi.spyOn(globalThis, "setTimeout");
    onTestFinished(() => timers.mockRestore());
    const subscription = await notesListen(client, filter);
    const [expire] = timers.mock.calls.find(([, ms]) => ms > 3_000_000);
    expire();
    plugin.publish("changed", { note: { id: "a", text: "too late" } });
    await expect(
      subscription[Symbol.asyncIterator]().next(),
    ).rejects.toMatchObject({
      reason: "disconnected",
      cause: { data: { reason: "token_expired" } },
    });
  });

  test("leaves room for others', with no plugin too", async () => {
    const options = { plugins: [], register, maxSubscriptions: 8 };
    const server = await serve("http", options);
    const [ann, bob] = [await as(server, "ann"), await as(server, "bob")];
    const listen = (client) => client.listen({ toolsListChanged: true });
    await Promise.all([listen(ann), listen(ann)]);
    await expect(listen(ann)).rejects.toThrow("caller has its limit of 2");
    await listen(bob);
  });

  test("needs no declaration where `clientMustDeclare` is false", async () => {
    const plugin = notes({ subscriptions: { accept, matches } });
    const plugins = [{ ...plugin, clientMustDeclare: false }];
    const { client, received } = await start("http", { plugins });
    await client.listen(filter);
    expect(received[0].params.notifications).toEqual(filter);
  });
});

describe("a client's notification with no `_meta`", () => {
  const method = `notifications/${ARCHIVE}.seen`;
  const message = JSON.stringify({
    jsonrpc: "2.0",
    method,
    params: { name: "a" },
  });
  const heardBy = (seen) => [
    archivePlugin({ handlers: archiveHandlers, notifications: { seen } }),
  ];
  const heard = [
    [
      { name: "a" },
      expect.objectContaining({ negotiated: true, legacy: false }),
    ],
  ];

  test("is heard over HTTP", async () => {
    const seen = vi.fn();
    const { url } = await serve("http", { plugins: heardBy(seen) });
    const headers = {
      "content-type": "application/json",
      "mcp-protocol-version": "2026-07-28",
    };
    const response = await fetch(url, {
      method: "POST",
      headers,
      body: message,
    });
    expect(response.status).toBe(202);
    await expect.poll(() => seen.mock.calls).toEqual(heard);
  });

  test("is heard on stdio, and does not make the connection a legacy one", async () => {
    const seen = vi.fn();
    const input = new PassThrough();
    const transport = new StdioServerTransport(input, new PassThrough());
    const plugins = heardBy(seen);
    onTestFinished(
      serveStdio(() => new McpServer(INFO), { plugins, transport }).close,
    );
    input.write(`${message}\n`);
    await expect.poll(() => seen.mock.calls).toEqual(heard);
  });
});

describe("a key that a closed schema lacks", () => {
  test("in the server's settings leaves the extension on", async () => {
    const extensions = { [TASKS]: { newFlag: true } };
    const { client } = await start("http", { plugins: [], extensions });
    expect(tasksSupport(client)).toEqual({ newFlag: true });
  });

  test.each([
    [{ mimeTypes: ["a/b"], newFlag: true }, true],
    [{ mimeTypes: 1, newFlag: true }, false],
  ])(
    "in the client's settings %j leaves the known ones checked",
    async (settings, isKept) => {
      const call = (_, context) =>
        text({ settings: context.clientExtensionSettings() });
      const plugin = uiPlugin({ tools: [{ name: "a", call }] });
      const { ask } = await start("http", { plugins: [plugin] });
      expect(
        await ask("tools/call", { name: "a" }, { [plugin.id]: settings }),
      ).toMatchObject(text(isKept ? { settings } : {}));
    },
  );
});
