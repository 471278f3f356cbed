import {
  createMcpHandler,
  InMemoryServerEventBus,
  isLegacyRequest,
  type CreateMcpHandlerOptions,
  type McpHttpHandler,
  type McpServerFactory,
  type ServerEvent,
} from "@modelcontextprotocol/server";
import { LISTEN, REVISION } from "../envelope.js";
import { fieldsAt } from "../extension.js";
import type { Bus } from "../server/bus.js";
import {
  METHOD_NOT_FOUND,
  methodNotFound,
  scopesAskedBy,
  type RpcError,
} from "../server/errors.js";
import { renameListen, RENAMED_LISTEN } from "../sdk-patches/server/listen.js";
import { lifecycleOf, type Lifecycle } from "../server/lifecycle.js";
import type { MountOptions } from "../server/mount.js";
import { mountAll, withPlugins } from "./attach.js";
import { changeOf } from "./core-changes.js";
import { tryFactory } from "./factory.js";
import { readJson, refusal } from "./http-messages.js";
import {
  createSessions,
  sessionOptions,
  type LegacySessionOptions,
} from "./legacy/sessions.js";
import { createListenServer } from "./listen.js";
import { nameMismatch } from "./methods.js";
import { senderOn } from "./request.js";
import { scopeChallengeResponse } from "./scope-challenge.js";

export type FetchHandlerOptions = Omit<CreateMcpHandlerOptions, "onerror"> &
  MountOptions & {
    /** Keeps a session for each client that opens with `initialize`, so that its declaration is known and it can be asked and notified. */
    legacySessions?: boolean | LegacySessionOptions | undefined;
  };

/** The SDK's handler. `ready` settles when every plugin is set up. */
export type FetchHandler = McpHttpHandler & { ready: Promise<void> };

/** Serves Streamable HTTP with plugins. It takes the place of the SDK's `createMcpHandler`. */
export function createFetchHandler(
  factory: McpServerFactory,
  given: FetchHandlerOptions,
): FetchHandler & Lifecycle {
  const limits = sessionOptions(given);
  const mount = mountAll(factory, given);
  const { options } = mount;
  const bus = options.bus ?? new InMemoryServerEventBus(mount.report);
  const listenServer = createListenServer(mount, {
    maxSubscriptions: options.maxSubscriptions,
    hasBus: Boolean(options.bus),
    watch: (listener, missed) =>
      (bus as Bus).subscribe(
        (event) => listener(changeOf(event as ServerEvent)),
        missed,
      ),
    senderOn,
  });
  const failures = new WeakMap<Request, RpcError>();
  const servers = withPlugins(factory, mount, {
    failed: (request, error) => failures.set(request, error),
    serveOn: (host) => listenServer?.serveOn(host),
  });
  const calls = createMcpHandler(servers, { ...options, bus });
  // Subscriptions and streams need SSE, even where the author asks for plain JSON.
  const streams = createMcpHandler(servers, {
    ...options,
    responseMode: "auto",
  });
  const methods = new Map(
    mount.plugins.flatMap((plugin) => Object.entries(plugin.methods ?? {})),
  );

  const bodyOf = async (request: Request, parsed: unknown) =>
    parsed === undefined
      ? await readJson(request, options.maxRequestBodySize)
      : parsed;
  const sessions = limits && createSessions(servers, mount, bus, limits);

  const fetch: McpHttpHandler["fetch"] = async (request, extra) => {
    if (!sessions || request.headers.get("mcp-protocol-version") === REVISION)
      return fetchWithoutSession(request, extra);
    const parsedBody =
      request.method === "POST"
        ? await bodyOf(request, extra?.parsedBody)
        : undefined;
    if (parsedBody instanceof Response) return parsedBody;
    return (await isLegacyRequest(request, parsedBody))
      ? sessions.fetch(request, { ...extra, parsedBody })
      : fetchWithoutSession(request, { ...extra, parsedBody });
  };

  const fetchWithoutSession: typeof fetch = async (request, extra) => {
    // The SDK refuses a body that disagrees with this header, so a core request need not be read here.
    const method = request.headers.get("mcp-method") ?? "";
    const entry = methods.get(method);
    const listens =
      listenServer && (method === LISTEN || method === RENAMED_LISTEN);
    if (request.method !== "POST" || !(entry ?? listens))
      return calls.fetch(request, extra);

    const body = await bodyOf(request, extra?.parsedBody);
    if (body instanceof Response) return body;
    // A gateway that guards `subscriptions/listen` by its header does not know the private name.
    if (method === RENAMED_LISTEN) return refusal(404, methodNotFound(), body);
    const parsedBody = entry ? body : renameListen(body);
    if (parsedBody === body) {
      const handler = entry?.streams ? streams : calls;
      const params = fieldsAt(body, "params");
      const mismatch = nameMismatch(request, params, entry?.nameHeader);
      if (mismatch) return refusal(400, mismatch, body);
      const response = await handler.fetch(request, { ...extra, parsedBody });
      const failure = failures.get(request);
      // With "sse", the status was sent before the handler ran.
      if (!failure || options.responseMode === "sse") return response;
      const scopes = scopesAskedBy(failure);
      if (scopes) return scopeChallengeResponse(scopes, extra?.authInfo);
      // The transport asks for 404, which the SDK gives only where a method has no handler.
      return failure.code === METHOD_NOT_FOUND
        ? new Response(response.body, {
            status: 404,
            headers: response.headers,
          })
        : response;
    }
    const headers = new Headers(request.headers);
    headers.set("mcp-method", RENAMED_LISTEN);
    const { url, signal } = request;
    return streams.fetch(
      new Request(url, { method: "POST", headers, signal }),
      { ...extra, parsedBody },
    );
  };

  return {
    ...calls,
    ...lifecycleOf(mount, bus),
    fetch,
    ready: mount.ready().then(() => tryFactory(factory)),
    async close() {
      await listenServer?.close();
      await Promise.all([sessions?.close(), calls.close(), streams.close()]);
      await mount.close();
    },
  };
}
