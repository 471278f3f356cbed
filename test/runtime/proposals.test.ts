import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";
import { ANYTHING, connect, serve, start, text, TRANSPORTS } from "./wire.js";

// Each fixture has the shape of one extension that has been proposed for MCP, in our own words.

const NAMES = [
  "risk",
  "shelves",
  "drawers",
  "flavours",
  "files",
  "relay",
  "verdicts",
];
const LEGACY = { versionNegotiation: { mode: "legacy" } };

const cwd = scratch();
const sources = join(import.meta.dirname, "fixtures/proposals");
const inputs = [...NAMES.map((name) => join(sources, name)), "skills"];
const { warnings } = await generate({ cwd, out: "out", inputs, format: false });
const bindings = {};
for (const name of [...NAMES, "skills"])
  for (const side of ["server", "client", "guards"])
    Object.assign(bindings, await import(join(cwd, "out", name, `${side}.ts`)));

test("they warn only of the Zod that is left out and of the retired code, and their use compiles with no cast", async () => {
  expect(warnings.map(({ message }) => message)).toEqual([
    expect.stringContaining("OpenDrawerRequestSchema is a Zod schema"),
    expect.stringContaining("-32002"),
  ]);
  cpSync(join(sources, "usage.ts"), join(cwd, "usage.ts"));
  expect(await compile(cwd)).toBe("");
});

describe.each(TRANSPORTS)(
  "annotations of trust and action, over %s",
  (transport) => {
    const { riskDeclaration, riskFields, riskMeta, riskPlugin, riskSupport } =
      bindings;
    const annotations = { "com.example/risk": { level: "high" } };
    const register = (server) => {
      const config = { annotations: { destructiveHint: true } };
      const block = { type: "text", text: "Sent" };
      server.registerTool(
        "send",
        riskFields.tool.set(config, { annotations }),
        () => ({
          content: [
            riskMeta.content.set(block, "com.example/trust", {
              untrusted: true,
            }),
          ],
        }),
      );
      server.registerTool(
        "plain",
        { annotations: { readOnlyHint: true } },
        () => text(""),
      );
      server.registerResource(
        "page",
        "doc://page",
        riskFields.resource.set(
          { annotations: { priority: 1 } },
          { owner: "ann", annotations },
        ),
        () => ({ contents: [] }),
      );
    };

    test.each([
      ["modern", {}],
      ["legacy", LEGACY],
    ])("reach a %s client beside the core's", async (_, era) => {
      const { client } = await start(
        transport,
        { plugins: [riskPlugin({})], register },
        { ...era, extensions: [riskDeclaration()] },
      );
      expect(riskSupport(client)).toEqual({ revision: "2" });
      const [send, plain] = (await client.listTools()).tools;
      expect(send.annotations).toEqual({
        destructiveHint: true,
        ...annotations,
      });
      expect(send._meta).toBeUndefined();
      expect([send, plain].map(riskFields.tool.get)).toEqual([
        { annotations },
        undefined,
      ]);
      const [page] = (await client.listResources()).resources;
      expect(page.annotations.priority).toBe(1);
      expect(riskFields.resource.get(page)).toEqual({
        owner: "ann",
        annotations,
      });
      const { content } = await client.callTool({ name: "send" });
      expect(riskMeta.content.get(content[0], "com.example/trust")).toEqual({
        untrusted: true,
      });
    });

    test("are checked by the server, and by the client if the server has no plugin", async () => {
      const malformed = {
        annotations: { "com.example/risk": { level: "odd" } },
      };
      const register = (server) =>
        server.registerTool("send", malformed, () => text(""));
      const checking = await start(transport, {
        plugins: [riskPlugin({})],
        register,
      });
      expect((await checking.ask("tools/list")).error.code).toBe(-32603);
      expect(checking.logged.join()).toContain(
        "annotations.com.example/risk.level",
      );
      const { client } = await start(transport, { plugins: [], register });
      await expect(
        bindings.withExtensions(client, [riskDeclaration()]).call("tools/list"),
      ).rejects.toMatchObject({
        reason: "malformed",
        path: ["tools", 0, "annotations", "com.example/risk", "level"],
      });
    });
  },
);

test.each(TRANSPORTS)(
  "grouping serves and notifies a client that declares nothing, over %s",
  async (transport) => {
    const plugin = bindings.shelvesPlugin({
      settings: { listChanged: true },
      handlers: { list: () => ({ shelves: [{ name: "tea" }] }) },
    });
    const { client } = await start(
      transport,
      { plugins: [plugin], legacySessions: true },
      LEGACY,
    );
    const heard = vi.fn();
    client.setNotificationHandler(
      "notifications/shelves/list_changed",
      ANYTHING,
      heard,
    );
    expect(
      await client.request({ method: "shelves/list" }, ANYTHING.params),
    ).toEqual({
      shelves: [{ name: "tea" }],
    });
    // Over HTTP, the client opens its stream of notifications in the background.
    await vi.waitFor(
      async () => expect(await plugin.notify("listChanged", {})).toBe(1),
      30_000,
    );
    await vi.waitFor(() => expect(heard).toHaveBeenCalled(), 30_000);
  },
);

describe.each(TRANSPORTS)("progressive disclosure, over %s", (transport) => {
  const {
    drawersClient,
    drawersDeclaration,
    drawersPlugin,
    noSuchDrawerError,
  } = bindings;
  const contents = {
    tools: [{ name: "refund", inputSchema: { type: "object" } }],
  };
  const refuse = () => {
    throw noSuchDrawerError();
  };
  const options = () => ({
    plugins: [
      drawersPlugin({
        handlers: {
          open: ({ name }) => (name === "money" ? { contents } : refuse()),
        },
        resources: { read: refuse },
      }),
    ],
  });

  test.each([
    ["modern", {}],
    ["legacy", LEGACY],
  ])("gives a %s client tools, or -32002", async (_, era) => {
    const { client } = await start(transport, options(), {
      ...era,
      extensions: [drawersDeclaration()],
    });
    const drawers = drawersClient(client);
    expect(await drawers.open({ name: "money" })).toMatchObject({ contents });
    const error = await drawers.open({ name: "socks" }).catch((error) => error);
    expect([error.code, bindings.isNoSuchDrawerError(error)]).toEqual([
      -32002,
      true,
    ]);
    await expect(drawers.open({})).rejects.toMatchObject({ code: -32602 });
  });

  test("keeps -32602 for an unknown resource, as the core demands", async () => {
    const { ask } = await start(transport, options());
    expect(
      (await ask("resources/read", { uri: "doc://none" })).error.code,
    ).toBe(-32602);
  });
});

describe.each(TRANSPORTS)("variants, over %s", (transport) => {
  const { flavoursDeclaration, flavoursPlugin, flavoursSupport } = bindings;
  const ID = "com.example/flavours";
  const settings = (context) => ({
    flavours: [context.clientExtensionSettings()?.prefers ?? "plain", "spare"],
  });

  test.each([
    ["a modern client", {}, (plugin) => ({ plugins: [plugin] })],
    ["a legacy client", LEGACY, (plugin) => ({ plugins: [plugin] })],
    [
      "a client of an McpServer's own extension",
      {},
      (plugin) => ({ plugins: [], server: { extensions: [plugin] } }),
    ],
  ])("are ranked by the settings of %s", async (_, era, mount) => {
    const extensions = [flavoursDeclaration({ prefers: "mint" })];
    const { client } = await start(
      transport,
      mount(flavoursPlugin({ settings })),
      { ...era, extensions },
    );
    expect(flavoursSupport(client)).toEqual({ flavours: ["mint", "spare"] });
  });

  test("follow each request, and keep the discovery out of shared caches", async () => {
    const plugin = flavoursPlugin({ settings });
    const { ask } = await start(transport, {
      plugins: [plugin],
      server: {
        cacheHints: { "server/discover": { ttlMs: 9, cacheScope: "public" } },
      },
      register: (server) =>
        server.registerTool("taste", {}, (ctx) =>
          text(plugin.context(ctx).extensions[ID].flavours[0]),
        ),
    });
    const taste = (declared) =>
      ask("tools/call", { name: "taste" }, { [ID]: declared });
    expect(await taste({ prefers: "lime" })).toMatchObject(text("lime"));
    expect(await taste({ prefers: 7 })).toMatchObject(text("plain"));
    expect((await ask("server/discover")).cacheScope).toBe("private");
  });
});

test("a settings function knows the caller, and what it throws is kept from the client", async () => {
  const settings = ({ caller }) => ({ flavours: [caller.clientId] });
  const { dial, logged } = await serve("http", {
    plugins: [bindings.flavoursPlugin({ settings })],
  });
  const { client } = await connect(dial({ "x-caller": "ann" }));
  expect(bindings.flavoursSupport(client)).toEqual({ flavours: ["ann"] });
  await expect(connect(dial())).rejects.toThrow("Internal error");
  expect(logged.join()).toContain("clientId");
});

test.each(TRANSPORTS)(
  "a file system and Skills each serve their directory method, over %s",
  async (transport) => {
    const {
      filesClient,
      filesDeclaration,
      filesPlugin,
      skillsClient,
      skillsDeclaration,
      skillsPlugin,
    } = bindings;
    const settings = { directoryRead: true };
    const list = (name) => ({ resources: [{ uri: `mem://${name}`, name }] });
    const unused = () => ({});
    const { client, ask } = await start(
      transport,
      {
        plugins: [
          filesPlugin({
            settings,
            handlers: {
              readDirectory: () => ({ ...list("file"), stamp: "17" }),
            },
          }),
          skillsPlugin({
            settings,
            handlers: {
              list: unused,
              get: unused,
              readDirectory: () => list("skill"),
            },
          }),
        ],
      },
      { extensions: [filesDeclaration(), skillsDeclaration()] },
    );
    const params = { uri: "mem://" };
    expect(await filesClient(client).readDirectory(params)).toMatchObject(
      list("file"),
    );
    expect(await skillsClient(client).readDirectory(params)).toMatchObject(
      list("skill"),
    );
    // Skills needs no declaration, so its clients that send none are served as before.
    expect(await ask("resources/directory/read", params, {})).toMatchObject(
      list("skill"),
    );
  },
);

describe.each(TRANSPORTS)(
  "a channel whose second capability has two slashes, over %s",
  (transport) => {
    const {
      relayPlugin,
      verdictsClient,
      verdictsNotify,
      verdictsOn,
      verdictsPlugin,
    } = bindings;
    const experimental = { "vendor/relay": {}, "vendor/relay/verdicts": {} };
    const options = () => {
      const verdicts = verdictsPlugin({
        handlers: { pending: () => ({ count: 0 }) },
        notifications: {
          ask: async ({ id }) =>
            void (await verdicts.notify("verdict", { id, allow: true })),
        },
      });
      return { plugins: [relayPlugin({}), verdicts], legacySessions: true };
    };

    test("hears and answers a legacy client that declares nothing", async () => {
      const { client, logged } = await start(transport, options(), LEGACY);
      expect(client.getServerCapabilities().experimental).toEqual(experimental);
      const heard = vi.fn();
      verdictsOn(client, "verdict", heard);
      // Over HTTP, the client opens its stream of notifications in the background.
      await vi.waitFor(async () => {
        await verdictsNotify(client, "ask", { id: "abc" });
        expect(heard).toHaveBeenCalledWith({ id: "abc", allow: true });
      }, 30_000);
      expect(logged).toEqual([]);
    });

    test("keeps that key out of `extensions` on a modern connection", async () => {
      const { client, ask } = await start(transport, options());
      const capabilities = client.getServerCapabilities();
      expect([capabilities.extensions, capabilities.experimental]).toEqual([
        { "vendor/relay": {} },
        { "vendor/relay/verdicts": {} },
      ]);
      expect(await verdictsClient(client).pending()).toMatchObject({
        count: 0,
      });
      expect((await ask("vendor/relay/pending")).error.data).toEqual({
        requiredCapabilities: { experimental: { "vendor/relay/verdicts": {} } },
      });
    });
  },
);
