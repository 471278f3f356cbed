import type {
  JSONRPCRequest,
  McpServer,
  ServerContext,
} from "@modelcontextprotocol/server";
import {
  CACHEABLE_METHODS,
  CORE_METHODS,
  findListKey,
  type CoreMethod,
} from "../core.js";
import { getFields, merge, getOwn, type Fields } from "../extension.js";
import { readCacheHints } from "../sdk-patches/server/cache-hints.js";
import { extendContexts } from "../sdk-patches/server/request-context.js";
import { challengeServedUri } from "../sdk-patches/server/resources.js";
import { catchToolErrors } from "../sdk-patches/server/tool-errors.js";
import { isWrapped } from "../server/around.js";
import { CONTEXTS } from "../server/context.js";
import {
  createInternalError,
  isRequestError,
  readErrorText,
  type RpcError,
} from "../server/errors.js";
import { toLegacyResult } from "../server/legacy.js";
import { placeExtensions, type Negotiation } from "../server/negotiation.js";
import { serveRequest } from "../server/stages.js";
import {
  assertCoreParams,
  prepareResult,
  unwrapResult,
} from "./core-results.js";
import {
  hideOwnState,
  completeList,
  listsResource,
  NEGOTIATION,
  readResource,
} from "./definitions.js";
import { wrapInitialize } from "./legacy/initialize.js";
import { createInputRounds } from "./legacy/input.js";
import { wrapResourceSubscriptions } from "./legacy/subscribe.js";
import {
  toArrival,
  deferNegotiation,
  createRequestReport,
  RETRY_FIELDS,
  restoreWireParams,
  type HostServer,
} from "./request.js";

/** Where the SDK's context holds a slot for an error with which a tool fails the whole request. */
const OUTCOME = Symbol("outcome");

type ToolOutcome = { error?: RpcError };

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
  extendContexts(server, (ctx) => deferNegotiation(host, ctx));
  if (owner) {
    catchToolErrors(owner, (error, ctx) => handleToolError(host, error, ctx));
    challengeServedUri(owner);
  }
  const inRounds = createInputRounds(host);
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
  const sent = restoreWireParams(host, request.params, ctx);
  // What the server's own code throws or returns is sent as the SDK would send it. What a plugin makes is checked.
  const serversErrors: unknown[] = [];
  const trusted: Fields[] = [];
  const arrival = toArrival(host, ctx, sent);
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
          ? replaceParams(call, params, sent)
          : call;
      const raw = await answer(host, changed, negotiation, serversErrors);
      const { result, needsCheck } = unwrapResult(host, raw, negotiation);
      if (mayDifferByCaller(method, result, negotiation))
        result["cacheScope"] = "private";
      if (!needsCheck) trusted.push(result);
      return result;
    },
    checkResult: (result, negotiation) =>
      prepareResult(
        host,
        method,
        result,
        negotiation,
        trusted.includes(result),
      ),
    isPublic: (error) => serversErrors.includes(error),
  });
}

/**
 * Whether a plugin may have changed a cacheable result. The server's `cacheHints` know nothing of that,
 * and a shared cache would give one caller's result to another, or to one whom a rule refuses.
 */
function mayDifferByCaller(
  method: CoreMethod,
  result: Fields,
  negotiation: Negotiation,
): boolean {
  if (negotiation.legacy || result["resultType"] !== "complete") return false;
  if (!CACHEABLE_METHODS.includes(method)) return false;
  const list = findListKey(method);
  return negotiation.plugins.some((plugin) => {
    if (getOwn(plugin.around, method)) return true;
    if (list && plugin.decorate?.[list]) return true;
    const varies = typeof plugin.settings === "function";
    if (method === "server/discover") return varies;
    // `settings` or `initEvent` may switch a plugin off for one request, and its tools with it.
    if (list === "tools")
      return !!plugin.tools && (varies || !!plugin.initEvent);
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
      ? toLegacyResult(read, true)
      : {
          ...readCacheHints(host.server, method),
          cacheScope: "private",
          ...read,
        };

  const outcome: ToolOutcome = {};
  const added = {
    [CONTEXTS]: negotiation.getContext,
    [NEGOTIATION]: negotiation,
    [OUTCOME]: outcome,
  };
  const shown =
    method === "tools/call"
      ? hideOwnState(ctx, request.params?.["name"], negotiation)
      : ctx;
  let result: Fields;
  try {
    result = await next(request, merge(shown, added));
  } catch (thrown) {
    const error = makeReadable(thrown, createRequestReport(host.mount, ctx));
    serversErrors.push(error);
    throw error;
  }
  if (outcome.error) throw outcome.error;
  return method === "server/discover"
    ? advertise(result, negotiation)
    : completeList(method, result, negotiation);
}

/** The call with the params that `around` passed on, taken apart again as the SDK has them. */
function replaceParams(call: CoreCall, params: Fields, sent: Fields): CoreCall {
  const { request, ctx } = call;
  const { envelope = {} } = ctx.mcpReq;
  const _meta = omit(getFields(params, "_meta") ?? {}, Object.keys(envelope));
  const mcpReq = merge(ctx.mcpReq, { _meta });
  if (params["inputResponses"] !== sent["inputResponses"])
    mcpReq.inputResponses = getFields(params, "inputResponses") ?? {};
  if (params["requestState"] !== sent["requestState"])
    mcpReq.requestState = () => params["requestState"] as never;
  return {
    ...call,
    request: {
      ...request,
      params: merge(omit(params, RETRY_FIELDS), { _meta }),
    },
    ctx: { ...ctx, mcpReq },
  };
}

function omit(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(
    Object.entries(fields).filter(([key]) => !keys.includes(key)),
  );
}

function advertise(result: Fields, { offer, plugins }: Negotiation): Fields {
  const { extensions } = offer;
  const capabilities = { ...getFields(result, "capabilities"), extensions };
  return {
    ...result,
    capabilities: placeExtensions(capabilities, plugins, false),
  };
}

/** What the SDK gets in place of a tool's exception. An error that must fail the whole request is also noted, so that `answer` can throw it. */
function handleToolError(
  host: HostServer,
  thrown: unknown,
  ctx: ServerContext & { [OUTCOME]?: ToolOutcome },
): unknown {
  const { [OUTCOME]: outcome = {} } = ctx;
  const report = createRequestReport(host.mount, ctx);
  if (isRequestError(thrown)) return (outcome.error = thrown);
  if (readErrorText(thrown) !== undefined) return makeReadable(thrown, report);
  report(thrown);
  return (outcome.error = createInternalError());
}

/** Gives what the server's own code threw. If reading it throws too, the SDK would never answer, so an internal error takes its place. */
function makeReadable(
  thrown: unknown,
  report: (thrown: unknown) => void,
): unknown {
  try {
    const { code, message, data } = thrown as Fields;
    JSON.stringify([code, message, data]);
    return thrown;
  } catch {
    report(thrown);
    return createInternalError();
  }
}
