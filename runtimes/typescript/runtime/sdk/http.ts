import {
  createMcpHandler,
  InMemoryServerEventBus,
  isJsonContentType,
  isLegacyRequest,
  type AuthInfo,
  type CreateMcpHandlerOptions,
  type McpHttpHandler,
  type McpServerFactory,
  type ServerEvent,
} from "@modelcontextprotocol/server";
import { LISTEN, REVISION } from "../envelope.js";
import { getFields } from "../extension.js";
import { correctStatus } from "../sdk-patches/server/http-status.js";
import { renameListen, RENAMED_LISTEN } from "../sdk-patches/server/listen.js";
import type { Lease } from "../server/budget.js";
import type { Bus } from "../server/bus.js";
import { measureTimeToExpiry } from "../server/context.js";
import { createMethodNotFoundError, type RpcError } from "../server/errors.js";
import { createLifecycle, type Lifecycle } from "../server/lifecycle.js";
import type { MountOptions } from "../server/mount.js";
import type { Plugin } from "../server/plugin.js";
import { countUnread, type Unread } from "./answers.js";
import { mountAll, wrapFactory } from "./attach.js";
import { createBodyReader, DEFAULT_MAX_BODY_BYTES, type Body } from "./body.js";
import {
  challengeExpiry,
  createErrorResponse,
  refuseClosing,
} from "./responses.js";
import { toNotification } from "./core-changes.js";
import { tryFactory } from "./factory.js";
import {
  createSessions,
  readSessionOptions,
  type LegacySessionOptions,
} from "./legacy/sessions.js";
import { createListenServer, type SubscriptionLimits } from "./listen.js";
import { checkNameHeader } from "./methods.js";
import { createDelivery } from "./request.js";

export type FetchHandlerOptions = Omit<CreateMcpHandlerOptions, "onerror"> &
  MountOptions &
  SubscriptionLimits & {
    /** Keeps a session for each client that opens with `initialize`, so that its declaration is known and it can be asked and notified. */
    legacySessions?: boolean | LegacySessionOptions | undefined;
  };

/** The SDK's handler. `ready` settles when every plugin is set up. */
export type FetchHandler = McpHttpHandler & { ready: Promise<void> };

/** What the handler knows of a request that the SDK is serving. */
type Exchange = { lease: Lease; unread: Unread; failure?: RpcError };

type Extra = { authInfo?: AuthInfo; parsedBody?: unknown };

/**
 * Serves Streamable HTTP with plugins. It takes the place of the SDK's `createMcpHandler`. A factory that takes
 * no argument also runs once at the start, so that `ready` can tell whether its server fits the plugins.
 *
 * - `fetch(request, { authInfo })` takes that as the caller, unverified, and checks neither `Host` nor `Origin`.
 * - An `Mcp-Name` header that disagrees with the body gets -32020. A missing one is allowed, because the SDK's
 *   client cannot send it for an extension's method.
 * - With `responseMode: "sse"`, status 200 is sent before a handler runs, so its errors arrive in the stream.
 *   Subscriptions and streams use SSE even with `"json"`.
 * - Extensions that the `McpServer` advertises itself are negotiated too, and their result kinds pass unchecked.
 */
export function createFetchHandler(
  factory: McpServerFactory,
  given: FetchHandlerOptions,
): FetchHandler & Lifecycle & { maxRequestBodySize: number } {
  const limits = readSessionOptions(given);
  const mount = mountAll(factory, given);
  const { options } = mount;
  const bus = options.bus ?? new InMemoryServerEventBus(mount.report);
  const { lifecycle, work, admits } = createLifecycle(mount, bus);
  const { maxRequestBodySize = DEFAULT_MAX_BODY_BYTES } = options;
  const bodies = createBodyReader(maxRequestBodySize);
  const listenServer = createListenServer(options, {
    watch: (listener, missed) =>
      (bus as Bus).subscribe(
        (event) => listener(toNotification(event as ServerEvent)),
        missed,
      ),
    createDelivery,
  });
  const exchanges = new WeakMap<Request, Exchange>();
  const servers = wrapFactory(factory, mount, {
    work,
    addListenHandler: listenServer.addListenHandler,
    findLease: (request) => exchanges.get(request)?.lease,
    reserve: (request, length) => exchanges.get(request)?.unread.add(length),
    failed(request, error) {
      const exchange = exchanges.get(request);
      if (exchange) exchange.failure = error;
    },
  });
  const calls = createMcpHandler(servers, { ...options, bus });
  // Subscriptions and streams need SSE, even where the author asks for plain JSON.
  const streams = createMcpHandler(servers, {
    ...options,
    responseMode: "auto",
  });
  const sessions = limits && createSessions(servers, mount, bus, limits);
  const methods = listMethodRoutes(mount.plugins);

  const fetch: McpHttpHandler["fetch"] = async (request, extra = {}) => {
    const lease = bodies.lease(extra.authInfo);
    const exchange: Exchange = { lease, unread: countUnread(lease) };
    exchanges.set(request, exchange);
    try {
      // The SDK refuses any other POST without reading it.
      const body =
        request.method === "POST" &&
        isJsonContentType(request.headers.get("content-type"))
          ? await bodies.read(request, extra.parsedBody, lease)
          : undefined;
      if (body instanceof Response)
        return admits(undefined) ? body : refuseClosing();
      if (!admits(body?.json)) return refuseClosing(body?.json);
      const response = await route(request, extra, body, exchange);
      return exchange.unread.hold(
        response,
        request.signal,
        Array.isArray(body?.json),
      );
    } finally {
      lease.release();
    }
  };

  async function route(
    request: Request,
    given: Extra,
    body: Body | undefined,
    exchange: Exchange,
  ): Promise<Response> {
    const extra = { ...given, parsedBody: body?.json };
    // The SDK refuses a body that disagrees with this header.
    const method = request.headers.get("mcp-method") ?? "";
    // A guard accepts a token that has only just expired, to allow for clock skew. A stream would end at once
    // with that token, and again at each retry, so the client is told to renew it.
    const lasts = request.method === "GET" || method === LISTEN;
    if (lasts && measureTimeToExpiry(extra.authInfo) <= 0)
      return challengeExpiry(extra.authInfo);
    if (request.method === "POST" && !body) return calls.fetch(request, extra);
    if (
      sessions &&
      request.headers.get("mcp-protocol-version") !== REVISION &&
      (await isLegacyRequest(request, body?.json))
    )
      return sessions.fetch(request, extra, body?.weight ?? 0);

    // A client must not use the private name, since it would get past a gateway that guards `subscriptions/listen` by its header.
    if (method === RENAMED_LISTEN)
      return createErrorResponse(404, createMethodNotFoundError(), body?.json);
    const renamed = method === LISTEN && renameListen(body?.json);
    if (renamed && renamed !== body?.json) {
      const headers = new Headers(request.headers);
      headers.set("mcp-method", RENAMED_LISTEN);
      const { url, signal } = request;
      const listen = new Request(url, { method: "POST", headers, signal });
      exchanges.set(listen, exchange);
      return streams.fetch(listen, { ...extra, parsedBody: renamed });
    }

    const entry = methods.get(method);
    if (!entry) return calls.fetch(request, extra);
    const params = getFields(body?.json, "params");
    const mismatch = checkNameHeader(request, params, entry.nameHeader);
    if (mismatch) return createErrorResponse(400, mismatch, body?.json);
    const handler = entry.streams ? streams : calls;
    const response = await handler.fetch(request, extra);
    // With "sse", the status was sent before the handler ran.
    return exchange.failure && options.responseMode !== "sse"
      ? correctStatus(response, exchange.failure, extra.authInfo)
      : response;
  }

  return {
    ...calls,
    ...lifecycle,
    maxRequestBodySize,
    fetch,
    ready: mount.started().then(() => tryFactory(factory, mount.plugins)),
    async close() {
      await listenServer.close();
      work.interruptAll();
      await Promise.all([sessions?.close(), calls.close(), streams.close()]);
      await mount.close();
    },
  };
}

/** What the handler must know of a plugin's method before the request is negotiated. */
type MethodRoute = { nameHeader: string | undefined; streams: boolean };

/** Where the plugins that define one method differ in its `Mcp-Name`, that is checked only once one has been chosen. */
function listMethodRoutes(
  plugins: readonly Plugin[],
): Map<string, MethodRoute> {
  const routes = new Map<string, MethodRoute>();
  for (const { methods = {} } of plugins) {
    for (const [method, { nameHeader, streams }] of Object.entries(methods)) {
      const other = routes.get(method) ?? { nameHeader, streams: false };
      routes.set(method, {
        nameHeader: nameHeader === other.nameHeader ? nameHeader : undefined,
        streams: other.streams || streams !== undefined,
      });
    }
  }
  return routes;
}
