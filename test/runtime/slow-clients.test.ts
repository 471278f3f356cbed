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
  return (method, params) =>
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
}

async function messagesIn(response) {
  const events = (await response.text()).match(/(?<=^data: ).*/gm);
  return events.map((event) => JSON.parse(event));
}

test("a subscriber that falls 10,000 behind keeps its place, gets those, and then an error", async () => {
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
  expect(messages.pop().error.message).toContain("too far behind");
  expect(messages).toHaveLength(10_000);
});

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
