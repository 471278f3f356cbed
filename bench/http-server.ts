// Serves one method or one guarded tool, through the generated plugin or written by hand on the SDK.
// The one by hand runs behind our `serveHttp`, or behind the SDK's own adapter for Node.
// It sends its parent its URL, and then its heap's size whenever it is asked.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  McpServer,
  ProtocolError,
} from "@modelcontextprotocol/server";
import * as z from "zod";
import { NOTES_ID } from "#generated/notes/methods.js";
import {
  createFetchHandler,
  notesPlugin,
  serveHttp,
} from "#generated/notes/server.js";
import { notesInMemory } from "../examples/notes/server.js";

const INFO = { name: "bench", version: "1" };
const params = z.object({ id: z.string().min(1).max(64) });

function createServerByHand(): McpServer {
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

function admit(tool: string): void {
  if (tool !== "ping") throw new ProtocolError(-32602, "No such tool");
}

function createToolServer(check?: typeof admit): McpServer {
  const server = new McpServer(INFO);
  server.registerTool("ping", {}, () => {
    check?.("ping");
    return { content: [{ type: "text", text: "pong" }] };
  });
  return server;
}

const guard = notesPlugin({
  settings: { version: 1 },
  handlers: { get: () => ({ note: null }), save: () => ({ created: false }) },
  subscriptions: { matches: () => false },
  around: {
    "tools/call"({ name }, _context, next) {
      admit(name);
      return next();
    },
  },
});

const [, , kind, method] = process.argv;
const isTool = method === "tools/call";
const createByHand = () =>
  createMcpHandler(isTool ? () => createToolServer(admit) : createServerByHand);
const createGenerated = () =>
  createFetchHandler(
    () => (isTool ? createToolServer() : new McpServer(INFO)),
    {
      plugins: [isTool ? guard : notesInMemory()],
    },
  );

async function serveOnSdkAlone(): Promise<string> {
  const handle = toNodeHandler(createByHand());
  const server = createServer(
    (request, response) =>
      void handle(request as Parameters<typeof handle>[0], response),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

const SERVERS = {
  generated: async () => (await serveHttp(createGenerated())).url.href,
  "by-hand": async () => (await serveHttp(createByHand())).url.href,
  "sdk-alone": serveOnSdkAlone,
};

export type Kind = keyof typeof SERVERS;

process.send?.(await SERVERS[kind as Kind]());
process.on("disconnect", () => process.exit());
process.on("message", () => {
  globalThis.gc?.();
  // Finalizers run in between, and free more.
  setTimeout(() => {
    globalThis.gc?.();
    process.send?.(process.memoryUsage().heapUsed);
  }, 100);
});
