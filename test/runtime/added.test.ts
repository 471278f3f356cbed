import { inputRequired } from "@modelcontextprotocol/server";
import { describe, expect, test, vi } from "vitest";
import { withExtensions } from "#generated/notes/client.js";
import { createSdkPlugin } from "#runtime/sdk/plugin.js";
import {
  channelExtension,
  channelOn,
  channelPlugin,
  secretsDeclaration,
  secretsExtension,
  secretsFields,
  secretsPlugin,
  uploadDeclaration,
  uploadPlugin,
} from "./designs.js";
import { INTERNAL, start, text, TRANSPORTS } from "./wire.js";

const LEGACY = {
  versionNegotiation: { mode: "legacy" },
  capabilities: { extensions: { [channelExtension.id]: {} } },
};

describe.each(TRANSPORTS)("added params and fields over %s", (transport) => {
  const NAMES = { secretNames: ["key"] };
  const SECRETS = { "com.example/secrets": {} };
  function serving(options = {}, clientOptions = {}) {
    const call = (_, { params }) => text(params);
    const secrets = secretsPlugin({
      tools: [secretsFields.tool.set({ name: "brought", call }, NAMES)],
      ...options,
    });
    const register = (server) => {
      server.registerTool(
        "own",
        secretsFields.tool.set({ _meta: { "a.b/c": 1 } }, NAMES),
        (ctx) => text(secrets.context(ctx).params),
      );
      server.registerTool("plain", {}, () => text(""));
    };
    return start(transport, { plugins: [secrets], register }, clientOptions);
  }

  test.each(["own", "brought"])("reach the tool %s", async (name) => {
    const mcp = withExtensions((await serving()).client, [
      secretsDeclaration(),
    ]);
    const added = { secrets: { key: "k" } };
    expect(await mcp.call("tools/call", { name, ...added })).toMatchObject(
      text(added),
    );
    await expect(mcp.call("tools/call", { name, secrets: 1 })).rejects.toThrow(
      TypeError,
    );
  });

  test("reach the tool as `around` left them", async () => {
    const secrets = { key: "from the vault" };
    const { ask } = await serving({
      around: {
        "tools/call": (params, _, next) => next({ ...params, secrets }),
      },
    });
    expect(await ask("tools/call", { name: "own" })).toMatchObject(
      text({ secrets }),
    );
  });

  test("are checked if they are there, or the extension is declared", async () => {
    const { ask } = await serving();
    expect([
      await ask("tools/call", { name: "own" }),
      await ask("tools/call", { name: "own" }, SECRETS),
      await ask("tools/call", { name: "own", secrets: { key: 1 } }),
    ]).toMatchObject([
      text({}),
      { error: { code: -32602, data: { path: ["secrets"] } } },
      { error: { code: -32602, data: { path: ["secrets", "key"] } } },
    ]);
  });

  test("are listed, and kept by both kinds of client", async () => {
    const { client } = await serving(
      {},
      { extensions: [secretsDeclaration()] },
    );
    const other = withExtensions((await serving()).client, [
      secretsDeclaration(),
    ]);
    for (const { tools } of [
      await client.listTools(),
      await other.call("tools/list"),
    ]) {
      expect(
        tools.map((tool) => [
          tool.name,
          secretsFields.tool.get(tool),
          tool._meta,
        ]),
      ).toEqual([
        ["own", NAMES, { "a.b/c": 1 }],
        ["plain", undefined, undefined],
        ["brought", NAMES, undefined],
      ]);
    }
  });

  test("are refused on each side if they are malformed", async () => {
    const decorate = { tools: (tools) => [{ ...tools[0], secretNames: 1 }] };
    const { ask, logged } = await serving({ decorate });
    expect(await ask("tools/list")).toEqual(INTERNAL);
    expect(logged).toEqual([expect.stringContaining("tools.0.secretNames")]);

    const { client } = await start(transport, {
      plugins: [channelPlugin({ decorate })],
      register: (server) => server.registerTool("a", {}, () => text("")),
    });
    await expect(
      withExtensions(client, [secretsDeclaration()]).call("tools/list"),
    ).rejects.toMatchObject({
      reason: "malformed",
      path: ["tools", 0, "secretNames"],
      result: { tools: [{ secretNames: 1 }] },
    });
  });

  test("belong to one plugin", async () => {
    const rival = createSdkPlugin({ ...secretsExtension, id: "a.b/rival" }, {});
    await expect(
      start(transport, { plugins: [secretsPlugin({}), rival] }),
    ).rejects.toThrow(
      'the param "secrets" of tools/call belongs to "com.example/secrets"',
    );
  });
});

describe.each(TRANSPORTS)(
  "a new kind of input request over %s",
  (transport) => {
    const UPLOAD = "com.example/upload";
    const file = { method: UPLOAD, params: { url: "https://example.com/a" } };
    const uploader = (answer = () => ({ size: 3 })) =>
      uploadDeclaration({}, { [UPLOAD]: answer });
    function serving(inputRequests, clientOptions = {}) {
      const save = (ctx, more) => {
        const sent = upload.inputResponse(ctx, "file", UPLOAD);
        return sent
          ? text({ ...sent, ...more })
          : upload.inputRequired({ inputRequests, requestState: "s" });
      };
      const upload = uploadPlugin({
        tools: [{ name: "brought", call: (_, context) => save(context) }],
      });
      const register = (server) =>
        server.registerTool("save", {}, (ctx) =>
          save(ctx, {
            ...ctx.mcpReq.inputResponses?.where,
            state: ctx.mcpReq.requestState(),
          }),
        );
      return start(transport, { plugins: [upload], register }, clientOptions);
    }

    test("is answered in the SDK's own call, beside one of the core's", async () => {
      const answer = vi.fn(() => ({ size: 3 }));
      const { client } = await serving(
        { file, where: inputRequired.listRoots() },
        { extensions: [uploader(answer)], capabilities: { roots: {} } },
      );
      client.setRequestHandler("roots/list", () => ({ roots: [] }));
      expect(await client.callTool({ name: "save" })).toMatchObject(
        text({ size: 3, roots: [], state: "s" }),
      );
      expect(answer.mock.calls).toEqual([
        [file.params, { signal: expect.any(AbortSignal) }],
      ]);
    });

    test("is answered through `withExtensions`, for a plugin's tool", async () => {
      const mcp = withExtensions((await serving({ file })).client, [
        uploader(),
      ]);
      expect(await mcp.call("tools/call", { name: "brought" })).toMatchObject(
        text({ size: 3 }),
      );
    });

    test("is not sent to a client that cannot answer", async () => {
      const { ask } = await serving({ file });
      expect((await ask("tools/call", { name: "save" })).error).toMatchObject({
        code: -32021,
        data: { requiredCapabilities: { extensions: { [UPLOAD]: {} } } },
      });
      const { client } = await serving({ file }, LEGACY);
      await expect(client.callTool({ name: "save" })).rejects.toMatchObject({
        code: -32022,
      });
    });

    test("is checked in both directions", async () => {
      const { ask, logged } = await serving({ file: { ...file, params: {} } });
      const declared = { [UPLOAD]: {} };
      expect(await ask("tools/call", { name: "save" }, declared)).toEqual(
        INTERNAL,
      );
      expect(logged).toEqual([
        expect.stringContaining('"file" was not sent: url'),
      ]);
      const inputResponses = { file: { size: "3" } };
      expect(
        (await ask("tools/call", { name: "save", inputResponses }, declared))
          .error,
      ).toMatchObject({
        code: -32602,
        data: { path: ["inputResponses", "file", "size"] },
      });

      const mcp = withExtensions((await serving({ file })).client, [
        uploader(() => ({})),
      ]);
      await expect(mcp.call("tools/call", { name: "save" })).rejects.toThrow(
        `Invalid answer to ${UPLOAD}: size`,
      );
      expect(() => uploadDeclaration({}, {})).toThrow("give a function");
    });
  },
);

describe("a notification with no filter and no stream", () => {
  const hello = { content: "hello" };

  test("reaches each listener on a lasting legacy connection, until it closes", async () => {
    const channel = channelPlugin({});
    const { client } = await start("stdio", { plugins: [channel] }, LEGACY);
    const [first, second] = [vi.fn(), vi.fn()];
    const stop = channelOn(client, "message", first);
    channelOn(client, "message", second);
    await client.ping();
    expect(await channel.notify("message", hello)).toBe(1);
    await client.ping();
    stop();
    await channel.notify("message", hello);
    await client.ping();
    expect([first.mock.calls, second.mock.calls]).toEqual([
      [[hello]],
      [[hello], [hello]],
    ]);
    expect(() => channel.notify("message", {})).toThrow("content");
    await client.close();
    await vi.waitFor(async () =>
      expect(await channel.notify("message", hello)).toBe(0),
    );
  });

  test.each([
    ["a modern connection", "stdio", {}, {}, {}],
    ["stateless HTTP", "http", LEGACY, {}, {}],
    [
      "a connection that `initEvent` refuses",
      "stdio",
      LEGACY,
      { initEvent() {} },
      {},
    ],
    [
      "a legacy connection where `legacy` is false",
      "stdio",
      LEGACY,
      {},
      { legacy: false },
    ],
  ])("is not sent on %s", async (_, transport, client, options, manifest) => {
    const channel = createSdkPlugin(
      { ...channelExtension, ...manifest },
      options,
    );
    const { ask } = await start(transport, { plugins: [channel] }, client);
    await ask("tools/list");
    expect(await channel.notify("message", hello)).toBe(0);
  });

  test("goes to `onerror` if it is malformed", async () => {
    let server;
    const { client } = await start(
      "stdio",
      { plugins: [], register: (made) => (server = made.server) },
      LEGACY,
    );
    const listener = vi.fn();
    client.onerror = vi.fn();
    channelOn(client, "message", listener);
    await server.notification({ method: "notifications/com.example/channel" });
    await vi.waitFor(() => expect(client.onerror).toHaveBeenCalled());
    expect(client.onerror.mock.calls[0][0].cause.reason).toBe("malformed");
    expect(listener).not.toHaveBeenCalled();
  });
});
