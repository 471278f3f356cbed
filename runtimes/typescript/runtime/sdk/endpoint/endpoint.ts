import { LISTEN } from "../../envelope.js";
import type { Awaitable } from "../../extension.js";
import { createInternalError } from "../../server/errors.js";
import {
  drainAndClose,
  trackWork,
  type Lifecycle,
  type OpenWork,
} from "../../server/lifecycle.js";
import { assertDelay, runWithTimeout } from "../../waiting.js";
import { isStream } from "../answers.js";
import { createErrorResponse, refuseClosing } from "../responses.js";
import { createAccessRules, type AccessOptions } from "./access.js";

/** How long `/readyz` waits for the plugins' answer. */
const READY_TIMEOUT_MS = 2000;

const PROBES = ["/healthz", "/readyz"];

/** A fetch handler, or a wrapper around one. A wrapper keeps the rest of it: `{ ...handler, fetch }`. */
export type Servable<Extra = never> = Partial<Lifecycle> & {
  fetch(request: Request, extra?: Extra): Awaitable<Response>;
  ready?: Promise<void>;
  close?(): Promise<void>;
  /** How much of a body `serveHttp` lets anyone read. Default: that of `createFetchHandler`. */
  maxRequestBodySize?: number;
  /** The public documents that belong to the handler, such as a guard's metadata. */
  routes?: Route[];
};

/** Answers a request for a public document, or leaves it to the next route. */
export type Route = (request: Request) => Awaitable<Response | undefined>;

export type EndpointOptions = AccessOptions & {
  /** Where the handler is served. Default: `/mcp`. */
  path?: string;
  /** Asked before the handler, and open to any origin. */
  routes?: Route[];
  /** How long `close` lets requests and running tasks finish before it aborts them. Default: 0. */
  drainMs?: number | undefined;
};

/** A handler with all that stands in front of it, for any HTTP server. */
export type Endpoint<Extra> = {
  /** Answers any request, with 404 for a path that is not the endpoint's. `extra` is passed on to the handler. */
  fetch: (request: Request, extra?: Extra) => Promise<Response>;
  /** Like `fetch`, but gives undefined for a path that is not the endpoint's. It leaves such a request unread, for the application. */
  route: (request: Request, extra?: Extra) => Promise<Response | undefined>;
  /** Turns unready, refuses new work, lets the rest finish for `drainMs`, and closes the handler. */
  close: () => Promise<void>;
};

/** What `serveHttp` and `httpEndpoint` share. Its caller must already have refused a malformed `Host`. */
export function createEndpoint<Extra>(
  handler: Servable<Extra>,
  options: EndpointOptions,
): Endpoint<Extra> {
  const { path = "/mcp", drainMs = 0 } = options;
  const routes = [...(options.routes ?? []), ...(handler.routes ?? [])];
  if (!path.startsWith("/"))
    throw new TypeError(`path must start with a slash, as "/${path}" does.`);
  assertDelay("drainMs", drainMs);
  const access = createAccessRules(options);
  const requests = trackWork();
  let state: "starting" | "serving" | "draining" | "closed" = "starting";
  // Whoever awaits the handler's `ready` learns of a failure. Here it only means that nothing is ever served.
  const started = Promise.resolve(handler.ready).then(
    () => (state = state === "starting" ? "serving" : state),
    () => (state = "closed"),
  );

  const answerReadiness = async (): Promise<Response> => {
    const isReady =
      state === "serving" &&
      (await runWithTimeout(
        READY_TIMEOUT_MS,
        async () => handler.isReady?.() ?? true,
      ));
    if (state !== "serving") return answerWithText(503, state);
    return isReady
      ? answerWithText(200, "ready")
      : answerWithText(503, "unready");
  };

  const serve = async (request: Request, extra?: Extra): Promise<Response> => {
    // A handler that drains knows which requests its running work still needs, and refuses the others.
    if (state !== "serving" && !(state === "draining" && handler.drain))
      return refuseClosing();
    const answer = answerSafely(request, async () =>
      handler.fetch(request, extra),
    );
    return drainMs > 0 ? track(requests, request, answer) : answer;
  };

  const findDocument = async (request: Request) => {
    for (const route of routes) {
      const response = await route(request);
      if (response) return response;
    }
    return undefined;
  };

  const fetch: Endpoint<Extra>["fetch"] = async (request, extra) => {
    const { pathname } = new URL(request.url);
    const isProbe = PROBES.includes(pathname);
    const foreign = access.refuseForeignHost(request);
    if (!isProbe) await started;
    if (routes.length > 0 && !foreign && state !== "starting") {
      const document = await findDocument(request);
      if (document) return document;
    }
    // A health probe uses the server's IP address as its `Host`, so that header is not checked for it.
    if (isProbe)
      return pathname === "/readyz"
        ? answerReadiness()
        : answerWithText(200, "alive");
    if (foreign) return foreign;
    return access.checkOrigin(request, async () =>
      pathname === path
        ? serve(request, extra)
        : answerWithText(404, "Not found"),
    );
  };

  // The application's own requests must not wait for the plugins, or be refused for their `Host` or `Origin`.
  const route: Endpoint<Extra>["route"] = async (request, extra) => {
    const { pathname } = new URL(request.url);
    if (pathname === path || PROBES.includes(pathname))
      return fetch(request, extra);
    return access.refuseForeignHost(request)
      ? undefined
      : findDocument(request);
  };

  const shutDown = (): Promise<void> => {
    const wasServing = state === "serving";
    state = "draining";
    const drain = async (signal: AbortSignal): Promise<void> => {
      if (!wasServing) return;
      await handler.drain?.(signal).catch(() => {});
      await requests.finished();
    };
    return drainAndClose(drainMs, drain, async () => {
      state = "closed";
      await handler.close?.();
    });
  };
  let closed: Promise<void> | undefined;
  return { fetch, route, close: () => (closed ??= shutDown()) };
}

/** The answer, or 500 if making it throws. */
export function answerSafely<Answer>(
  { signal }: Pick<Request, "signal">,
  answer: () => Promise<Answer>,
): Promise<Answer | Response> {
  return answer().catch((error: unknown) => {
    if (!signal.aborted) console.error(error);
    return createErrorResponse(500, createInternalError());
  });
}

/** Makes a closing server wait for a request. A streamed response is returned before the request has been served, so such a request ends when its stream does. */
async function track(
  requests: OpenWork,
  request: Request,
  answer: Promise<Response>,
): Promise<Response> {
  // A subscription, or the stream of a legacy session, ends only with the server.
  if (request.method === "GET" || request.headers.get("mcp-method") === LISTEN)
    return answer;
  const done = requests.add();
  const response = await answer;
  if (!response.body || !isStream(response)) {
    done();
    return response;
  }
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  response.body.pipeTo(writable).then(done, done);
  return new Response(readable, response);
}

function answerWithText(status: number, text: string): Response {
  const headers = { "cache-control": "no-store" };
  return new Response(text, { status, headers });
}
