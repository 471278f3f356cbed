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
import type { Report } from "../runtime/server/report.js";
import { createCallLog, answerAndLog } from "./call-log.js";
import { createPlugins } from "./plugins.js";

export const serve: Serve = (script, options) =>
  options.port === undefined
    ? serveOnStdio(script, options)
    : servePort(script, options.port, options);

function createServer(): McpServer {
  const capabilities = { tools: {}, resources: {}, prompts: {} };
  return new McpServer(
    { name: "mcp-extgen mock", version: "1" },
    { capabilities },
  );
}

/**
 * The runtime reports a client's mistakes together with a server's. Only a request reaches
 * the mock's own code, so an error outside one, such as a missing header, is the client's.
 */
function createReport(script: Script, options: ServeOptions): Report {
  const notifications = script.extensions.flatMap(({ service }) =>
    service.fromClient.map(({ method }) => method),
  );
  return (error, { method } = {}) => {
    if (method === undefined || notifications.includes(method))
      options.onWarning(error.message);
    else options.onError(error);
  };
}

async function servePort(
  first: Script,
  port: number,
  options: ServeOptions,
): Promise<Served> {
  const createHandler = (script: Script) =>
    createFetchHandler(createServer, {
      plugins: createPlugins(script),
      legacySessions: true,
      onerror: createReport(script, options),
    });
  let handler = createHandler(first);
  const server = await serveHttp(
    {
      fetch: (request) => answerAndLog(request, handler.fetch, options.onCall),
      ready: handler.ready,
      close: () => handler.close(),
    },
    { port },
  );
  return {
    url: server.url.href,
    async replace(script) {
      const [old, next] = [handler, createHandler(script)];
      await next.ready;
      handler = next;
      await old.close();
    },
    left: server.closed,
    close: () => server.close(),
  };
}

/** The client keeps its one connection, and each version of the script gets a server of its own behind it. */
async function serveOnStdio(
  first: Script,
  options: ServeOptions,
): Promise<Served> {
  const wire = new StdioServerTransport();
  const log = createCallLog(options.onCall);
  /** What a legacy client opened with, which each later server must hear too. */
  const handshake: JSONRPCMessage[] = [];
  const REPLAYED = "mcp-extgen/replayed";

  async function start(script: Script) {
    const transport: Transport = {
      start: () => Promise.resolve(),
      close: () => Promise.resolve(transport.onclose?.()),
      async send(message) {
        if ("id" in message && message.id === REPLAYED) return;
        log.send(message as JsonObject);
        await wire.send(message);
      },
    };
    const server = serveStdio(createServer, {
      plugins: createPlugins(script),
      transport,
      onerror: createReport(script, options),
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
    log.receive(message as JsonObject);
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
