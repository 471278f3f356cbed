import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { bindListener } from "#runtime/client/notifications.js";
import { withExtensions } from "#runtime/client/with-extensions.js";
import { ANY, defineExtension, GET } from "./tables.js";
import { start, text, TRANSPORTS } from "./wire.js";

const ID = "com.example/demo";
const LEGACY = { versionNegotiation: { mode: "legacy" } };
const demo = (revision, more = {}) =>
  defineExtension("demo", { revision, ...more });

describe.each(TRANSPORTS)("over %s", (transport) => {
  test.each([
    ["none", undefined],
    ["a closed one", z.strictObject({})],
    ["a record", z.record(z.string(), z.boolean())],
  ])(
    "both sides add the revision beside %s as their schema",
    async (_, schema) => {
      const { plugin, client, settings, declaration } = demo("2", {
        serverSettings: schema,
        clientSettings: schema,
      });
      const handlers = {
        get: (_, context) => ({ seen: context.clientExtensionSettings() }),
      };
      const started = await start(
        transport,
        { plugins: [plugin({ handlers })] },
        { extensions: [declaration()] },
      );
      expect(settings(started.client)).toEqual({ revision: "2" });
      expect((await client(started.client).get()).seen).toEqual({
        revision: "2",
      });
    },
  );

  test.each([
    [
      "2",
      {},
      'the first revision of the extension "ID", and the server has revision "2"',
    ],
    [
      "2",
      { revision: "3" },
      'revision "3" of the extension "ID", and the server has revision "2"',
    ],
    [
      "2",
      { revision: 2 },
      'revision 2 of the extension "ID", and the server has revision "2"',
    ],
    [
      undefined,
      { revision: "1" },
      'revision "1" of the extension "ID", and the server has the first revision',
    ],
    [
      undefined,
      { revision: null },
      'revision null of the extension "ID", and the server has the first revision',
    ],
  ])(
    "a server of revision %s refuses %j, and names both",
    async (revision, declared, message) => {
      const { ask } = await start(transport, {
        plugins: [demo(revision).plugin()],
      });
      expect((await ask(GET, {}, { [ID]: declared })).error).toEqual({
        code: -32021,
        message: `The client declares ${message.replace("ID", ID)}`,
        data: { requiredCapabilities: { extensions: { [ID]: { revision } } } },
      });
    },
  );

  test("where a client need not declare, it may declare nothing but not another revision", async () => {
    const { plugin } = demo("2", {
      clientMustDeclare: false,
      filter: { ...ANY, fields: ["ids"] },
    });
    const { ask } = await start(transport, { plugins: [plugin()] });
    expect(await ask(GET)).toMatchObject({ servedBy: "demo" });
    expect((await ask(GET, {}, { [ID]: {} })).error.code).toBe(-32021);
    const listen = { notifications: { ids: [] } };
    const refused = await ask("subscriptions/listen", listen, { [ID]: {} });
    expect(refused.error.message).toContain('the server has revision "2"');
  });

  test("a core call goes on without the extension, unless it has the extension's params", async () => {
    const params = { "tools/call": { ...ANY, fields: ["ticket"] } };
    const plugin = demo("2", { params }).plugin();
    const { ask, client } = await start(transport, {
      plugins: [plugin],
      register: (server) =>
        server.registerTool("t", {}, (ctx) => {
          const { negotiated, clientCapabilities } = plugin.context(ctx);
          return text([negotiated, clientCapabilities.extensions ?? {}]);
        }),
    });
    const call = { name: "t" };
    const paid = { name: "t", ticket: 1 };
    expect(await ask("tools/call", call, { [ID]: {} })).toMatchObject(
      text([false, { [ID]: {} }]),
    );
    expect((await ask("tools/call", paid, { [ID]: {} })).error.code).toBe(
      -32021,
    );

    const mcp = withExtensions(client, [demo("3", { params }).declaration()]);
    expect(await mcp.call("tools/call", call)).toMatchObject(text([false, {}]));
    await expect(mcp.call("tools/call", paid)).rejects.toMatchObject({
      reason: "unsupported",
    });
  });

  test.each([
    ["2", undefined, 'revision "2", and the client has the first revision'],
    [undefined, "2", 'the first revision, and the client has revision "2"'],
  ])(
    "a client sends nothing to a server of revision %s",
    async (servers, clients, message) => {
      const { client, received } = await start(transport, {
        plugins: [demo(servers).plugin()],
      });
      const own = demo(clients);
      expect(own.settings(client)).toBeUndefined();
      await expect(own.client(client).get()).rejects.toMatchObject({
        reason: "unsupported",
        message: `${GET}: cannot use "${ID}": the server has ${message}`,
      });
      expect(await own.client(client).get({}, { fallback: () => 1 })).toBe(1);
      expect(received).toEqual([]);
    },
  );

  test("a legacy client of the same revision is served", async () => {
    const { plugin, client, declaration } = demo("2");
    const started = await start(
      transport,
      { plugins: [plugin()] },
      { ...LEGACY, extensions: [declaration()] },
    );
    expect(await client(started.client).get()).toMatchObject({
      servedBy: "demo",
    });
  });
});

describe("a settings schema that declares the revision", () => {
  const known = z.object({ revision: z.enum(["2", "3"]) });
  const own = (more) => demo("3", { settingsDeclareRevision: true, ...more });

  test("says which revisions a server takes", async () => {
    const { plugin } = own({
      clientSettings: known,
      serverSettings: z.looseObject({}),
    });
    const { ask } = await start("stdio", { plugins: [plugin()] });
    const answers = [];
    for (const revision of ["2", "3", "4", undefined])
      answers.push(await ask(GET, {}, { [ID]: { revision } }));
    expect(answers.map((each) => each.servedBy ?? each.error.code)).toEqual([
      "demo",
      "demo",
      -32021,
      -32021,
    ]);
  });

  test.each([
    ["2", { revision: "2" }],
    ["4", undefined],
  ])("says whether a client takes revision %s", async (revision, settings) => {
    const { client } = await start("stdio", {
      plugins: [demo(revision).plugin()],
    });
    expect(own({ serverSettings: known }).settings(client)).toEqual(settings);
  });

  test("lets the author choose another than the manifest's", () => {
    const { plugin } = own({ serverSettings: known });
    expect(plugin().settings).toEqual({ revision: "3" });
    expect(plugin({ settings: { revision: "2" } }).settings).toEqual({
      revision: "2",
    });
    expect(() => plugin({ settings: { revision: "4" } })).toThrow("revision");
  });
});

test("otherwise the author's settings cannot name another revision", () => {
  const settings = { revision: "3" };
  const message = 'revision: comes from the manifest, which has revision "2"';
  expect(() => demo("2").plugin({ settings })).toThrow(message);
  expect(() => demo("2").declaration(settings)).toThrow(message);
});

describe("notifications on a legacy connection", () => {
  const notifications = {
    rang: { method: "notifications/rang", from: ["server"] },
  };
  const bell = (revision) =>
    demo(revision, { notifications, clientMustDeclare: false });

  test("are not sent to a client that declares another revision", async () => {
    const plugin = bell("2").plugin();
    const { client } = await start(
      "stdio",
      { plugins: [plugin] },
      { ...LEGACY, extensions: [bell("3").declaration()] },
    );
    await client.ping();
    expect(await plugin.notify("rang", {})).toBe(0);
  });

  test("are not heard from a server of another revision", async () => {
    const plugin = bell("2").plugin();
    const { client } = await start("stdio", { plugins: [plugin] }, LEGACY);
    const heard = [];
    for (const revision of ["3", "2"])
      bindListener(bell(revision).extension)(client, "rang", () =>
        heard.push(revision),
      );
    await client.ping();
    await plugin.notify("rang", {});
    await vi.waitFor(() => expect(heard).toEqual(["2"]));
  });
});
