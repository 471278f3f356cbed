import { McpServer as OldServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { notesPlugin } from "#generated/notes/server.js";
import { createSdkPlugin } from "#runtime/sdk/plugin.js";
import { createFetchHandler, serveStdio } from "#runtime/sdk/server.js";
import { notesOptions } from "../runtime/samples.js";
import { connect, INFO, text } from "../runtime/wire.js";
import { connectLegacy, serveOver } from "./peers.js";

const caller = (sub, scopes = [], token = "t") => ({
  token,
  clientId: "app",
  scopes,
  extra: { sub },
});
const [ann, bob] = [caller("ann"), caller("bob")];

/** A handler in this process, and raw requests to it. */
function host(options = {}, factory = () => new McpServer(INFO)) {
  const handler = createFetchHandler(factory, {
    plugins: [],
    legacySessions: true,
    ...options,
  });
  onTestFinished(handler.close);
  const send = (session, authInfo, method, body = undefined, init = {}) =>
    handler.fetch(
      new Request("http://127.0.0.1/mcp", {
        method,
        headers: {
          accept: "application/json, text/event-stream",
          "content-type": "application/json",
          ...(session && { "mcp-session-id": session }),
        },
        body: body && JSON.stringify({ jsonrpc: "2.0", ...body }),
        ...init,
      }),
      { authInfo },
    );
  const request = async (session, authInfo, method = "ping", params = {}) => {
    const response = await send(session, authInfo, "POST", {
      id: 1,
      method,
      params,
    });
    const { status, headers } = response;
    const id = headers.get("mcp-session-id");
    return { status, id, body: await response.text() };
  };
  const open = (authInfo = undefined) =>
    request(undefined, authInfo, "initialize", {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: INFO,
    });
  return { handler, send, request, open };
}

function fakeTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
}
const nextTurn = () => new Promise((resolve) => setImmediate(resolve));

describe("a session", () => {
  test("exists only for the caller who opened it, whichever token they hold", async () => {
    const { open, request, send } = host();
    const { id } = await open(ann);
    const unknown = await request("no-such-id", ann);
    expect(unknown.status).toBe(404);
    for (const other of [bob, undefined]) {
      expect(await request(id, other)).toEqual(unknown);
      for (const method of ["GET", "DELETE"])
        expect((await send(id, other, method)).status).toBe(404);
    }
    const refreshed = caller("ann", [], "new");
    expect((await request(id, refreshed)).status).toBe(200);
    expect((await request((await open()).id, ann)).status).toBe(404);
    expect((await request(undefined, ann)).status).toBe(400);
    expect((await send(id, ann, "DELETE")).status).toBe(200);
    expect(await request(id, ann)).toEqual(unknown);
  });

  test("belongs to whom `ownerOf` says", async () => {
    const ownerOf = ({ clientId }) => clientId;
    const { open, request } = host({ legacySessions: { ownerOf } });
    expect((await request((await open(ann)).id, bob)).status).toBe(200);
  });

  test.each([
    [
      "read",
      ({ authInfo }) => new McpServer({ ...INFO, title: authInfo.clientId }),
      404,
    ],
    ["did not read", () => new McpServer(INFO), 200],
  ])(
    "whose factory %s the token is judged accordingly when a later one has fewer scopes",
    async (_, factory, status) => {
      const { open, request } = host({}, factory);
      const { id } = await open(caller("ann", ["admin"]));
      expect((await request(id, caller("ann", ["admin", "more"]))).status).toBe(
        200,
      );
      expect((await request(id, ann)).status).toBe(status);
    },
  );

  test("is refused past either limit, even to clients who come together", async () => {
    const { open, send } = host({
      legacySessions: { max: 3, maxPerCaller: 2 },
    });
    const opened = await Promise.all([ann, ann, ann, bob, bob].map(open));
    expect(opened.map(({ status }) => status)).toEqual([
      200, 200, 429, 200, 503,
    ]);
    expect(opened[2].body).toContain("The caller has its limit of 2 sessions");
    expect(opened[4].body).toContain("The server has its limit of 3 sessions");
    await send(opened[0].id, ann, "DELETE");
    expect((await open(bob)).status).toBe(200);
  });

  test("takes no place if it fails to open", async () => {
    let failing;
    const fail = (where) => {
      if (failing === where) throw new Error("Secret");
    };
    const initEvent = () => fail("initEvent") ?? {};
    const { open } = host(
      {
        legacySessions: { max: 1 },
        plugins: [notesPlugin({ ...notesOptions, initEvent })],
        onerror() {},
      },
      () => fail("factory") ?? new McpServer(INFO),
    );
    for (failing of ["factory", "initEvent"])
      expect((await open()).body).toContain("Internal error");
    failing = undefined;
    expect((await open()).body).toContain("serverInfo");
  });

  test("ends when it has been idle, but not while a stream is open", async () => {
    fakeTimers();
    const { open, request, send } = host({ legacySessions: { idleMs: 1000 } });
    const [quiet, listening] = [await open(), await open()];
    const stream = await send(listening.id, undefined, "GET");
    const statusAfter = async (ms, { id }) => {
      await nextTurn();
      await vi.advanceTimersByTimeAsync(ms);
      return (await request(id)).status;
    };
    expect(await statusAfter(999, quiet)).toBe(200);
    expect(await statusAfter(999, quiet)).toBe(200);
    expect(await statusAfter(1000, quiet)).toBe(404);
    expect(await statusAfter(5000, listening)).toBe(200);
    await stream.body.cancel();
    expect(await statusAfter(1000, listening)).toBe(404);
  });

  /** A session with a call that lasts until the test finishes it. */
  async function calling(options = {}) {
    const call = Object.assign(
      (_, { signal }) =>
        new Promise((finish) => Object.assign(call, { signal, finish })),
      { signal: undefined, finish: undefined },
    );
    const plugins = [
      notesPlugin({ ...notesOptions, tools: [{ name: "wait", call }] }),
    ];
    const server = host({ plugins, ...options });
    const { id } = await server.open();
    const gone = new AbortController();
    const response = await server.send(
      id,
      undefined,
      "POST",
      { id: 7, method: "tools/call", params: { name: "wait" } },
      { signal: gone.signal },
    );
    await vi.waitFor(() => expect(call.signal?.aborted).toBe(false));
    return { ...server, id, call, response, gone };
  }

  test("aborts a call, and ends its stream, when the client cancels", async () => {
    const { send, id, call, response } = await calling();
    await send(id, undefined, "POST", {
      method: "notifications/cancelled",
      params: { requestId: 7 },
    });
    expect(await response.text()).toBe(": open\n\n");
    await vi.waitFor(() => expect(call.signal.aborted).toBe(true));
  });

  test("answers a running call when it ends", async () => {
    const { send, id, call, response } = await calling();
    await send(id, undefined, "DELETE");
    expect(await response.text()).toContain('"reason":"interrupted"');
    expect(call.signal.aborted).toBe(true);
  });

  test.each([true, false])(
    "or no session (%s) serves the requests of a batch in turn",
    async (legacySessions) => {
      const order = [];
      const call = async () => {
        order.push("began");
        await nextTurn();
        order.push("ended");
        return text("");
      };
      const plugins = [
        notesPlugin({ ...notesOptions, tools: [{ name: "a", call }] }),
      ];
      const { open, send } = host({ plugins, legacySessions });
      const session = (await open()).id;
      const sendBatch = (ids) => {
        const batch = ids.map((id) => ({
          jsonrpc: "2.0",
          id,
          method: "tools/call",
          params: { name: "a" },
        }));
        return send(session, undefined, "POST", undefined, {
          body: JSON.stringify(batch),
        });
      };
      expect(
        (await (await sendBatch([1, 2, 3])).text()).match(/result/g),
      ).toHaveLength(3);
      expect(order.join()).toBe("began,ended,began,ended,began,ended");
      expect((await sendBatch([1, 1])).status).toBe(400);
    },
  );

  test("goes on with a call whose connection drops, and keeps its place until that ends", async () => {
    const { open, call, gone, response } = await calling({
      legacySessions: { max: 1 },
    });
    gone.abort();
    await response.text().catch(() => {});
    await nextTurn();
    expect((await open()).status).toBe(503);
    expect(call.signal.aborted).toBe(false);
    call.finish(text("done"));
    await vi.waitFor(async () => expect((await open()).status).toBe(200));
  });

  test("gives way to a new one when it has been idle longest, first among its caller's own", async () => {
    const { open, request, send } = host({
      legacySessions: { max: 4, maxPerCaller: 3 },
    });
    const opened = [];
    for (const who of [bob, ann, ann, ann]) {
      opened.push({ who, ...(await open(who)) });
      await nextTurn();
    }
    await send(opened[1].id, ann, "GET");
    const statuses = async () => {
      const all = [];
      for (const { id, who } of opened) {
        all.push((await request(id, who)).status);
        await nextTurn();
      }
      return all;
    };
    opened.push({ who: ann, ...(await open(ann)) });
    expect(await statuses()).toEqual([200, 200, 404, 200, 200]);
    expect((await open(caller("eve"))).status).toBe(200);
    expect(await statuses()).toEqual([404, 200, 404, 200, 200]);
  });

  test("of a stock client that never ends one is not refused on a later visit", async () => {
    const server = await serveOver("a session", {
      plugins: [],
      register: (server) => server.registerTool("a", {}, () => text("a")),
      legacySessions: { max: 5 },
    });
    for (let visit = 0; visit < 15; visit++) {
      const { client } = await connectLegacy("1.x", server);
      expect(await client.callTool({ name: "a" })).toMatchObject(text("a"));
      await client.close();
    }
  });

  test.each([
    ["authInfo", ({ authInfo }) => authInfo.extra.role],
    ["requestInfo", ({ requestInfo }) => requestInfo.method],
  ])(
    "whose factory read %s ends when a claim changes, but not when the token is renewed",
    async (_, read) => {
      const token = (extra) => ({ ...ann, extra: { sub: "ann", ...extra } });
      const { open, request } = host(
        {},
        (context) => (read(context), new McpServer(INFO)),
      );
      const admin = token({ role: "admin", jti: "1", exp: 1 });
      const { id } = await open(admin);
      const renewed = token({ role: "admin", jti: "2", exp: 2, uti: "x" });
      expect((await request(id, renewed)).status).toBe(200);
      expect(await request(id, token({ jti: "3" }))).toMatchObject({
        status: 404,
        body: expect.stringContaining("claims have changed"),
      });
      expect((await request(id, admin)).status).toBe(404);
    },
  );

  const subscribable = () =>
    new McpServer(INFO, { capabilities: { resources: { subscribe: true } } });

  test("has a limit on its subscriptions, and gets a place back when it unsubscribes", async () => {
    const { open, request } = host({}, subscribable);
    const { id } = await open(ann);
    const subscribe = async (n) =>
      (await request(id, ann, "resources/subscribe", { uri: `a:${n}` })).body;
    for (let n = 0; n < 1024; n++)
      expect(await subscribe(n)).toContain("result");
    expect(await subscribe(1024)).toContain("limit of 1024 subscriptions");
    await request(id, ann, "resources/unsubscribe", { uri: "A:0" });
    expect(await subscribe(1024)).toContain("result");
  });

  test("loses its stream when the token expires, and hears with a new token what changed meanwhile", async () => {
    const { open, request, send, handler } = host({}, subscribable);
    const { id } = await open(ann);
    await request(id, ann, "resources/subscribe", { uri: "a:mine" });
    fakeTimers();
    const expiring = (seconds) => ({
      ...ann,
      expiresAt: Date.now() / 1000 + seconds,
    });
    const first = await send(id, expiring(60), "GET");
    await vi.advanceTimersByTimeAsync(60_000);
    handler.notify.resourceUpdated("a:mine");
    expect(await first.text()).not.toContain("a:mine");
    expect((await send(id, expiring(-1), "GET")).status).toBe(401);
    const second = await send(id, expiring(60), "GET");
    await nextTurn();
    await vi.advanceTimersByTimeAsync(60_000);
    expect(await second.text()).toContain("a:mine");
    const demoted = { ...ann, extra: { sub: "ann", role: "guest" } };
    expect((await send(id, demoted, "GET")).status).toBe(404);
  });

  test("hears what `handler.notify` announces, and modern clients are served beside it", async () => {
    const register = (server) => {
      server.registerTool("a", {}, () => text("a"));
      server.server.registerCapabilities({ resources: { subscribe: true } });
      server.server.setRequestHandler("resources/subscribe", () => ({}));
    };
    const server = await serveOver("a session", { plugins: [], register });
    const { ask, received } = await connectLegacy("1.x", server);
    const heard = () => received.filter(({ method }) => method);
    await ask("resources/subscribe", { uri: "a:mine" });
    await vi.waitFor(() => {
      server.notify.toolsChanged();
      expect(heard()[0].method).toBe("notifications/tools/list_changed");
    });
    server.notify.resourceUpdated("a:other");
    server.notify.resourceUpdated("a:mine");
    await vi.waitFor(() =>
      expect(heard().flatMap(({ params }) => params?.uri ?? [])).toEqual([
        "a:mine",
      ]),
    );
    const { client } = await connect(server.dial());
    expect(client.getProtocolEra()).toBe("modern");
    expect(await client.callTool({ name: "a" })).toMatchObject(text("a"));
  });

  test.each([
    [{ legacy: "reject" }, "Give only one"],
    [{ legacySessions: { max: 0 } }, "legacySessions.max must be"],
    [{ legacySessions: { idleMs: Infinity } }, "legacySessions.idleMs must be"],
  ])("cannot have the options %j", (options, message) => {
    expect(() => host(options)).toThrow(message);
  });
});

describe("a notification that belongs to no request", () => {
  const id = "com.example/bell";
  const bellWith = (legacy, options = {}) =>
    createSdkPlugin(
      {
        id,
        legacy,
        methods: {},
        notifications: { rang: { method: `${id}.rang`, from: ["server"] } },
      },
      options,
    );

  test("reaches the sessions that declare its extension and pass `initEvent`, while they listen", async () => {
    const initEvent = ({ caller }) =>
      caller.clientId === "eve" ? undefined : {};
    const bell = bellWith(true, { initEvent });
    const server = await serveOver("a session", { plugins: [bell] });
    const as = (name, extensions) =>
      connectLegacy("1.x", server, {
        headers: { "x-caller": name },
        capabilities: { extensions },
      });
    const others = [await as("eve", { [id]: {} }), await as("bob", {})];
    const { client, received } = await as("ann", { [id]: {} });
    await vi.waitFor(async () => expect(await bell.notify("rang")).toBe(1));
    await vi.waitFor(() => expect(received[0].method).toBe(`${id}.rang`));
    expect(others.flatMap((other) => other.received)).toEqual([]);
    await client.close();
    await vi.waitFor(async () => expect(await bell.notify("rang")).toBe(0));
  });

  test("ends a session that does not read it, so that the client knows what it has missed", async () => {
    const bell = bellWith("experimental");
    const { open, send, request } = host({ plugins: [bell] });
    const { id } = await open();
    const stream = await send(id, undefined, "GET");
    for (let count = 0; count < 10_100; count++) await bell.notify("rang");
    expect(await stream.text()).toContain("rang");
    expect((await request(id)).status).toBe(404);
  });

  test.each([
    [true, []],
    [false, ["knock", "rang"]],
  ])(
    "travels both ways for a client that declares nothing unless clientMustDeclare is %s",
    async (clientMustDeclare, heard) => {
      const knock = vi.fn();
      const bell = createSdkPlugin(
        {
          id,
          clientMustDeclare,
          methods: {},
          notifications: {
            rang: { method: "rang", from: ["server"] },
            knock: { method: "knock", from: ["client"] },
          },
        },
        { notifications: { knock } },
      );
      const server = await serveOver("stdio", { plugins: [bell] });
      const { client, received } = await connectLegacy("1.x", server);
      await client.notification({ method: "knock" });
      await client.ping();
      await bell.notify("rang");
      await client.ping();
      expect([
        ...knock.mock.calls.map(() => "knock"),
        ...received.flatMap(({ method }) => method ?? []),
      ]).toEqual(heard);
      expect(server.logged).toEqual(
        clientMustDeclare ? [expect.stringContaining("must declare")] : [],
      );
    },
  );
});

test.each([true, false])(
  "a client that does not read holds a handler back, with legacySessions: %s",
  async (legacySessions) => {
    fakeTimers();
    let sent = 0;
    const call = async (_, context) => {
      while (sent < 1000) await context.progress({ progress: ++sent });
      return text("done");
    };
    const { open, send } = host({
      legacySessions,
      plugins: [notesPlugin({ ...notesOptions, tools: [{ name: "a", call }] })],
    });
    const response = await send((await open()).id, undefined, "POST", {
      id: 2,
      method: "tools/call",
      params: { name: "a", _meta: { progressToken: 1 } },
    });
    await vi.advanceTimersByTimeAsync(100);
    expect(sent).toBeGreaterThan(0);
    expect(sent).toBeLessThan(300);
    const body = response.text();
    await vi.advanceTimersByTimeAsync(100);
    vi.useRealTimers();
    expect(await body).toContain("done");
  },
);

describe("a server of SDK 1.x", () => {
  const NAMED = "SDK 1.x (@modelcontextprotocol/sdk)";

  test("is refused by name before the handler is ready", async () => {
    for (const factory of [
      () => new OldServer(INFO),
      async () => new OldServer(INFO).server,
    ])
      await expect(host({}, factory).handler.ready).rejects.toThrow(NAMED);
    for (const entry of [createFetchHandler, serveStdio])
      expect(() => entry(new OldServer(INFO), { plugins: [] })).toThrow(NAMED);
  });

  test("is named at the first request, where the factory needs one", async () => {
    const onerror = vi.fn();
    const { open } = host(
      { onerror },
      ({ era }) => new OldServer({ ...INFO, title: era }),
    );
    expect((await open()).status).toBe(500);
    expect(onerror.mock.calls).toEqual([
      [
        expect.objectContaining({ message: expect.stringContaining(NAMED) }),
        {},
      ],
    ]);
  });
});
