// Serves one method, through the generated plugin or written by hand on the SDK.
// It sends its parent its URL, and then its heap's size whenever it is asked.
import {
  createMcpHandler,
  McpServer,
  ProtocolError,
} from "@modelcontextprotocol/server";
import * as z from "zod";
import { NOTES_ID } from "#generated/notes/methods.js";
import { createFetchHandler, serveHttp } from "#generated/notes/server.js";
import { notesInMemory } from "../examples/notes/server.js";

const INFO = { name: "bench", version: "1" };
const params = z.object({ id: z.string().min(1).max(64) });

function byHand(): McpServer {
  const server = new McpServer(INFO, {
    capabilities: { extensions: { [NOTES_ID]: { version: 1 } } },
  });
  server.server.setRequestHandler(
    `${NOTES_ID}.get`,
    { params },
    (_params, { mcpReq }) => {
      const envelope = mcpReq.envelope as Record<
        string,
        { extensions?: Record<string, object> } | undefined
      >;
      if (
        !envelope["io.modelcontextprotocol/clientCapabilities"]?.extensions?.[
          NOTES_ID
        ]
      ) {
        throw new ProtocolError(-32021, "The client must declare notes.");
      }
      return { note: null, ttlMs: 0, cacheScope: "private" };
    },
  );
  return server;
}

const { url } = await serveHttp(
  process.argv[2] === "generated"
    ? createFetchHandler(() => new McpServer(INFO), {
        plugins: [notesInMemory()],
      })
    : createMcpHandler(byHand),
);
process.send?.(url.href);
process.on("disconnect", () => process.exit());
process.on("message", () => {
  globalThis.gc?.();
  // Finalizers run in between, and free more.
  setTimeout(() => {
    globalThis.gc?.();
    process.send?.(process.memoryUsage().heapUsed);
  }, 100);
});
