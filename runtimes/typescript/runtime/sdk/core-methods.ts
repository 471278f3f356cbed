import type {
  JSONRPCRequest,
  McpServer,
  ServerContext,
} from "@modelcontextprotocol/server";
import {
  CACHEABLE_METHODS,
  CORE_METHODS,
  listOf,
  type CoreMethod,
} from "../core.js";
import { fieldsAt, merged, own, type Fields } from "../extension.js";
import { cacheHintsOf } from "../sdk-patches/server/cache-hints.js";
import { extendContexts } from "../sdk-patches/server/request-context.js";
import { challengeServedUri } from "../sdk-patches/server/resources.js";
import { catchToolErrors } from "../sdk-patches/server/tool-errors.js";
import { isWrapped } from "../server/around.js";
import { CONTEXTS } from "../server/context.js";
import {
  internalError,
  isRefusal,
  readableText,
  type RpcError,
} from "../server/errors.js";
import { legacyResult } from "../server/legacy.js";
import type { Negotiation } from "../server/negotiation.js";
import { serveRequest } from "../server/stages.js";
import { assertCoreParams, outgoing, unwrapped } from "./core-results.js";
import {
  hideOwnState,
  listed,
  listsResource,
  NEGOTIATION,
  readResource,
} from "./definitions.js";
import { wrapInitialize } from "./legacy/initialize.js";
import { inputRoundsOn } from "./legacy/input.js";
import { wrapResourceSubscriptions } from "./legacy/subscribe.js";
import {
  arrivalOf,
  lazyNegotiation,
  reportOn,
  RETRY_FIELDS,
  wireParams,
  type HostServer,
} from "./request.js";

/** Where the SDK's context holds a slot for the refusal that a tool throws. */
const OUTCOME = Symbol("outcome");

type Outcome = { refusal?: RpcError };

/** A core request, and the rest of the SDK's way of serving it. */
type CoreCall = {
  method: CoreMethod;
  request: JSONRPCRequest;
  ctx: ServerContext;
  next: (request: JSONRPCRequest, ctx: ServerContext) => Promise<Fields>;
};

/** Passes each core method through the stages. */
export function wrapCoreMethods(
  host: HostServer,
  owner: McpServer | undefined,
): void {
  const { server } = host;
  extendContexts(server, (ctx) => lazyNegotiation(host, ctx));
  if (owner) {
    catchToolErrors(owner, (error, ctx) => toolError(host, error, ctx));
    challengeServedUri(owner);
  }
  const inRounds = inputRoundsOn(host);
  for (const method of CORE_METHODS) {
    server.use(method, (request, first, next) =>
      inRounds(request, first, (ctx) =>
        serveCore(host, { method, request, ctx, next }),
      ),
    );
  }
  wrapInitialize(host);
  wrapResourceSubscriptions(host);
}

function serveCore(host: HostServer, call: CoreCall): Promise<Fields> {
  const { method, request, ctx } = call;
  const sent = wireParams(host, request.params, ctx);
  // What the server's own code throws or returns is sent as the SDK would send it. What a plugin makes is checked.
  const serversErrors: unknown[] = [];
  const trusted: Fields[] = [];
  const arrival = arrivalOf(host, ctx, sent);
  arrival.isListed = (uri) => listsResource(uri, arrival.negotiate());
  return serveRequest(arrival, {
    method,
    checkParams(_params, negotiation) {
      if (isWrapped(method, negotiation)) assertCoreParams(method, request);
    },
    async handle(params, negotiation) {
      const wrapped = isWrapped(method, negotiation);
      const changed =
        wrapped || params["uri"] !== sent["uri"]
          ? withParams(call, params, sent)
          : call;
      const raw = await answer(host, changed, negotiation, serversErrors);
      const { result, needsCheck } = unwrapped(host, raw, negotiation);
      if (mayDifferByCaller(method, result, negotiation))
        result["cacheScope"] = "private";
      if (!needsCheck) trusted.push(result);
      return result;
    },
    checkResult: (result, negotiation) =>
      outgoing(host, method, result, negotiation, trusted.includes(result)),
    isPublic: (error) => serversErrors.includes(error),
  });
}

/**
 * Whether a plugin has had a say in a cacheable result. The server's `cacheHints` know nothing of that,
 * and a shared cache would give one caller's result to another, or to one whom a rule refuses.
 */
function mayDifferByCaller(
  method: CoreMethod,
  result: Fields,
  negotiation: Negotiation,
): boolean {
  if (negotiation.legacy || result["resultType"] !== "complete") return false;
  if (!CACHEABLE_METHODS.includes(method)) return false;
  const list = listOf(method);
  return negotiation.plugins.some((plugin) => {
    if (own(plugin.around, method)) return true;
    if (list && plugin.decorate?.[list]) return true;
    // `initEvent` may switch a plugin off for one request, and its tools with it.
    if (list === "tools") return !!plugin.tools && !!plugin.initEvent;
    return list === "resources" && !!plugin.resources?.list;
  });
}

/** The answer of a plugin's resources, or else the server's own with the plugins' additions. */
async function answer(
  host: HostServer,
  { method, request, ctx, next }: CoreCall,
  negotiation: Negotiation,
  serversErrors: unknown[],
): Promise<Fields> {
  const read =
    method === "resources/read" &&
    (await readResource(request.params?.["uri"], negotiation));
  if (read)
    return negotiation.legacy
      ? legacyResult(read, true)
      : {
          ...cacheHintsOf(host.server, method),
          cacheScope: "private",
          ...read,
        };

  const outcome: Outcome = {};
  const added = {
    [CONTEXTS]: negotiation.contextOf,
    [NEGOTIATION]: negotiation,
    [OUTCOME]: outcome,
  };
  const shown =
    method === "tools/call"
      ? hideOwnState(ctx, request.params?.["name"], negotiation)
      : ctx;
  let result: Fields;
  try {
    result = await next(request, merged(shown, added));
  } catch (thrown) {
    const error = readable(thrown, reportOn(host.mount, ctx));
    serversErrors.push(error);
    throw error;
  }
  if (outcome.refusal) throw outcome.refusal;
  return method === "server/discover"
    ? advertising(result, negotiation.offer.extensions)
    : listed(method, result, negotiation);
}

/** The call with the params that `around` passed on, taken apart again as the SDK has them. */
function withParams(call: CoreCall, params: Fields, sent: Fields): CoreCall {
  const { request, ctx } = call;
  const { envelope = {} } = ctx.mcpReq;
  const _meta = without(fieldsAt(params, "_meta") ?? {}, Object.keys(envelope));
  const mcpReq = merged(ctx.mcpReq, { _meta });
  if (params["inputResponses"] !== sent["inputResponses"])
    mcpReq.inputResponses = fieldsAt(params, "inputResponses") ?? {};
  if (params["requestState"] !== sent["requestState"])
    mcpReq.requestState = () => params["requestState"] as never;
  return {
    ...call,
    request: {
      ...request,
      params: merged(without(params, RETRY_FIELDS), { _meta }),
    },
    ctx: { ...ctx, mcpReq },
  };
}

function without(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(
    Object.entries(fields).filter(([key]) => !keys.includes(key)),
  );
}

function advertising(result: Fields, all: Record<string, Fields>): Fields {
  const extensions = Object.keys(all).length > 0 ? all : undefined;
  return {
    ...result,
    capabilities: { ...fieldsAt(result, "capabilities"), extensions },
  };
}

/** What the SDK gets in place of a tool's exception. A refusal is also noted, to fail the request with. */
function toolError(
  host: HostServer,
  thrown: unknown,
  ctx: ServerContext & { [OUTCOME]?: Outcome },
): unknown {
  const { [OUTCOME]: outcome = {} } = ctx;
  const report = reportOn(host.mount, ctx);
  if (isRefusal(thrown)) return (outcome.refusal = thrown);
  if (readableText(thrown) !== undefined) return readable(thrown, report);
  report(thrown);
  return (outcome.refusal = internalError());
}

/** What the server's own code threw, unless the SDK would fail to read it and never answer. */
function readable(thrown: unknown, report: (thrown: unknown) => void): unknown {
  try {
    const { code, message, data } = thrown as Fields;
    JSON.stringify([code, message, data]);
    return thrown;
  } catch {
    report(thrown);
    return internalError();
  }
}
