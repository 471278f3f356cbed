import { PassThrough } from "node:stream";
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { onTestFinished } from "vitest";
import {
  createFetchHandler,
  serveHttp,
  serveStdio,
} from "#runtime/sdk/server.js";

export const TRANSPORTS = ["http", "stdio"];
export const INFO = { name: "test", version: "1.0.0" };

/** A real server on a loopback port or a pair of pipes, until the test ends. `logged` holds what its author is told. */
export async function serve(
  transport,
  { register, server: serverOptions, within = (_, run) => run(), ...options },
) {
  const logged = [];
  const servers = [];
  const factory = () => {
    const server = new McpServer(INFO, serverOptions);
    register?.(server);
    servers.push(server);
    return server;
  };
  const all = { onerror: (error) => logged.push(error.message), ...options };
  if (transport === "stdio") {
    const [up, down] = [new PassThrough(), new PassThrough()];
    const { close } = serveStdio(factory, {
      ...all,
      transport: new StdioServerTransport(up, down),
    });
    onTestFinished(close);
    const dial = () => {
      // Both ends of stdio frame their messages alike.
      const end = new StdioServerTransport(down, up);
      const closeEnd = end.close.bind(end);
      return Object.assign(end, {
        close: () => closeEnd().then(() => void up.end()),
      });
    };
    return {
      logged,
      close,
      dial,
      toolsChanged: () => servers.at(-1).sendToolListChanged(),
    };
  }
  const handler = createFetchHandler(factory, all);
  const fetch = (request) => {
    const clientId = request.headers.get("x-caller");
    const expiresAt = Number(request.headers.get("x-expires") ?? Infinity);
    const authInfo = clientId && {
      token: "t",
      clientId,
      scopes: [],
      expiresAt,
    };
    return within(clientId, () =>
      handler.fetch(request, authInfo ? { authInfo } : {}),
    );
  };
  const { url, close } = await serveHttp(
    { ...handler, fetch },
    { drainMs: options.drainMs },
  );
  onTestFinished(close);
  const dial = (headers = {}) =>
    new StreamableHTTPClientTransport(url, { requestInit: { headers } });
  return {
    logged,
    close,
    dial,
    url,
    notify: handler.notify,
    toolsChanged: handler.notify.toolsChanged,
  };
}

/** An SDK client. `received` holds each message as it arrived. */
export async function connect(transport, options = {}) {
  const client = new Client(INFO, {
    versionNegotiation: { mode: "auto" },
    ...options,
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const received = [];
  const { onmessage } = transport;
  transport.onmessage = (message) => {
    received.push(message);
    onmessage(message);
  };
  return { client, received };
}

/** A server and a client. `ask` sends a request with no generated code, and returns the response as it is on the wire. */
export async function start(transport, options, clientOptions = {}) {
  const server = await serve(transport, options);
  const { client, received } = await connect(server.dial(), clientOptions);
  const ask = async (method, params = {}, extensions = undefined) => {
    const declared = extensions && {
      "io.modelcontextprotocol/clientCapabilities": { extensions },
    };
    const _meta = { ...params._meta, ...declared };
    const failure = await client
      .request({ method, params: { ...params, _meta } }, ANYTHING.params)
      .then(
        () => {},
        (error) => error,
      );
    const { result, error } =
      failure?.status === 404
        ? JSON.parse(failure.data.text)
        : received.findLast((message) => "id" in message);
    return result ?? { error };
  };
  return { ...server, client, received, ask };
}

export const ANYTHING = {
  params: {
    "~standard": {
      version: 1,
      vendor: "test",
      validate: (value) => ({ value }),
    },
  },
};

export const STAMP = { _meta: { "io.modelcontextprotocol/serverInfo": INFO } };
export const INTERNAL = { error: { code: -32603, message: "Internal error" } };

export function text(value) {
  return {
    content: [
      {
        type: "text",
        text: typeof value === "string" ? value : JSON.stringify(value),
      },
    ],
  };
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
