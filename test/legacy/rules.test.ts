import { inputRequired } from "@modelcontextprotocol/server";
import { describe, expect, test, vi } from "vitest";
import { notesPlugin } from "#generated/notes/server.js";
import { createSdkPlugin } from "#runtime/sdk/plugin.js";
import { invalidParams, rpcError } from "#runtime/sdk/server.js";
import { notesOptions } from "../runtime/samples.js";
import { connect, INTERNAL, start, text } from "../runtime/wire.js";
import { CONNECTIONS, connectLegacy, serveOver } from "./peers.js";

const NOTES = "com.example/notes";
const GET = `${NOTES}.get`;
const capabilities = { extensions: { [NOTES]: {} } };
const refuse = () => {
  throw rpcError(1001, "Refused");
};
const register = (server) => {
  server.registerTool("open", {}, () => text("opened"));
  server.registerPrompt("open", {}, () => ({ messages: [] }));
  server.registerResource("open", "a:open", {}, () => ({ contents: [] }));
};
const CORE_CALLS = [
  ["tools/list", {}],
  ["tools/call", { name: "open" }],
  ["prompts/list", {}],
  ["prompts/get", { name: "open" }],
  ["resources/list", {}],
  ["resources/templates/list", {}],
  ["resources/read", { uri: "a:open" }],
  [
    "completion/complete",
    {
      ref: { type: "ref/prompt", name: "open" },
      argument: { name: "a", value: "" },
    },
  ],
];
const question = inputRequired.elicit({
  message: "Sure?",
  requestedSchema: { type: "object", properties: { word: { type: "string" } } },
});

/** Each rule: the plugin's options, a request that breaks it, and the code that refuses that. */
const RULES = [
  ["params' schema", {}, [GET, { id: 1 }], -32602],
  [
    "result's schema",
    { handlers: { ...notesOptions.handlers, get: () => ({ note: 1 }) } },
    [GET, { id: "a" }],
    -32603,
  ],
  [
    "`initEvent` that switches the plugin off",
    { initEvent() {} },
    [GET, { id: "a" }],
    -32601,
  ],
  [
    "`initEvent` that hides the plugin's tool",
    { initEvent() {}, tools: [{ name: "own", call: () => text("") }] },
    ["tools/call", { name: "own" }],
    -32602,
  ],
  [
    "`initEvent` that throws",
    { initEvent: ({ _meta }) => (_meta.forbidden ? refuse() : {}) },
    ["tools/call", { name: "open", _meta: { forbidden: true } }],
    1001,
  ],
  [
    "settings that are off",
    { settings: () => undefined },
    [GET, { id: "a" }],
    -32601,
  ],
  ...CORE_CALLS.map((call) => [
    `\`around\` for ${call[0]}`,
    { around: { [call[0]]: refuse } },
    call,
    1001,
  ]),
];

describe.each(CONNECTIONS)("over %s", (connection) => {
  const serving = (options, more = {}) =>
    serveOver(connection, {
      plugins: [notesPlugin({ ...notesOptions, ...options })],
      register,
      ...more,
    });

  test.each(RULES)(
    "a plugin's %s refuses as on a modern connection",
    async (_, options, call, code) => {
      const modern = await start(
        "stdio",
        { plugins: [notesPlugin({ ...notesOptions, ...options })], register },
        { capabilities },
      );
      const legacy = await connectLegacy("1.x", await serving(options), {
        capabilities,
      });
      const { error } = await modern.ask(...call);
      expect(error.code).toBe(code);
      expect(await legacy.ask(...call)).toEqual({ error });
    },
  );

  test("what `around` hides from server/discover is hidden from initialize", async () => {
    const around = {
      "server/discover": async (params, _, next) => {
        const { capabilities, ...rest } = await next(params);
        const shown = { ...capabilities, extensions: {} };
        return { ...rest, capabilities: shown, instructions: "Public" };
      },
    };
    const server = { instructions: "Secret" };
    const { client } = await connectLegacy(
      "1.x",
      await serving({ around }, { server }),
    );
    expect(client.getInstructions()).toBe("Public");
    expect(Object.keys(client.getServerCapabilities()).sort()).toEqual([
      "prompts",
      "resources",
      "tools",
    ]);
    const refusing = await serving({ around: { "server/discover": refuse } });
    await expect(connectLegacy("1.x", refusing)).rejects.toThrow("Refused");
  });

  test("the `around` of subscriptions/listen guards resources/subscribe", async () => {
    const [subscribed, ended] = [[], []];
    const around = {
      async "subscriptions/listen"({ notifications }, _, next) {
        const [uri] = notifications.resourceSubscriptions;
        if (uri === "a:refused") refuse();
        const resourceSubscriptions = uri === "a:open" ? [uri] : [];
        const result = await next({ notifications: { resourceSubscriptions } });
        ended.push(uri);
        return result;
      },
    };
    const register = ({ server }) => {
      server.registerCapabilities({ resources: { subscribe: true } });
      server.setRequestHandler("resources/unsubscribe", () => ({}));
      server.setRequestHandler("resources/subscribe", ({ params }) => {
        subscribed.push(params.uri);
        return {};
      });
    };
    const { ask } = await connectLegacy(
      "1.x",
      await serving({ around }, { register }),
    );
    const answers = [];
    for (const uri of ["a:refused", "a:narrowed", "a:open"])
      answers.push((await ask("resources/subscribe", { uri })).error?.code);
    expect([answers, subscribed]).toEqual([
      [1001, -32602, undefined],
      ["a:open"],
    ]);
    await ask("resources/unsubscribe", { uri: "a:open" });
    await vi.waitFor(() => expect(ended).toEqual(["a:open"]));
  });

  test("the context says that the connection is legacy, and a result of no known kind is not sent", async () => {
    const tools = [
      { name: "era", call: (_, { legacy }) => text(legacy) },
      { name: "stray", call: () => ({ resultType: "a.b/c" }) },
    ];
    const { ask } = await connectLegacy("1.x", await serving({ tools }));
    expect(await ask("tools/call", { name: "era" })).toEqual(text(true));
    expect(await ask("tools/call", { name: "stray" })).toEqual(INTERNAL);
    const { client } = await connect((await serving({ tools })).dial());
    expect(await client.callTool({ name: "era" })).toMatchObject(text(false));
  });
});

describe.each(["stdio", "a session"])("input over %s", (connection) => {
  const asking = async (around, server = {}) => {
    const register = (server) =>
      server.registerTool("ask", {}, ({ mcpReq }) =>
        mcpReq.inputResponses?.own
          ? text([mcpReq.inputResponses.own.content, mcpReq.requestState()])
          : inputRequired({
              inputRequests: { own: question },
              requestState: "s",
            }),
      );
    const plugin = notesPlugin({
      ...notesOptions,
      around: { "tools/call": around },
    });
    const answer = vi.fn(() => ({ word: "yes" }));
    const { ask } = await connectLegacy(
      "1.x",
      await serveOver(connection, { plugins: [plugin], register, server }),
      { answer },
    );
    return { result: await ask("tools/call", { name: "ask" }), answer };
  };

  test("`around` can refuse a tool's question before the client sees it", async () => {
    const { result, answer } = await asking(async (params, _, next) => {
      const result = await next(params);
      return result.resultType === "input_required" ? refuse() : result;
    });
    expect(result.error.code).toBe(1001);
    expect(answer).not.toHaveBeenCalled();
  });

  test("`around` can refuse the answer before the tool sees it", async () => {
    const { result } = await asking((params, _, next) => {
      const word = params.inputResponses?.own.content.word;
      if (word) throw invalidParams(`Not ${word}`);
      return next(params);
    });
    expect(result.error).toEqual({ code: -32602, message: "Not yes" });
  });

  test("`around` can ask a question of its own, and a tool's state is verified once", async () => {
    const verify = vi.fn((state) => ({ state }));
    const { result, answer } = await asking(
      (params, { inputResponses }, next) =>
        inputResponses
          ? next(params)
          : inputRequired({ inputRequests: { gate: question } }),
      { requestState: { verify } },
    );
    expect(result).toEqual(text([{ word: "yes" }, { state: "s" }]));
    expect([answer.mock.calls.length, verify.mock.calls.length]).toEqual([
      2, 1,
    ]);
  });
});

describe.each(["stateless HTTP", "a session"])("over %s", (connection) => {
  test("a plugin sees the verified caller, and a tool's scopes are demanded", async () => {
    const call = vi.fn(() => text(""));
    const tools = [
      { name: "who", call: (_, { caller }) => text(caller.clientId) },
      { name: "admin", scopeChallenge: () => ({ scopes: ["admin"] }), call },
    ];
    const { client } = await connectLegacy(
      "1.x",
      await serveOver(connection, {
        plugins: [notesPlugin({ ...notesOptions, tools })],
      }),
      { headers: { "x-caller": "ann" } },
    );
    expect(await client.callTool({ name: "who" })).toEqual(text("ann"));
    await expect(client.callTool({ name: "admin" })).rejects.toMatchObject({
      code: 403,
    });
    expect(call).not.toHaveBeenCalled();
  });
});

test("an envelope on a legacy connection declares nothing", async () => {
  const plugins = [notesPlugin(notesOptions)];
  const { ask } = await connectLegacy(
    "1.x",
    await serveOver("stdio", { plugins }),
  );
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  };
  expect((await ask(GET, { id: "a", _meta })).error.code).toBe(-32021);
});

test.each([
  [true, "extensions", "experimental"],
  ["experimental", "experimental", "extensions"],
  [false, undefined, "extensions"],
])("`legacy: %s` is negotiated under %s", async (legacy, place, other) => {
  const id = "com.example/flag";
  const negotiated = async (name) => {
    const plugin = createSdkPlugin(
      { id, legacy, methods: {}, notifications: {} },
      {
        tools: [{ name: "t", call: (_, context) => text(context.negotiated) }],
      },
    );
    const { client } = await connectLegacy(
      "1.x",
      await serveOver("stdio", { plugins: [plugin] }),
      { capabilities: { [name]: { [id]: {} } } },
    );
    expect(client.getServerCapabilities()).toEqual({
      tools: { listChanged: true },
      ...(place && { [place]: { [id]: {} } }),
    });
    return client.callTool({ name: "t" });
  };
  if (place) expect(await negotiated(place)).toEqual(text(true));
  expect(await negotiated(other)).toEqual(text(false));
});
