// A server with the scaffold's settings, for a test to run on a small heap. It sends its parent its
// URL, and answers each message with its memory. The token of a guarded one is the caller's name.
import { setTimeout } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import {
  createFetchHandler,
  notesPlugin,
  serveHttp,
} from "#generated/notes/server.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../kits/tasks/server.js";

const inputSchema = z.object({ data: z.unknown().optional() });
const done = { content: [] };

const notes = notesPlugin({
  settings: { version: 1 },
  handlers: { get: () => ({ note: null }), save: () => ({ created: true }) },
  subscriptions: { accept: (filter) => filter, matches: () => true },
});

function createServer() {
  const server = new McpServer({ name: "small", version: "1" });
  server.registerTool("report", {}, () => ({
    content: [{ type: "text", text: "x".repeat(12_000_000) }],
  }));
  server.registerTool("quick", { inputSchema }, () => done);
  server.registerTool(
    "words",
    { inputSchema: z.object({ data: z.string().array() }) },
    () => done,
  );
  server.registerTool("wait", { inputSchema }, ({ data }, { mcpReq }) =>
    setTimeout(600_000, data, { signal: mcpReq.signal }),
  );
  server.registerTool(
    "publish",
    { inputSchema: z.object({ count: z.number(), length: z.number() }) },
    ({ count, length }) => {
      for (let n = 0; n < count; n++) {
        const text = String(n).padEnd(length, "x");
        notes.publish("changed", {
          note: { id: "a", text: "" },
          _meta: { text },
        });
      }
      return done;
    },
  );
  return server;
}

const tools = [taskTool("task", { inputSchema }, () => done)];
const handler = createFetchHandler(createServer, {
  plugins: [notes, durableTasks({ tools, store: sqliteStore(":memory:") })],
  legacySessions: true,
});
const guarded = {
  ...handler,
  fetch(request) {
    const token = request.headers.get("authorization");
    return token
      ? handler.fetch(request, {
          authInfo: { token, clientId: token, scopes: [] },
        })
      : new Response(null, { status: 401 });
  },
};
const { url } = await serveHttp(
  process.argv[2] === "guarded" ? guarded : handler,
  {
    drainMs: 10_000,
    allowedOrigins: ["https://app.example"],
  },
);
process.send(url.href);
process.on("disconnect", () => process.exit());
process.on("message", () => {
  globalThis.gc();
  process.send(process.memoryUsage());
});
