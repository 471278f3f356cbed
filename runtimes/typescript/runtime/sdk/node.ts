/// <reference types="node" />
import type { AddressInfo } from "node:net";
import { DEFAULT_MAX_BODY_BYTES } from "./body.js";
import { waitForQuiet, closeOnSignals } from "./closing.js";
import { assertDelay } from "../waiting.js";
import { parseHostname } from "./endpoint/access.js";
import {
  createEndpoint,
  type EndpointOptions,
  type Servable,
} from "./endpoint/endpoint.js";
import { answerNodeRequest } from "./node-adapter.js";

export type { Route, Servable } from "./endpoint/endpoint.js";

/** How long a closed handler's last responses may take to reach their clients, at the least. */
const FLUSH_MS = 1000;

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export type HttpOptions = EndpointOptions & {
  /** The address to listen on. One that is not loopback needs `allowedHosts`. Default: 127.0.0.1. */
  host?: string | undefined;
  /** Default: a free one. */
  port?: number;
  /**
   * How long an idle connection stays open. It must be longer than the time for which a proxy in front keeps one,
   * or the proxy may send a request on a connection that is being closed. Default: 65 seconds.
   */
  keepAliveTimeoutMs?: number | undefined;
  /** Whether SIGINT and SIGTERM close the server. Default: false. */
  signals?: boolean;
};

export type HttpServer = {
  url: URL;
  /** Turns unready, refuses new work, lets the rest finish for `drainMs`, and stops. */
  close(): Promise<void>;
};

/** Serves a fetch handler on Node's HTTP server, behind `httpEndpoint`. It resolves once the handler is ready. */
export async function serveHttp(
  handler: Servable,
  options: HttpOptions = {},
): Promise<HttpServer & { closed: Promise<void> }> {
  // The handler's failure is thrown below, unless another comes first.
  handler.ready?.catch(() => {});
  let server: Awaited<ReturnType<typeof listen>>;
  try {
    server = await listen(handler, options);
  } catch (error) {
    await handler.close?.();
    throw error;
  }
  await handler.ready?.catch(async (error: unknown) => {
    await server.close();
    throw error;
  });
  if (options.signals) closeOnSignals(() => server.close(), server.closed);
  return server;
}

async function listen(handler: Servable, options: HttpOptions) {
  const { host = "127.0.0.1", port = 0, path = "/mcp" } = options;
  const { maxRequestBodySize = DEFAULT_MAX_BODY_BYTES } = handler;
  const { keepAliveTimeoutMs = 65_000 } = options;
  assertDelay("keepAliveTimeoutMs", keepAliveTimeoutMs);
  const hostname = parseHostname(host, "host");
  const allowedHosts = [...(options.allowedHosts ?? [])];
  if (LOOPBACK.test(hostname)) allowedHosts.push(hostname);
  else if (allowedHosts.length === 0)
    throw new Error(
      `To listen on ${host}, which is not loopback, give allowedHosts (ALLOWED_HOSTS in a scaffolded project): the names that clients and proxies use for the server.`,
    );
  const endpoint = createEndpoint(handler, { ...options, allowedHosts });

  // With no import of Node's modules, generated code also bundles for a browser or an edge runtime.
  const { createServer } = process.getBuiltinModule("node:http");
  const responding = new Set<Promise<void>>();
  const server = createServer((request, response) => {
    const finished = new Promise<void>((resolve) =>
      response.once("close", resolve),
    );
    responding.add(finished);
    void finished.then(() => responding.delete(finished));
    void answerNodeRequest(
      endpoint.fetch,
      maxRequestBodySize,
      request,
      response,
    );
  });
  server.keepAliveTimeout = keepAliveTimeoutMs;
  await new Promise<void>((resolve, reject) =>
    server
      .once("error", reject)
      .listen(port, host.replace(/^\[|\]$/g, ""), resolve),
  );

  const stopListening = async (drainEnds: number): Promise<void> => {
    if (options.drainMs) await waitForQuiet(server);
    server.close();
    // A client on a slow link may still be reading the result of a call that has finished.
    const flushMs = Math.max(FLUSH_MS, drainEnds - performance.now());
    const deadline = setTimeout(() => server.closeAllConnections(), flushMs);
    await Promise.all(responding);
    clearTimeout(deadline);
    server.closeAllConnections();
    await closed;
  };
  const closed = new Promise<void>((resolve) => server.once("close", resolve));
  let closing: Promise<void> | undefined;
  const address = server.address() as AddressInfo;
  return {
    url: new URL(path, `http://${hostname}:${address.port}`),
    close() {
      const drainEnds = performance.now() + (options.drainMs ?? 0);
      return (closing ??= endpoint
        .close()
        .finally(() => stopListening(drainEnds)));
    },
    /** Resolves when the server has stopped, whether by `close` or by a signal. */
    closed,
  };
}
