import { setImmediate } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { createFetchHandler } from "#runtime/sdk/server.js";
import { ARCHIVE, archiveHandlers, load, READER } from "./samples.js";
import { INFO } from "./wire.js";

const { archivePlugin } = await load("archive/server");
const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {
    extensions: { [ARCHIVE]: READER },
  },
};

/** Posts straight to a handler, so that no socket buffers what the client has not read. */
function poster(plugin, options = {}) {
  const handler = createFetchHandler(() => new McpServer(INFO), {
    plugins: [plugin],
    ...options,
  });
  onTestFinished(handler.close);
  const post = (method, params) =>
    handler.fetch(
      new Request("http://127.0.0.1/mcp", {
        method: "POST",
        headers: {
          "content-type": "application/json",
          "mcp-protocol-version": "2026-07-28",
          "mcp-method": method,
        },
        body: JSON.stringify({
          jsonrpc: "2.0",
          id: 1,
          method,
          params: { ...params, _meta },
        }),
      }),
    );
  return Object.assign(post, { close: handler.close });
}

async function messagesIn(response) {
  const body = await response.text();
  const events = body.match(/(?<=^data: ).*/gm) ?? [body];
  return events.map((event) => JSON.parse(event));
}

test("a subscriber that falls 10,000 behind keeps its place until it has read its error", async () => {
  const plugin = archivePlugin({
    handlers: archiveHandlers,
    subscriptions: { matches: () => true },
  });
  const post = poster(plugin, { maxSubscriptions: 1 });
  const listen = () =>
    post("subscriptions/listen", { notifications: { shelves: ["s"] } });
  const response = await listen();
  for (let round = 0; round < 11; round++) {
    for (let n = 0; n < 1000; n++) plugin.publish("shelved", { name: "n" });
    await setImmediate();
  }
  expect((await (await listen()).json()).error.message).toContain("limit");
  const messages = await messagesIn(response);
  expect(messages.pop().error.data).toEqual({ reason: "overflow" });
  expect(messages.length).toBeLessThan(100);
  expect((await listen()).headers.get("content-type")).toContain("stream");
});

test("a subscriber that reads late gets every notification in order, and a closing server waits for that", async () => {
  const plugin = archivePlugin({
    handlers: archiveHandlers,
    subscriptions: { matches: () => true },
  });
  const post = poster(plugin);
  const response = await post("subscriptions/listen", {
    notifications: { shelves: ["s"] },
  });
  const names = Array.from({ length: 300 }, (_, n) => `n${n}`);
  for (const name of names) plugin.publish("shelved", { name });
  await setImmediate();
  const [messages] = await Promise.all([messagesIn(response), post.close()]);
  expect(messages.pop().result.resultType).toBe("complete");
  expect(messages.slice(1).map(({ params }) => params.name)).toEqual(names);
});

test("a subscriber that has not read all when the server closes gets an error, not a result", async () => {
  const plugin = archivePlugin({
    handlers: archiveHandlers,
    subscriptions: { matches: () => true },
  });
  const post = poster(plugin);
  const response = await post("subscriptions/listen", {
    notifications: { shelves: ["s"] },
  });
  for (let n = 0; n < 300; n++) plugin.publish("shelved", { name: "n" });
  await post.close();
  expect((await messagesIn(response)).pop().error.message).toContain("missed");
});

test.each([
  [300, { result: { count: 300 } }],
  [11_000, { error: { data: { reason: "overflow" } } }],
])(
  "a stream of %i that does not wait for `notify` arrives whole before its answer, or fails",
  async (count, answer) => {
    const handlers = {
      ...archiveHandlers,
      export(params, { notify }) {
        for (let n = 0; n < count; n++) void notify("exported", params);
        return { count };
      },
    };
    const post = poster(archivePlugin({ handlers }));
    const messages = await messagesIn(
      await post(`${ARCHIVE}.export`, { name: "a" }),
    );
    expect(messages.pop()).toMatchObject(answer);
    if (answer.result) expect(messages).toHaveLength(count);
  },
);

test("a handler that waits for `notify` goes at its client's pace", async () => {
  let sent = 0;
  const handlers = {
    ...archiveHandlers,
    async export(params, { notify }) {
      for (; sent < 100; sent++) await notify("exported", params);
      return { count: sent };
    },
  };
  const response = await poster(archivePlugin({ handlers }))(
    `${ARCHIVE}.export`,
    { name: "a" },
  );
  await setImmediate();
  expect(sent).toBe(0);
  expect((await messagesIn(response)).at(-1).result.count).toBe(100);
});
