import { once } from "node:events";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import {
  InMemoryTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { notesClient, notesListen } from "#generated/notes/client.js";
import { serveHttp } from "#runtime/sdk/node.js";
import { ARCHIVE, load, READER } from "./samples.js";
import { all, ANYTHING, connect, INFO } from "./wire.js";

const { archiveCall, archiveClient } = await load("archive/client");
const EXPORTED = `notifications/${ARCHIVE}.exported`;

function createForeignServer(register) {
  const extensions = { "com.example/notes": { version: 1 }, [ARCHIVE]: {} };
  const server = new McpServer(INFO, { capabilities: { extensions } });
  register?.(server.server);
  return server;
}

async function foreignOnPipe(register) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const served = serveStdio(() => createForeignServer(register), {
    transport: far,
  });
  onTestFinished(() => served.close());
  return (await connect(near)).client;
}

/** A client of an SDK server with no generated code. `answer` takes over any request but discovery. */
async function foreign({ register, answer }) {
  const handler = createMcpHandler(() => createForeignServer(register));
  const fetch = async (request) =>
    answer && request.headers.get("mcp-method") !== "server/discover"
      ? answer(await request.json())
      : handler.fetch(request);
  const { url, close } = await serveHttp({ ...handler, fetch });
  onTestFinished(close);
  return (await connect(new StreamableHTTPClientTransport(url))).client;
}

const answering = (result) =>
  foreign({
    answer: ({ id }) => Response.json({ jsonrpc: "2.0", id, result }),
  });

/** A server that sends some notifications, and then drops the stream. */
function dropping(notifications) {
  return foreign({
    answer({ id }) {
      const _meta = { "io.modelcontextprotocol/subscriptionId": id };
      const events = notifications.map(
        ([method, params]) =>
          `data: ${JSON.stringify({ jsonrpc: "2.0", method, params: { ...params, _meta } })}\n\n`,
      );
      return new Response(events.join(""), {
        headers: { "content-type": "text/event-stream" },
      });
    },
  });
}

test("a generated client uses a server written by hand, which sends no cache hints", async () => {
  const client = await foreign({
    register: (server) =>
      server.setRequestHandler("com.example/notes.get", ANYTHING, ({ id }) => ({
        note: { id, text: "t" },
      })),
  });
  expect(await notesClient(client).get({ id: "a" })).toMatchObject({
    resultType: "complete",
    note: { id: "a", text: "t" },
    ttlMs: 0,
    cacheScope: "private",
  });
});

test("a result without a kind is complete", async () => {
  const client = await answering({ created: true, unknown: 1 });
  expect(await notesClient(client).save({})).toEqual({
    resultType: "complete",
    created: true,
    unknown: 1,
  });
});

test("a negative time to live is 0", async () => {
  const client = await answering({ note: null, ttlMs: -1 });
  expect((await notesClient(client).get({ id: "a" })).ttlMs).toBe(0);
});

test.each([
  [{ noteId: "a" }, { reason: "malformed", path: ["note"] }],
  [
    { resultType: "com.example/notes.pending", note: null },
    { reason: "malformed", path: ["noteId"] },
  ],
  [
    { note: { id: "a", text: "", tags: ["t", 1] } },
    { reason: "malformed", path: ["note", "tags", 1] },
  ],
  [
    { resultType: "later", note: null },
    { reason: "unknown-kind", kind: "later" },
  ],
  [
    { resultType: "constructor" },
    { reason: "unknown-kind", kind: "constructor" },
  ],
  [
    { resultType: "input_required", requestState: "s" },
    { reason: "unknown-kind", kind: "input_required" },
  ],
])(
  "the result %j is read by its kind, never its shape",
  async (result, error) => {
    const call = notesClient(await answering(result)).get({ id: "a" });
    await expect(call).rejects.toMatchObject({
      name: "ExtensionError",
      method: "com.example/notes.get",
      ...error,
    });
  },
);

test.each([
  [{ resultType: "later" }, "unknown-kind"],
  [{ resultType: `${ARCHIVE}.queued` }, "malformed"],
])("a core method's result %j is refused as %s", async (result, reason) => {
  const call = archiveCall(
    await answering(result),
    "prompts/get",
    { name: "a" },
    { settings: READER },
  );
  await expect(call).rejects.toMatchObject({ reason });
});

describe.each(["HTTP", "a pipe"])(
  "on %s, a notification that names no request",
  (kind) => {
    /** Its export of "slow" waits until it is cancelled. */
    async function openArchive() {
      const register = (server) =>
        server.setRequestHandler(
          `${ARCHIVE}.export`,
          ANYTHING,
          async ({ name }, { mcpReq }) => {
            await mcpReq.notify({ method: EXPORTED, params: { name } });
            if (name === "slow") await once(mcpReq.signal, "abort");
            return { count: 1 };
          },
        );
      const client = await (kind === "HTTP"
        ? foreign({ register })
        : foreignOnPipe(register));
      const archive = archiveClient(client, READER);
      const stream = async (name) =>
        (await all(archive.export.stream({ name }))).map(
          ({ params }) => params.name,
        );
      return { archive, stream };
    }
    const AMBIGUOUS = {
      reason: "malformed",
      path: ["_meta", expect.any(String)],
    };

    test("goes to the only stream", async () => {
      const { stream } = await openArchive();
      expect(await stream("a")).toEqual(["a"]);
      expect(await stream("b")).toEqual(["b"]);
    });

    test("fails a stream beside another call of its method", async () => {
      const { archive, stream } = await openArchive();
      const stop = new AbortController();
      const beside = archive.export({ name: "slow" }, { signal: stop.signal });
      await expect(stream("a")).rejects.toMatchObject(AMBIGUOUS);
      stop.abort();
      await expect(beside).rejects.toThrow();
    });

    test("fails a stream after a cancelled one, where the two share a channel", async () => {
      const { archive, stream } = await openArchive();
      const slow = archive.export.stream({ name: "slow" });
      for await (const { params } of slow) if (params.name === "slow") break;
      await expect(slow.result).rejects.toThrow();
      if (kind === "HTTP") expect(await stream("a")).toEqual(["a"]);
      else await expect(stream("a")).rejects.toMatchObject(AMBIGUOUS);
    });
  },
);

test.each([
  [{ name: "a" }, "disconnected"],
  [{ name: 1 }, "malformed"],
])("a stream that drops after %j fails as %s", async (params, reason) => {
  const call = archiveClient(
    await dropping([[EXPORTED, params]]),
    READER,
  ).export.stream({ name: "a" });
  await expect(all(call)).rejects.toMatchObject({ reason });
  await expect(call.result).rejects.toMatchObject({ reason });
});

test.each([
  [{ id: "a", text: "" }, "disconnected"],
  [{ id: "a" }, "malformed"],
])("a subscription that drops after %j fails as %s", async (note, reason) => {
  const client = await dropping([
    [
      "notifications/subscriptions/acknowledged",
      { notifications: { noteIds: ["a"] } },
    ],
    ["notifications/com.example/notes.changed", { note }],
  ]);
  await expect(
    all(await notesListen(client, { noteIds: ["a"] })),
  ).rejects.toMatchObject({ reason });
});
