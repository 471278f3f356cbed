import { describe, expect, test, vi } from "vitest";
import { notesClient, notesListen } from "#generated/notes/client.js";
import { invalidParams, notesPlugin } from "#generated/notes/server.js";
import { notesInMemory } from "../../examples/notes/server.js";
import { archiveHandlers, load, notesOptions, READER } from "./samples.js";
import { all, connect, serve, start, text, TRANSPORTS } from "./wire.js";

const { archivePlugin } = await load("archive/server");
const { archiveListen } = await load("archive/client");
const CHANGED = "notifications/com.example/notes.changed";
const note = (id) => ({ note: { id, text: "" } });
const notes = (subscriptions) =>
  notesPlugin({ ...notesOptions, subscriptions });
const register = (server) => server.registerTool("a", {}, () => text(""));

describe.each(TRANSPORTS)("subscriptions over %s", (transport) => {
  test("deliver what each filter asks for, beside the core's changes, until the server closes", async () => {
    const { client, close, toolsChanged } = await start(transport, {
      plugins: [notesInMemory()],
      register,
    });
    const mixed = await notesListen(client, {
      noteIds: ["a"],
      toolsListChanged: true,
      promptsListChanged: true,
    });
    const plain = await notesListen(client, { noteIds: ["b"] });
    for (const id of ["a", "b", "c"]) await notesClient(client).save(note(id));
    toolsChanged();
    await close();
    expect(mixed.filter).toEqual({ noteIds: ["a"], toolsListChanged: true });
    expect(await all(mixed)).toMatchObject([
      { method: CHANGED, params: note("a") },
      { method: "notifications/tools/list_changed" },
    ]);
    expect(await all(plain)).toMatchObject([
      { method: CHANGED, params: note("b") },
    ]);
  });

  test("serve the filters of two outputs in one request, from a plain client", async () => {
    const first = notes({ matches: () => true });
    const second = archivePlugin({
      handlers: archiveHandlers,
      subscriptions: { matches: () => true },
    });
    const capabilities = {
      extensions: { [first.id]: {}, [second.id]: READER },
    };
    const { client, received } = await start(
      transport,
      { plugins: [first, second] },
      { capabilities },
    );
    await client.listen({ noteIds: ["a"], shelves: ["s"], unknown: true });
    first.publish("changed", note("a"));
    second.publish("shelved", { name: "n" });
    const _meta = { "io.modelcontextprotocol/subscriptionId": "listen:0" };
    await expect
      .poll(() => received.map(({ params }) => params))
      .toEqual([
        { notifications: { noteIds: ["a"], shelves: ["s"] }, _meta },
        { ...note("a"), _meta },
        { name: "n", _meta },
      ]);
  });

  test("acknowledge the narrowed filter first, and then what `opened` sends", async () => {
    const plugin = archivePlugin({
      handlers: archiveHandlers,
      subscriptions: {
        accept: async ({ shelves }) => ({
          shelves: shelves.filter((shelf) => shelf !== "private"),
        }),
        opened: ({ shelves }, { notify }) =>
          notify("shelved", { name: shelves.join() }),
      },
    });
    const { client, received, close } = await start(transport, {
      plugins: [plugin],
    });
    const subscription = await archiveListen(
      client,
      { shelves: ["private", "public"] },
      { settings: READER },
    );
    await close();
    expect(subscription.filter).toEqual({ shelves: ["public"] });
    expect(await all(subscription)).toMatchObject([
      { params: { name: "public" } },
    ]);
    expect(received[0].method).toBe("notifications/subscriptions/acknowledged");
  });

  test.each([
    ["has no `subscriptions`", undefined],
    ["accepts nothing", { accept: () => undefined }],
  ])("end at once where the plugin %s", async (_, subscriptions) => {
    const { client } = await start(transport, {
      plugins: [notes(subscriptions)],
    });
    const subscription = await notesListen(client, { noteIds: ["a"] });
    expect(subscription.filter).toEqual({});
    expect(await all(subscription)).toEqual([]);
  });

  test.each([
    [
      "an undeclared client",
      (client) => client.listen({ noteIds: ["a"] }),
      -32021,
    ],
    [
      "a malformed filter",
      (client) => notesListen(client, { noteIds: [""] }),
      -32602,
    ],
    [
      "a malformed core filter",
      (client) => notesListen(client, { toolsListChanged: 1 }),
      -32602,
    ],
    [
      "what `accept` refuses",
      (client) => notesListen(client, { noteIds: ["a"] }),
      -32602,
    ],
  ])("refuse %s", async (_, listen, code) => {
    const accept = () => Promise.reject(invalidParams("Not yours"));
    const { client } = await start(transport, { plugins: [notes({ accept })] });
    await expect(listen(client)).rejects.toMatchObject({ code });
  });

  test("refuse a revision that the SDK does not speak, as it would", async () => {
    const { ask } = await start(transport, { plugins: [notes({})] });
    const _meta = { "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
    const answer = await ask("subscriptions/listen", {
      notifications: {},
      _meta,
    });
    expect(answer.error.code).toBe(-32022);
  });

  test("end alone when `matches` throws for their filter", async () => {
    const plugin = notes({
      matches: ({ params }, { noteIds }) =>
        RegExp(noteIds[0]).test(params.note.id),
    });
    const { client, logged, close } = await start(transport, {
      plugins: [plugin],
    });
    const broken = await notesListen(client, { noteIds: ["("] });
    const sound = await notesListen(client, { noteIds: ["a"] });
    plugin.publish("changed", note("a"));
    await expect(all(broken)).rejects.toMatchObject({ reason: "disconnected" });
    await close();
    expect(await all(sound)).toHaveLength(1);
    expect(logged).toEqual([expect.stringContaining("regular expression")]);
  });

  test("fail when more notifications wait for the loop than the client allows", async () => {
    const matches = vi.fn(() => true);
    const plugin = notes({ matches });
    const { client } = await start(transport, { plugins: [plugin] });
    const subscription = await notesListen(
      client,
      { noteIds: ["a"] },
      { maxBacklog: 2 },
    );
    for (const id of ["a", "b", "c"]) plugin.publish("changed", note(id));
    await expect.poll(() => matches.mock.calls[0][2].signal.aborted).toBe(true);
    const ids = [];
    await expect(async () => {
      for await (const { params } of subscription) ids.push(params.note.id);
    }).rejects.toMatchObject({ reason: "overflow" });
    expect(ids).toEqual(["a", "b"]);
  });

  test("share one limit with the core's, and free their place when they end", async () => {
    const opened = vi.fn();
    const { client } = await start(transport, {
      plugins: [notes({ opened })],
      register,
      maxSubscriptions: 2,
    });
    await client.listen({ toolsListChanged: true });
    const subscription = await notesListen(client, { noteIds: ["a"] });
    await expect(notesListen(client, { noteIds: ["a"] })).rejects.toThrow(
      "The server has its limit of 2 subscriptions",
    );
    await subscription.close();
    await expect.poll(() => opened.mock.calls[0][1].signal.aborted).toBe(true);
    expect((await notesListen(client, { noteIds: ["b"] })).filter).toEqual({
      noteIds: ["b"],
    });
  });

  test.each([
    ["the client disconnects", ({ client }) => client.close()],
    ["its signal aborts", ({ abort }) => abort.abort()],
    [
      "the loop is left",
      async ({ subscription }) => {
        for await (const notification of subscription) return notification;
      },
    ],
  ])("are released when %s", async (_, leave) => {
    const matches = vi.fn(() => true);
    const plugin = notes({ matches });
    const { client } = await start(transport, { plugins: [plugin] });
    const abort = new AbortController();
    const subscription = await notesListen(
      client,
      { noteIds: ["a"] },
      { signal: abort.signal },
    );
    plugin.publish("changed", note("a"));
    await leave({ client, abort, subscription });
    await expect.poll(() => matches.mock.calls[0][2].signal.aborted).toBe(true);
    plugin.publish("changed", note("a"));
    expect(matches).toHaveBeenCalledOnce();
  });
});

test("a subscription is checked against its caller, and streams on a JSON-only server", async () => {
  const accept = ({ noteIds }, { caller }) => ({
    noteIds: noteIds.filter((id) => id === caller.clientId),
  });
  const server = await serve("http", {
    plugins: [notes({ accept })],
    server: { capabilities: { resources: { subscribe: true } } },
    responseMode: "json",
    logger: {},
  });
  const { client } = await connect(server.dial({ "x-caller": "ann" }));
  const subscription = await notesListen(client, {
    noteIds: ["ann", "bob"],
    resourceSubscriptions: ["a://a"],
  });
  for (const uri of ["a://a", "a://b"]) server.notify.resourceUpdated(uri);
  await server.close();
  expect(subscription.filter.noteIds).toEqual(["ann"]);
  expect(await all(subscription)).toMatchObject([
    { method: "notifications/resources/updated", params: { uri: "a://a" } },
  ]);
});

test.each([
  [
    { matches: () => true },
    { note: {} },
    /Invalid params for notifications\/com.example\/notes.changed: note.id/,
  ],
  [undefined, note("a"), /needs subscriptions.matches/],
])(
  "`publish` throws for its author's mistake (%#)",
  (subscriptions, params, message) => {
    expect(() => notes(subscriptions).publish("changed", params)).toThrow(
      message,
    );
  },
);
