import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import {
  EventsClientExtension,
  generateWebhookSecret,
} from "@modelcontextprotocol/client/ext/events";
import * as sdk from "@modelcontextprotocol/core/ext/events";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import {
  EventsError,
  EventsExtension,
} from "@modelcontextprotocol/server/ext/events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { eventsClient, eventsListen } from "#generated/events/client.js";
import * as guards from "#generated/events/guards.js";
import { eventsMethods } from "#generated/events/methods.js";
import * as ours from "#generated/events/server.js";
import * as validators from "#generated/events/validators.js";

// No webhook is ever posted: the SDK's server is given a sender of our own.

const INFO = { name: "test", version: "1" };
const name = "build.finished";
const url = "https://hooks.example.com/builds";
const webhook = { mode: "webhook", url, secret: generateWebhookSecret() };
const event = {
  eventId: "e1",
  name,
  timestamp: "2026-08-01T10:00:00Z",
  data: { branch: "main" },
};

async function connect(handler, extensions = []) {
  const server = await ours.serveHttp(handler);
  const client = new Client(INFO, {
    versionNegotiation: { mode: "auto" },
    extensions,
  });
  onTestFinished(() => client.close().then(server.close));
  await client.connect(new StreamableHTTPClientTransport(server.url));
  return client;
}

describe("our client with the SDK's server", () => {
  async function start(options = {}, definition = {}) {
    const posted = [];
    const extension = new EventsExtension({
      webhookTtlMs: 60_000,
      getPrincipal: () => "alice",
      async webhookSender({ body }) {
        posted.push(JSON.parse(body));
        return { status: 200, body };
      },
      ...options,
    });
    const builds = extension.registerEvent(name, {
      emitOnly: true,
      inputSchema: z.object({ branch: z.string().optional() }),
      payloadSchema: z.object({ branch: z.string() }),
      match: (_, { data }, { branch = data.branch }) => branch === data.branch,
      ...definition,
    });
    const client = await connect(
      createMcpHandler(() => new McpServer(INFO, { extensions: [extension] })),
    );
    return { events: eventsClient(client), extension, builds, posted };
  }

  test("lists and polls", async () => {
    const { events, builds } = await start();
    expect((await events.list()).events).toMatchObject([
      { name, delivery: ["poll", "push", "webhook"] },
    ]);
    const selection = { name, arguments: { branch: "main" } };
    const { cursor } = await events.poll(selection);
    await builds.emit({ data: { branch: "other" } });
    await builds.emit(event);
    expect(await events.poll({ ...selection, cursor })).toMatchObject({
      events: [event],
    });
  });

  test("streams until the subscription is terminated", async () => {
    const { events, builds } = await start();
    const stream = events.stream.stream({ name });
    const received = [];
    for await (const { method, params } of stream) {
      received.push({ method, params });
      if (method.endsWith("/active")) await builds.emit(event);
      if (method.endsWith("/event")) builds.remove();
    }
    expect(received).toMatchObject([
      {
        method: "notifications/events/active",
        params: { heartbeatMs: 30_000 },
      },
      { method: "notifications/events/event", params: event },
      {
        method: "notifications/events/terminated",
        params: { error: { code: -32023 } },
      },
    ]);
    expect(await stream.result).toMatchObject({ resultType: "complete" });
  });

  test("subscribes a webhook, whose bodies fit our schema", async () => {
    const { events, extension, builds, posted } = await start();
    const first = await events.subscribe({ name, delivery: webhook });
    await builds.emit(event);
    await extension.settled();
    expect(
      await events.subscribe({ name, delivery: webhook, ttlMs: null }),
    ).toMatchObject({ id: first.id, deliveryStatus: { active: true } });
    await events.unsubscribe({ name, delivery: { url } });
    await expect(
      events.unsubscribe({ name, delivery: { url } }),
    ).rejects.toSatisfy(guards.isNotFoundError);

    await events.subscribe({ name, delivery: webhook });
    await builds.terminate(new EventsError("forbidden", "Access ended"));
    await extension.settled();
    expect(posted.map(({ type, eventId }) => type ?? eventId)).toEqual(
      expect.arrayContaining(["verification", "e1", "terminated"]),
    );
    for (const body of posted)
      expect(validators.WebhookBodySchema["~standard"].validate(body)).toEqual({
        value: body,
      });
  });

  test.for([
    ["isForbiddenError", { getPrincipal: () => null }, {}],
    ["isUnsupportedError", {}, { delivery: { webhook: false } }],
    [
      "isCallbackEndpointError",
      { webhookSender: async () => ({ error: "timeout" }) },
      {},
    ],
  ])("%s recognises its error", async ([guard, options, definition]) => {
    const { events } = await start(options, definition);
    await expect(
      events.subscribe({ name, delivery: webhook }),
    ).rejects.toSatisfy(guards[guard]);
  });

  test("isResourceExhaustedError recognises its error", async () => {
    const { events } = await start({ maxSubscriptions: 1 });
    await events.subscribe({ name, delivery: webhook });
    await expect(
      events.subscribe({ name, arguments: { branch: "b" }, delivery: webhook }),
    ).rejects.toSatisfy(guards.isResourceExhaustedError);
  });

  test("sends the header of an x-mcp-header argument when it is given one", async () => {
    const inputSchema = z.object({
      branch: z.string().meta({ "x-mcp-header": "Branch" }),
    });
    const { events } = await start({}, { inputSchema });
    const params = { name, arguments: { branch: "main" } };
    await expect(events.poll(params)).rejects.toMatchObject({ code: -32020 });
    expect(
      await events.poll(params, { headers: { "Mcp-Param-Branch": "main" } }),
    ).toMatchObject({ events: [] });
  });
});

describe("the SDK's client with our server", () => {
  async function start(handlers = {}, options = {}) {
    const schema = { type: "object" };
    const plugin = ours.eventsPlugin({
      handlers: {
        list: () => ({
          events: [
            {
              name,
              delivery: ["poll", "push", "webhook"],
              inputSchema: schema,
              payloadSchema: schema,
            },
          ],
        }),
        poll: ({ cursor }) => ({
          events: cursor === "0" ? [event] : [],
          cursor: "1",
        }),
        async stream(_, { notify }) {
          await notify("active", { cursor: "0", heartbeatMs: 30_000 });
          await notify("heartbeat", { cursor: "0" });
          await notify("event", { ...event, cursor: "1" });
          await notify("terminated", {
            error: { code: -32024, message: "Access ended" },
          });
          return {};
        },
        subscribe: () => ({
          id: "s1",
          refreshBefore: "2999-01-01T00:00:00Z",
          cursor: "7",
        }),
        unsubscribe: () => ({}),
        ...handlers,
      },
      ...options,
    });
    const events = new EventsClientExtension({ webhook: { url } });
    const handler = ours.createFetchHandler(() => new McpServer(INFO), {
      plugins: [plugin],
    });
    return { events, plugin, client: await connect(handler, [events]) };
  }

  test("lists and polls", async () => {
    const { events } = await start();
    expect((await events.list()).events).toMatchObject([{ name }]);
    const subscription = await events.subscribe({
      name,
      delivery: "poll",
      cursor: "0",
    });
    expect(
      (await subscription[Symbol.asyncIterator]().next()).value,
    ).toMatchObject(event);
    await subscription.cancel();
  });

  test("streams until the subscription is terminated", async () => {
    const { events } = await start();
    const subscription = await events.subscribe({ name, delivery: "push" });
    const received = subscription[Symbol.asyncIterator]();
    expect((await received.next()).value).toMatchObject(event);
    await expect(received.next()).rejects.toMatchObject({ kind: "forbidden" });
  });

  test("subscribes a webhook, and unsubscribes", async () => {
    const unsubscribe = vi.fn(() => ({}));
    const { events } = await start({ unsubscribe });
    const subscription = await events.subscribe({ name, delivery: "webhook" });
    expect(subscription.cursor).toBe("7");
    await subscription.cancel();
    expect(unsubscribe.mock.calls).toMatchObject([
      [{ name, delivery: { url } }, {}],
    ]);
  });

  test.for([
    ["notFound", ours.notFoundError("No such type")],
    ["forbidden", ours.forbiddenError("Not yours")],
    [
      "resourceExhausted",
      ours.resourceExhaustedError({ limit: "subscriptions" }),
    ],
    ["unsupported", ours.unsupportedError({ feature: "deliveryMode" })],
    [
      "callbackEndpointError",
      ours.callbackEndpointError({ reason: "timeout" }),
    ],
  ])("knows our error %s", async ([kind, error]) => {
    const { events } = await start({ subscribe: () => Promise.reject(error) });
    await expect(
      events.subscribe({ name, delivery: "webhook" }),
    ).rejects.toMatchObject({ kind });
  });

  test("our client hears that the list has changed, which the SDK's cannot ask for", async () => {
    const { client, plugin } = await start(
      {},
      {
        settings: { listChanged: true },
        subscriptions: {
          accept: (filter) => filter,
          matches: (_, filter) => filter.eventsListChanged === true,
        },
      },
    );
    const changes = await eventsListen(client, { eventsListChanged: true });
    plugin.publish("listChanged", {});
    for await (const { method } of changes) {
      expect(method).toBe("notifications/events/list_changed");
      break;
    }
    expect.assertions(1);
  });
});

describe("the schema", () => {
  const accepts = (delivery) =>
    !validators.WebhookDeliverySchema["~standard"].validate({
      ...webhook,
      ...delivery,
    }).issues;

  test("has the SDK's methods", () => {
    const theirs = Object.entries(sdk).flatMap(([key, value]) =>
      key.endsWith("_METHOD") ? value : [],
    );
    expect(
      Object.values(eventsMethods)
        .map(({ method }) => method)
        .sort(),
    ).toEqual(theirs.sort());
  });

  test("takes a secret of 24 to 64 bytes, and an HTTPS URL", () => {
    for (let bytes = 0; bytes < 80; bytes++) {
      const secret = `whsec_${Buffer.alloc(bytes, 251).toString("base64")}`;
      expect(accepts({ secret }), `${bytes} bytes`).toBe(
        bytes >= 24 && bytes <= 64,
      );
    }
    expect(accepts({ secret: webhook.secret.slice(1) })).toBe(false);
    expect(accepts({ url: "http://hooks.example.com/" })).toBe(false);
  });
});
