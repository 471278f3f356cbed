import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InMemoryServerEventBus } from "@modelcontextprotocol/server";
import { expect, test, vi } from "vitest";
import { notesListen } from "#generated/notes/client.js";
import { notesPlugin } from "#generated/notes/server.js";
import { repository } from "../support/folders.js";
import { notesOptions } from "./samples.js";
import { all, serve, start } from "./wire.js";

const note = (id) => ({ id, text: "" });

test("the SDK's bus carries `publish` to each instance once, beside the core's changes", async () => {
  const bus = new InMemoryServerEventBus();
  const plugin = () =>
    notesPlugin({
      ...notesOptions,
      subscriptions: { bus, matches: () => true },
    });
  const { client, close, toolsChanged } = await start("http", {
    plugins: [plugin()],
    server: { capabilities: { tools: { listChanged: true } } },
    bus,
  });
  const first = await notesListen(client, {
    noteIds: ["a"],
    toolsListChanged: true,
  });
  const second = await notesListen(client, { noteIds: ["a"] });
  toolsChanged();
  plugin().publish("changed", { note: note("a") });
  await close();
  const changed = { params: { note: note("a") } };
  expect(await all(first)).toMatchObject([
    { method: "notifications/tools/list_changed" },
    changed,
  ]);
  expect(await all(second)).toMatchObject([changed]);
  await vi.waitFor(() => expect(bus.listenerCount).toBe(0));
});

/** A bus that loses an event, or turns unready, when the test says so. */
function faultyBus() {
  const inner = new InMemoryServerEventBus();
  const told = new Set();
  const bus = {
    ready: true,
    lose: () => [...told].forEach((missed) => missed()),
    listeners: () => told.size,
    isReady: () => bus.ready,
    publish: (event) => inner.publish(event),
    subscribe(listener, missed) {
      const leave = inner.subscribe(listener);
      told.add(missed);
      return () => (told.delete(missed), leave());
    },
  };
  return bus;
}

const notesOn = (bus) =>
  notesPlugin({ ...notesOptions, subscriptions: { bus, matches: () => true } });
const MISSED = {
  code: -32603,
  message: "The subscription may have missed notifications",
};
const BROKEN = { reason: "disconnected" };

test("a subscription gets what came before a loss, and then an error", async () => {
  const bus = faultyBus();
  const notes = notesOn(bus);
  const { client, received } = await start("http", { plugins: [notes] });
  const listen = async () =>
    (await notesListen(client, { noteIds: ["a"] }))[Symbol.asyncIterator]();
  const heard = await listen();
  notes.publish("changed", { note: note("before") });
  bus.lose();
  notes.publish("changed", { note: note("after") });
  expect((await heard.next()).value.params.note.id).toBe("before");
  await expect(heard.next()).rejects.toMatchObject(BROKEN);
  expect(received.at(-1).error).toEqual(MISSED);

  const again = await listen();
  notes.publish("changed", { note: note("later") });
  expect((await again.next()).value.params.note.id).toBe("later");
});

test("a loss ends a subscription to the core's changes, on a server with no plugin", async () => {
  const bus = faultyBus();
  const { client, received } = await start("http", {
    plugins: [],
    server: { capabilities: { tools: { listChanged: true } } },
    bus,
  });
  const heard = await client.listen({ toolsListChanged: true });
  bus.lose();
  expect(await heard.closed).toBe("remote");
  expect(received.at(-1).error).toEqual(MISSED);
});

test("after a loss, a legacy session is told to read again all that it watches", async () => {
  const bus = faultyBus();
  const { client, received } = await start(
    "http",
    {
      plugins: [],
      server: {
        capabilities: { resources: { listChanged: true, subscribe: true } },
      },
      register: ({ server }) =>
        server.setRequestHandler("resources/subscribe", () => ({})),
      legacySessions: true,
      bus,
    },
    { versionNegotiation: { mode: "legacy" } },
  );
  await client.subscribeResource({ uri: "doc://a" });
  await vi.waitFor(() => expect(bus.listeners()).toBe(1));
  bus.lose();
  await vi.waitFor(() =>
    expect(received.filter(({ method }) => method)).toMatchObject([
      { method: "notifications/resources/list_changed" },
      { method: "notifications/resources/updated", params: { uri: "doc://a" } },
    ]),
  );
});

test.each([
  ["a plugin's", (bus) => ({ plugins: [notesOn(bus)] })],
  ["the handler's", (bus) => ({ plugins: [], bus })],
])("/readyz follows %s bus", async (_, optionsWith) => {
  const bus = faultyBus();
  const { url } = await serve("http", optionsWith(bus));
  const status = async () => (await fetch(new URL("/readyz", url))).status;
  expect(await status()).toBe(200);
  bus.ready = false;
  expect(await status()).toBe(503);
});

test("version 1 of an event is delivered, and a later version is refused by name", async () => {
  const bus = new InMemoryServerEventBus();
  const { client, logged } = await start("http", { plugins: [notesOn(bus)] });
  const subscription = await notesListen(client, { noteIds: ["a"] });
  const heard = subscription[Symbol.asyncIterator]();
  const event = JSON.parse(
    readFileSync(
      join(repository, "test/compatibility/fixtures/bus-event.json"),
      "utf8",
    ),
  );
  bus.publish(event);
  bus.publish({ ...event, version: 2 });
  expect((await heard.next()).value.params.note).toEqual(event.params.note);
  await expect(heard.next()).rejects.toMatchObject(BROKEN);
  expect(logged.join()).toContain(
    "has version 2, and this release reads version 1",
  );
});
