import { AsyncLocalStorage } from "node:async_hooks";
import { getEventListeners } from "node:events";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { notesClient, notesListen } from "#generated/notes/client.js";
import { createFetchHandler, notesPlugin } from "#generated/notes/server.js";
import { createQueue } from "#runtime/client/queue.js";
import { archiveHandlers, load, notesOptions, READER } from "./samples.js";
import { all, connect, INFO, serve, start, TRANSPORTS } from "./wire.js";

const { archivePlugin } = await load("archive/server");
const { archiveClient } = await load("archive/client");
const tenant = new AsyncLocalStorage();
const note = { id: "a", text: "" };

describe("a caller's async context", () => {
  /** A server that serves each request in the context of its caller, and notes the context of each notification it sends. */
  async function tenants(plugin) {
    const sentBy = [];
    const server = await serve("http", {
      plugins: [plugin],
      server: { capabilities: { tools: { listChanged: true } } },
      within: (caller, respond) => tenant.run(caller, respond),
      register({ server }) {
        const connect = server.connect.bind(server);
        server.connect = (transport) => {
          const send = transport.send.bind(transport);
          transport.send = (message, options) => {
            if (/changed|exported/.test(message.method))
              sentBy.push(tenant.getStore());
            return send(message, options);
          };
          return connect(transport);
        };
      },
    });
    const clientOf = async (caller) =>
      (await connect(server.dial({ "x-caller": caller }))).client;
    return { ...server, clientOf, sentBy };
  }

  test("does not reach the subscriptions that it publishes to", async () => {
    const matchedBy = [];
    const notes = notesPlugin({
      ...notesOptions,
      handlers: {
        ...notesOptions.handlers,
        save() {
          notes.publish("changed", { note });
          return { created: true };
        },
      },
      subscriptions: {
        accept: (filter) => filter,
        matches: () => matchedBy.push(tenant.getStore()) > 0,
      },
    });
    const { clientOf, sentBy } = await tenants(notes);
    for (const caller of ["ann", "bob"])
      await notesListen(await clientOf(caller), { noteIds: ["a"] });
    await notesClient(await clientOf("eve")).save({ note });
    expect(matchedBy).toEqual(["ann", "bob"]);
    expect(sentBy).toEqual(["ann", "bob"]);
  });

  test("does not reach a subscription to the core's changes", async () => {
    const { clientOf, sentBy, toolsChanged } = await tenants(
      notesPlugin(notesOptions),
    );
    await (await clientOf("ann")).listen({ toolsListChanged: true });
    tenant.run("eve", toolsChanged);
    await vi.waitFor(() => expect(sentBy).toEqual(["ann"]));
  });

  test("does not reach a stream that it feeds", async () => {
    const feed = (params, { notify }) =>
      tenant
        .run("eve", () => notify("exported", params))
        .then(() => ({ count: 1 }));
    const { clientOf, sentBy } = await tenants(
      archivePlugin({ handlers: { ...archiveHandlers, export: feed } }),
    );
    await archiveClient(await clientOf("ann"), READER).export({ name: "a" });
    expect(sentBy).toEqual(["ann"]);
  });

  test("is not kept by the `setup` of a server that its request made", async () => {
    const seen = [];
    const setup = () =>
      new Promise((resolve) =>
        setTimeout(() => resolve(seen.push(tenant.getStore()))),
      );
    const handler = tenant.run("ann", () =>
      createFetchHandler(() => new McpServer(INFO), {
        plugins: [notesPlugin({ ...notesOptions, setup })],
      }),
    );
    onTestFinished(handler.close);
    await handler.ready;
    expect(seen).toEqual([undefined]);
  });
});

describe("a signal that outlives its calls", () => {
  test("keeps nothing of a stream that has ended", async () => {
    setFlagsFromString("--expose-gc");
    const collect = runInNewContext("gc");
    const heap = async () => {
      await new Promise(setImmediate);
      collect();
      return process.memoryUsage().heapUsed;
    };
    const { signal } = new AbortController();
    const before = await heap();
    for (let call = 0; call < 10_000; call++) {
      const queue = createQueue({ extension: "a/b", method: "c" }, { signal });
      queue.signal.addEventListener("abort", () => {});
      queue.end();
    }
    await heap();
    expect((await heap()) - before).toBeLessThan(1_000_000);
    expect(signal.aborted).toBe(false);
  });

  test.each(TRANSPORTS)("is left with no listener over %s", async (kind) => {
    const accept = ({ noteIds }) => {
      if (noteIds.length === 0) throw new Error("refused");
      return { noteIds };
    };
    const { client } = await start(kind, {
      plugins: [
        archivePlugin({ handlers: archiveHandlers }),
        notesPlugin({ ...notesOptions, subscriptions: { accept } }),
      ],
    });
    const { signal } = new AbortController();
    const { export: call } = archiveClient(client, READER);
    await all(call.stream({ name: "a" }, { signal }));
    await expect(call.stream({}, { signal }).result).rejects.toThrow("name");
    await expect(
      notesListen(client, { noteIds: [] }, { signal }),
    ).rejects.toThrow("Internal error");
    const open = await notesListen(client, { noteIds: ["a"] }, { signal });
    await open.close();
    await all(open);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});
