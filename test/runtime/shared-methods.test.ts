import { McpServer } from "@modelcontextprotocol/server";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { notifyServer } from "#runtime/client/methods.js";
import { ANY, defineExtension, GET } from "./tables.js";
import { all, INFO, start, TRANSPORTS } from "./wire.js";

const ONE = "com.example/one";
const TWO = "com.example/two";
const LEGACY = { versionNegotiation: { mode: "legacy" } };
const one = defineExtension("one");
const two = defineExtension("two");

describe.each(TRANSPORTS)(
  "a method of two extensions, over %s",
  (transport) => {
    const serveBoth = (first = one, second = two, options = {}) =>
      start(transport, { plugins: [first.plugin(), second.plugin()] }, options);

    test("is served by the one that the request declares, with its own schemas", async () => {
      const strict = defineExtension("two", {
        get: {
          params: { schema: z.object({ id: z.number() }) },
          cacheable: true,
        },
      });
      const narrow = defineExtension("one", {
        get: {
          results: {
            complete: { schema: z.object({ servedBy: z.literal("one") }) },
          },
        },
      });
      const { ask } = await serveBoth(narrow, strict);
      const first = await ask(GET, {}, { [ONE]: {} });
      expect([first.servedBy, first.ttlMs]).toEqual(["one", undefined]);
      expect((await ask(GET, {}, { [TWO]: {} })).error.code).toBe(-32602);
      expect(await ask(GET, { id: 1 }, { [TWO]: {} })).toMatchObject({
        servedBy: "two",
        ttlMs: 0,
      });
    });

    test("is refused by name if the request declares both, or neither", async () => {
      const { ask } = await serveBoth();
      const data = { reason: "ambiguous", extensions: [ONE, TWO] };
      expect((await ask(GET, {}, { [TWO]: {}, [ONE]: {} })).error).toEqual({
        code: -32602,
        message: `The method "${GET}" is ambiguous: the request declares "${ONE}" and "${TWO}", which each define it. Declare only one`,
        data,
      });
      expect((await ask(GET)).error).toEqual({
        code: -32021,
        message: `The request must declare one of the extensions "${ONE}" and "${TWO}", which each define "${GET}"`,
        data: { ...data, requiredCapabilities: { extensions: { [ONE]: {} } } },
      });
    });

    test("goes to the only one that needs no declaration, unless another revision is declared", async () => {
      const open = defineExtension("two", { clientMustDeclare: false });
      const { ask } = await serveBoth(one, open);
      expect((await ask(GET)).servedBy).toBe("two");
      const { error } = await ask(GET, {}, { [ONE]: { revision: "2" } });
      expect(error.message).toContain(`revision "2" of the extension "${ONE}"`);
    });

    test("is not ambiguous where a setting switches one off", async () => {
      const { ask } = await serveBoth(
        defineExtension("one", { get: { when: "on" } }),
      );
      expect((await ask(GET, {}, { [ONE]: {}, [TWO]: {} })).servedBy).toBe(
        "two",
      );
    });

    test.each([
      ["beside", two],
      ["building on", defineExtension("two", { requires: [one.extension] })],
    ])(
      "is reached through either client, with one declared %s the other",
      async (_, second) => {
        const extensions = [one.declaration(), second.declaration()];
        const { client } = await serveBoth(one, second, { extensions });
        expect((await one.client(client).get()).servedBy).toBe("one");
        expect((await second.client(client).get()).servedBy).toBe("two");
      },
    );

    test("may have one result kind in both, and stream in only one", async () => {
      const results = { complete: ANY, later: ANY };
      const plain = defineExtension("one", { get: { results } });
      const streaming = defineExtension("two", {
        get: { results, streams: ["notifications/step"] },
        notifications: {
          step: { method: "notifications/step", from: ["server"] },
        },
      });
      const get = async (_, { notify }) => {
        await notify("step", { n: 1 });
        return { resultType: "later" };
      };
      const { client, received } = await start(transport, {
        plugins: [streaming.plugin({ handlers: { get } }), plain.plugin()],
        responseMode: "json",
      });
      const call = streaming.client(client).get.stream();
      expect(await all(call)).toMatchObject([{ params: { n: 1 } }]);
      expect(await call.result).toMatchObject({
        resultType: "later",
        _meta: { "io.modelcontextprotocol/subscriptionId": received.at(-1).id },
      });
    });

    test("passes only an `around` that was written for the chosen one", async () => {
      const guard = defineExtension("guard", {
        methods: {},
        requires: [one.extension],
      });
      const around = {
        [GET]: async (_, __, next) => ({ ...(await next()), wrapped: true }),
      };
      const { ask } = await start(transport, {
        plugins: [one.plugin(), two.plugin(), guard.plugin({ around })],
      });
      expect((await ask(GET, {}, { [ONE]: {} })).wrapped).toBe(true);
      expect((await ask(GET, {}, { [TWO]: {} })).wrapped).toBeUndefined();
    });

    test("also chooses the listener of a client's notification", async () => {
      const notifications = {
        seen: { method: "notifications/seen", from: ["client"] },
      };
      const both = ["one", "two"].map((name) =>
        defineExtension(name, { notifications }),
      );
      const heard = [];
      const { client } = await start(
        transport,
        {
          plugins: both.map(({ id, plugin }) =>
            plugin({ notifications: { seen: () => void heard.push(id) } }),
          ),
        },
        { extensions: both.map(({ declaration }) => declaration()) },
      );
      await notifyServer({ extension: both[1].extension, client }, "seen");
      await vi.waitFor(() => expect(heard).toEqual([TWO]));
    });
  },
);

test("both may join an McpServer as its own extensions", async () => {
  const extensions = [one.plugin(), two.plugin()];
  const { client } = await start("http", {
    plugins: [],
    server: { extensions },
  });
  expect((await two.client(client).get()).servedBy).toBe("two");
});

test("a method that the author's own server has is still refused", () => {
  const server = new McpServer(INFO);
  server.server.setRequestHandler(GET, { params: z.object({}) }, () => ({}));
  expect(() => one.plugin().setup({ mcp: server, capability() {} })).toThrow(
    GET,
  );
});

test("the Mcp-Name header is held to the chosen one's param", async () => {
  const named = defineExtension("two", { get: { nameHeader: "id" } });
  const { url } = await start("http", {
    plugins: [one.plugin(), named.plugin()],
  });
  const post = async (id) => {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {
        extensions: { [id]: {} },
      },
    };
    const response = await fetch(url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": GET,
        "mcp-name": "b",
      },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: GET,
        params: { id: "a", _meta },
      }),
    });
    return [response.status, (await response.json()).error?.code];
  };
  expect([await post(ONE), await post(TWO)]).toEqual([
    [200, undefined],
    [400, -32020],
  ]);
});

test.each([
  ["stdio", { servedBy: "two" }],
  [
    "http",
    { code: -32021, message: expect.stringContaining("legacySessions") },
  ],
])(
  "a legacy client over %s chooses in initialize, if the server can remember that",
  async (transport, answer) => {
    const { client } = await start(
      transport,
      { plugins: [one.plugin(), two.plugin()] },
      { ...LEGACY, extensions: [two.declaration()] },
    );
    expect(
      await two
        .client(client)
        .get()
        .catch((error) => error),
    ).toMatchObject(answer);
  },
);
