// The server of `mcp-extgen mock`. scripts/build-mock.ts bundles it with the runtime and the SDK.
import {
  McpServer,
  type JSONRPCMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { JsonObject } from "../../../generator/model/json.js";
import type {
  Script,
  Serve,
  Served,
  ServeOptions,
} from "../../../generator/tools/mock/script.js";
import {
  createFetchHandler,
  serveHttp,
  serveStdio,
} from "../runtime/sdk/server.js";
import { callLog, withLog } from "./call-log.js";
import { pluginsOf } from "./plugins.js";

export const serve: Serve = (script, options) =>
  options.port === undefined
    ? onStdio(script, options)
    : onPort(script, options.port, options);

function createServer(): McpServer {
  const capabilities = { tools: {}, resources: {}, prompts: {} };
  return new McpServer(
    { name: "mcp-extgen mock", version: "1" },
    { capabilities },
  );
}

async function onPort(
  first: Script,
  port: number,
  { onCall, onError }: ServeOptions,
): Promise<Served> {
  const handlerOf = (script: Script) =>
    createFetchHandler(createServer, {
      plugins: pluginsOf(script),
      legacySessions: true,
      onerror: onError,
    });
  let handler = handlerOf(first);
  const server = await serveHttp(
    {
      fetch: (request) => withLog(request, handler.fetch, onCall),
      ready: handler.ready,
      close: () => handler.close(),
    },
    { port },
  );
  return {
    url: server.url.href,
    async replace(script) {
      const [old, next] = [handler, handlerOf(script)];
      await next.ready;
      handler = next;
      await old.close();
    },
    left: server.closed,
    close: () => server.close(),
  };
}

/** The client keeps its one connection, and each version of the script gets a server of its own behind it. */
async function onStdio(
  first: Script,
  { onCall, onError }: ServeOptions,
): Promise<Served> {
  const wire = new StdioServerTransport();
  const log = callLog(onCall);
  /** What a legacy client opened with, which each later server must hear too. */
  const handshake: JSONRPCMessage[] = [];
  const REPLAYED = "mcp-extgen/replayed";

  async function start(script: Script) {
    const transport: Transport = {
      start: () => Promise.resolve(),
      close: () => Promise.resolve(transport.onclose?.()),
      async send(message) {
        if ("id" in message && message.id === REPLAYED) return;
        log.sent(message as JsonObject);
        await wire.send(message);
      },
    };
    const server = serveStdio(createServer, {
      plugins: pluginsOf(script),
      transport,
      onerror: onError,
    });
    await server.ready;
    for (const message of handshake)
      transport.onmessage?.(
        "id" in message ? { ...message, id: REPLAYED } : message,
      );
    return { server, transport };
  }

  let current = await start(first);
  wire.onmessage = (message) => {
    log.received(message as JsonObject);
    if (
      "method" in message &&
      /^(initialize|notifications\/initialized)$/.test(message.method)
    )
      handshake.push(message);
    current.transport.onmessage?.(message);
  };
  const left = new Promise<void>((resolve) => (wire.onclose = resolve));
  await wire.start();
  return {
    async replace(script) {
      const old = current;
      current = await start(script);
      await old.server.close();
    },
    left,
    async close() {
      await current.server.close();
      await wire.close();
    },
  };
}
