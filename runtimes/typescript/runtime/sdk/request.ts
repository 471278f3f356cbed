import type {
  JSONRPCMessage,
  McpServer,
  ServerContext,
} from "@modelcontextprotocol/server";
import { CAPABILITIES_KEY, LISTEN, REVISION } from "../envelope.js";
import {
  getFields,
  merge,
  getOwn,
  pickFields,
  type Fields,
} from "../extension.js";
import { findCapability } from "../settings.js";
import { waitUntilRead } from "../sdk-patches/server/backpressure.js";
import { RENAMED_LISTEN } from "../sdk-patches/server/listen.js";
import { captureContext } from "../server/async-context.js";
import type { Backlog, BacklogOptions, Backlogs } from "../server/backlog.js";
import type { Lease, Shortage } from "../server/budget.js";
import {
  toBudgetKey,
  CONTEXTS,
  type Caller,
  type HostRequest,
} from "../server/context.js";
import {
  markAsRequestError,
  toPublicError,
  type RpcError,
} from "../server/errors.js";
import type { LegacyConnection } from "../server/legacy.js";
import type { OpenWork } from "../server/lifecycle.js";
import type { MountedPlugins } from "../server/mount.js";
import { negotiate, type Negotiation } from "../server/negotiation.js";
import type { Plugin, Send } from "../server/plugin.js";
import { describeCaller } from "../server/report.js";
import type { Arrival } from "../server/stages.js";

/** What HTTP and stdio each add to a server. */
export type TransportHooks = {
  addListenHandler?(host: HostServer): void;
  /** What a draining server waits for. */
  work?: OpenWork;
  /** The part of its caller's budget that an HTTP request holds. */
  findLease?(request: Request): Lease | undefined;
  /** Counts a message against the budget of the HTTP request that will carry it, if there is room. */
  reserve?(request: Request, length: number): Shortage | undefined;
  /** Sees each message that the server sends. */
  observe?(message: JSONRPCMessage): void;
  /** Is told why an HTTP request for a plugin's method failed, since some errors have a status of their own. */
  failed?(request: Request, error: RpcError): void;
};

/** A request that has been neither answered nor cancelled. */
export type OpenRequest = {
  method: string;
  /** As they were sent. */
  params: Fields;
  http: Request | undefined;
  /** Resolves when the request before it in its batch has ended. */
  turn: Promise<void> | undefined;
  /** Answers it with an error, and aborts its handler. */
  interrupt: (error: RpcError) => void;
  release(): void;
  /** Its notifications that the client has yet to read. */
  backlog?: Backlog;
  /** A better message for the error with which the SDK will refuse it. */
  explanation: string | undefined;
  /** The error with which the stages have failed it. */
  failure?: RpcError;
};

/** Where a server holds its `HostServer`. Its plugins share one, however they were added. Separately generated outputs share the key. */
export const HOST = Symbol.for("mcp-extgen.host");

/** One of the SDK's servers, with the plugins that it serves. */
export type HostServer = {
  server: McpServer["server"];
  /** It is replaced when more plugins join, so read it for each request. */
  mount: MountedPlugins;
  hooks: TransportHooks;
  backlogs: Backlogs;
  /** By their ids. */
  open: Map<unknown, OpenRequest>;
  /** A legacy client's subscriptions to resources, by their normal URIs. */
  subscribed: Map<
    string,
    AbortController & { uri: string; caller: Caller | undefined }
  >;
  /** Undefined for the SDK's low-level server, which has no list of resources. */
  indexResources: (() => (normal: string) => string | undefined) | undefined;
};

/** The fields of a call after `input_required`, which the SDK takes out of params. */
export const RETRY_FIELDS = ["inputResponses", "requestState"];

/** The revision that the specification assumes for an HTTP request that names none. */
const UNNAMED_REVISION = "2025-03-26";

/** Holds the function that negotiates a request. Separately generated outputs share the key. */
const NEGOTIATE = Symbol.for("mcp-extgen.negotiate");

type Negotiable = ServerContext & {
  [NEGOTIATE]?: (ctx: ServerContext) => Negotiation;
};

/** The connection that a message came on, unless the server speaks 2026-07-28 or later. */
export function findLegacyConnection(
  { server }: HostServer,
  request?: Request,
): LegacyConnection | undefined {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- a notification has no request context, and a legacy client can forge an envelope.
  const negotiated = server.getNegotiatedProtocolVersion();
  if (negotiated !== undefined && negotiated >= REVISION) return undefined;
  const named = negotiated ?? request?.headers.get("mcp-protocol-version");
  return {
    revision: named ?? UNNAMED_REVISION,
    stateless: !!request && server.transport?.sessionId === undefined,
  };
}

/** The extensions that the author's server advertises apart from plugins. */
export function listOwnExtensions(
  { server, mount }: HostServer,
  advertised: Fields = server.getCapabilities().extensions ?? {},
): Record<string, Fields> {
  return Object.fromEntries(
    Object.entries(advertised as Record<string, Fields>).filter(
      ([id]) => !mount.plugins.some((plugin) => plugin.id === id),
    ),
  );
}

/** Negotiates one message, which is for `method`. */
export function negotiateMessage(
  host: HostServer,
  request: HostRequest,
  method: string,
): Negotiation {
  const legacy = findLegacyConnection(host, request.request);
  return negotiate(
    host.mount,
    (createContext) => {
      const { extensions, enabled } = host.mount.offer(createContext);
      return {
        extensions: merge(listOwnExtensions(host), extensions),
        enabled,
      };
    },
    request,
    findCapabilities(host, request, method),
    legacy,
  );
}

/**
 * What the client declares: on the request, or else in `initialize`. A stateless legacy request has
 * neither, and a modern notification need have none. There, using an extension counts as declaring it.
 */
export function findCapabilities(
  host: HostServer,
  { request, _meta }: Pick<HostRequest, "request" | "_meta">,
  method: string,
): Fields {
  const legacy = findLegacyConnection(host, request);
  if (legacy && (!legacy.stateless || method === "initialize"))
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- a legacy connection declares nothing on its requests.
    return host.server.getClientCapabilities() ?? {};
  const { plugins } = host.mount;
  const sent = (!legacy && getFields(_meta, CAPABILITIES_KEY)) || {};
  const used = plugins.filter(
    ({ methods, notifications }) =>
      getOwn(notifications, method) ?? (legacy && getOwn(methods, method)),
  );
  if (used.length === 0) return sent;
  const capabilities = { ...sent };
  for (const plugin of used) {
    const { id, revision } = plugin;
    const name = findCapability(plugin, !!legacy);
    if (!name) continue;
    // A notification that declares one of the extensions that define it has made its choice.
    if (getOwn(getFields(sent, name), id)) return sent;
    const settings = revision === undefined ? {} : { revision };
    capabilities[name] = { ...getFields(capabilities, name), [id]: settings };
  }
  return capabilities;
}

/** The plugin that defines a method or a notification, unless none or several do. */
function findServingPlugin(
  plugins: readonly Plugin[],
  method: string,
): Plugin | undefined {
  const [plugin, other] = plugins.filter(
    ({ methods, notifications }) =>
      getOwn(methods, method) ?? getOwn(notifications, method),
  );
  return other ? undefined : plugin;
}

function negotiateRequest(host: HostServer, ctx: ServerContext): Negotiation {
  return negotiateMessage(host, toHostRequest(host, ctx), ctx.mcpReq.method);
}

/** The fields to add to the SDK's context, so that any middleware can reach a plugin's context. The request is negotiated at first need, so `initEvent` runs once. */
export function deferNegotiation(
  host: HostServer,
  first: ServerContext,
): object {
  let negotiation: Negotiation | undefined;
  const negotiateOnce = (ctx: ServerContext): Negotiation => {
    // Middleware may pass on a context with another caller, or other `_meta`.
    if (ctx.http !== first.http || ctx.mcpReq !== first.mcpReq)
      return negotiateRequest(host, ctx);
    return (negotiation ??= negotiateRequest(host, ctx));
  };
  const getContext: Negotiation["getContext"] = (id) => {
    try {
      return negotiateOnce(first).getContext(id);
    } catch (thrown) {
      throw markAsRequestError(
        toPublicError(thrown, createRequestReport(host.mount, first)),
      );
    }
  };
  return { [NEGOTIATE]: negotiateOnce, [CONTEXTS]: getContext };
}

/** A request of the SDK's, ready for the stages. A subscription gives its plugins a `signal` of its own, since it may outlast the request. */
export function toArrival(
  host: HostServer,
  ctx: Negotiable,
  params: Fields,
  subscription?: { signal: AbortSignal },
): Arrival {
  const { id, method, signal } = ctx.mcpReq;
  return {
    plugins: host.mount.plugins,
    findRegisteredUri: host.indexResources?.(),
    params,
    signal,
    turn: host.open.get(id)?.turn,
    negotiate: () =>
      subscription
        ? negotiateMessage(
            host,
            merge(toHostRequest(host, ctx), subscription),
            method,
          )
        : (ctx[NEGOTIATE]?.(ctx) ?? negotiateRequest(host, ctx)),
    report: createRequestReport(host.mount, ctx),
    flush: () => host.open.get(id)?.backlog?.flush(),
    failed(error) {
      const request = host.open.get(id);
      if (request) request.failure = error;
    },
  };
}

function toHostRequest(host: HostServer, ctx: ServerContext): HostRequest {
  const { mcpReq, http } = ctx;
  const progressToken = mcpReq._meta?.progressToken;
  const send = progressToken !== undefined && createSender(host, ctx);
  return {
    caller: http?.authInfo,
    _meta: merge(mcpReq._meta, mcpReq.envelope),
    inputResponses: getFields(
      host.open.get(mcpReq.id)?.params,
      "inputResponses",
    ),
    signal: mcpReq.signal,
    request: http?.req,
    async progress(progress) {
      if (!send) return;
      const params = { ...progress, progressToken };
      await send({ method: "notifications/progress", params });
    },
  };
}

/** A request's params, with what the SDK took out of them put back. */
export function restoreWireParams(
  { open }: HostServer,
  params: Fields | undefined,
  { mcpReq }: ServerContext,
): Fields {
  const retry = pickFields(open.get(mcpReq.id)?.params, RETRY_FIELDS);
  const _meta = merge(mcpReq._meta, mcpReq.envelope);
  return merge(params, { ...retry, _meta });
}

/** Sends on a request while it is open. It is safe to call without waiting, and after the answer. */
export function createSender(host: HostServer, ctx: ServerContext): Send {
  const { id } = ctx.mcpReq;
  const request = host.open.get(id);
  const deliver = createDelivery(host, ctx);
  return async (message) => {
    if (!request || host.open.get(id) !== request) return;
    request.backlog ??= host.backlogs.open({
      ...describeStream(host, ctx.http?.authInfo, ctx.http?.req),
      deliver,
      overflowed: (error) => request.interrupt(error),
    });
    await request.backlog.send(message);
  };
}

/** The options that tie a backlog to its caller's budget, and to the HTTP request whose lease counts the transport's copies. */
export function describeStream(
  { hooks }: Pick<HostServer, "hooks">,
  caller: Caller | undefined,
  request: Request | undefined,
): Pick<BacklogOptions, "caller" | "reserve"> {
  return {
    caller: toBudgetKey(caller),
    reserve: (length) => !(request && hooks.reserve?.(request, length)),
  };
}

/** Gives a request's notification to the transport, and resolves when the client has read it. */
export function createDelivery(
  { server, mount, open }: HostServer,
  { mcpReq }: ServerContext,
): Send {
  const request = open.get(mcpReq.id);
  const { transport } = server;
  // The SDK stamps the current trace on each notification, so another caller's must not be current.
  const asCaller = captureContext();
  return (message) =>
    asCaller(async () => {
      if (mcpReq.signal.aborted || open.get(mcpReq.id) !== request) return;
      await mcpReq.notify(message).catch(mount.report);
      await waitUntilRead(transport, mcpReq.id);
    });
}

/** Reports the errors of one message, with its method, its caller and the extension that serves it. */
export function createMessageReport(
  { plugins, report }: MountedPlugins,
  method: string,
  caller: Caller | undefined,
): MountedPlugins["report"] {
  return (thrown, context) =>
    report(thrown, {
      method: method === RENAMED_LISTEN ? LISTEN : method,
      extension: findServingPlugin(plugins, method)?.id,
      caller: describeCaller(caller),
      ...context,
    });
}

export function createRequestReport(mount: MountedPlugins, ctx: ServerContext) {
  return createMessageReport(mount, ctx.mcpReq.method, ctx.http?.authInfo);
}
