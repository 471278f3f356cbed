import type {
  JSONRPCRequest,
  MessageExtraInfo,
  Transport,
} from "@modelcontextprotocol/server";
import { CANCELLED, LISTEN } from "../envelope.js";
import { getFields, getOwn, type Fields } from "../extension.js";
import { findLegacyCapability } from "../settings.js";
import { restoreCode } from "../sdk-patches/server/error-codes.js";
import { RENAMED_LISTEN } from "../sdk-patches/server/listen.js";
import { observeConnections } from "../sdk-patches/server/transport.js";
import { captureContext } from "../server/async-context.js";
import type { HostRequest } from "../server/context.js";
import { toWireError, type RpcError } from "../server/errors.js";
import { describeNeededRevision } from "../server/legacy.js";
import { createNotificationOperation } from "../server/methods.js";
import { assertRequirements } from "../server/mount-checks.js";
import { declaresOtherRevision } from "../server/negotiation.js";
import type { Send } from "../server/plugin.js";
import { serveRequest } from "../server/stages.js";
import { createUnsentAnswerError } from "./answers.js";
import {
  findLegacyConnection,
  negotiateMessage,
  createMessageReport,
  type HostServer,
} from "./request.js";

const INITIALIZED = "notifications/initialized";

/** A session's transport says when its client listens. On any other, the client does from `initialize` on. */
type Listenable = Transport & {
  onlisten?: ((extra: MessageExtraInfo) => () => void)[];
};

/** Keeps track of a server's open requests, and serves the notifications that belong to none. */
export function watchConnections(host: HostServer): void {
  const { server, open } = host;
  const report = (error: unknown) => host.mount.report(error);
  const end = (id: unknown): void => {
    const request = open.get(id);
    open.delete(id);
    request?.release();
    request?.backlog?.close();
  };

  observeConnections(server, report, async (transport: Listenable) => {
    // Only now are all the plugins known that came as SDK extensions.
    assertRequirements(host.mount.plugins, server.getCapabilities().extensions);
    await host.mount.ready();
    const { onlisten } = transport;
    onlisten?.push((extra) => connectPlugins(host, extra));
    let disconnect: (() => void) | undefined;
    let latest: LatestRequest | undefined;

    return {
      sent(message, length) {
        host.hooks.observe?.(message);
        if ("method" in message) return message;
        const { jsonrpc, id } = message;
        const request = open.get(id);
        const shortage =
          request?.http && host.hooks.reserve?.(request.http, length);
        end(id);
        if (shortage)
          return {
            jsonrpc,
            id,
            error: toWireError(createUnsentAnswerError(shortage)),
          };
        if (!request || !("error" in message)) return message;
        const { method, failure, explanation } = request;
        // For an unknown resource, 2026-07-28 demands the code that the SDK has put in.
        const error =
          method === "resources/read"
            ? message.error
            : restoreCode(message.error, failure);
        return {
          ...message,
          error: { ...error, message: explanation ?? error.message },
        };
      },
      received(message, extra) {
        if (!("method" in message)) return;
        const { method, params = {} } = message;
        if ("id" in message)
          latest = begin(host, transport, message, extra, latest);
        // A cancelled request gets no response.
        else if (method === CANCELLED) end(params["requestId"]);
        else if (method !== INITIALIZED) receive(host, method, params, extra);
        else if (!onlisten) disconnect ??= connectPlugins(host, extra);
      },
      closed() {
        disconnect?.();
        for (const id of open.keys()) end(id);
        for (const subscription of host.subscribed.values())
          subscription.abort();
      },
    };
  });
}

/** The request that came last, which may be of the same batch as the next. */
type LatestRequest = { http: Request | undefined; ended: Promise<void> };

/** Records a request until it is answered or cancelled. */
function begin(
  host: HostServer,
  transport: Transport,
  { jsonrpc, id, method, params }: JSONRPCRequest,
  extra: MessageExtraInfo | undefined,
  before: LatestRequest | undefined,
): LatestRequest {
  const http = extra?.request;
  const interrupt = (error: RpcError): void => {
    if (!host.open.has(id)) return;
    transport
      .send({ jsonrpc, id, error: toWireError(error) })
      .catch(host.mount.report);
    // This aborts the handler's signal, and keeps the SDK from answering too.
    const cancel = { requestId: id, reason: error.message };
    transport.onmessage?.({ jsonrpc, method: CANCELLED, params: cancel });
  };
  // A subscription ends only with the server, which must therefore not wait for it.
  const release = hold(host, extra, method !== RENAMED_LISTEN, interrupt);
  // A client that uses an id twice still has two calls running.
  const earlier = host.open.get(id);
  const turn = http && before?.http === http ? before.ended : undefined;
  const legacy = method === LISTEN && findLegacyConnection(host, http);
  const ended = new Promise<void>((end) =>
    host.open.set(id, {
      method,
      params: { ...params },
      http,
      turn,
      interrupt,
      release() {
        earlier?.release();
        release();
        end(turn);
      },
      // The SDK refuses this before any handler, and does not say why.
      explanation: legacy ? describeNeededRevision(LISTEN, legacy) : undefined,
    }),
  );
  return { http, ended };
}

/** Keeps a message in its caller's budget, and makes a draining server wait for it. Returns a function for when it has been served. */
function hold(
  { hooks }: HostServer,
  extra: MessageExtraInfo | undefined,
  isAwaited: boolean,
  interrupt?: (error: RpcError) => void,
): () => void {
  const lease = extra?.request && hooks.findLease?.(extra.request);
  lease?.retain();
  const done = isAwaited ? hooks.work?.add(interrupt) : undefined;
  return () => {
    lease?.release();
    done?.();
  };
}

/** Gives a legacy connection that lasts to each plugin with notifications to send on it. Returns a function that disconnects them. */
function connectPlugins(
  host: HostServer,
  extra: MessageExtraInfo | undefined,
): () => void {
  const { server, mount } = host;
  const stops: (() => void)[] = [];
  const disconnect = () => stops.forEach((stop) => stop());
  const lasts = findLegacyConnection(host, extra?.request)?.stateless === false;
  if (!lasts || !mount.plugins.some((plugin) => plugin.connected))
    return disconnect;
  const asClient = captureContext();
  const send: Send = (message) =>
    asClient(() => server.notification(message)).catch(mount.report);
  try {
    const request = describeNotification({}, extra);
    const negotiation = negotiateMessage(host, request, INITIALIZED);
    for (const [plugin, context] of negotiation.active) {
      if (declaresOtherRevision(plugin.id, negotiation)) continue;
      // SEP-2133 has both sides declare an extension. `experimental` has no such rule.
      const capability = findLegacyCapability(plugin);
      const hears =
        context.negotiated ||
        capability === "experimental" ||
        (capability && plugin.clientMustDeclare === false);
      if (hears && plugin.connected) stops.push(plugin.connected(send));
    }
  } catch (error) {
    mount.report(error);
  }
  return disconnect;
}

/** Hands a client's notification to its plugin. It has no answer, so one that is refused is reported. */
function receive(
  host: HostServer,
  method: string,
  params: Fields,
  extra: MessageExtraInfo | undefined,
): void {
  const { plugins } = host.mount;
  if (!plugins.some(({ notifications }) => getOwn(notifications, method)))
    return;
  const request = describeNotification(params, extra);
  const report = createMessageReport(host.mount, method, request.caller);
  // This negotiates at once, because over HTTP the SDK closes a notification's server straight away, and forgets the connection's revision.
  let negotiation;
  try {
    negotiation = negotiateMessage(host, request, method);
  } catch (error) {
    return report(error);
  }
  const { signal } = request;
  serveRequest(
    { plugins, params, signal, report, negotiate: () => negotiation },
    createNotificationOperation(method),
  )
    .catch(report)
    .finally(hold(host, extra, true));
}

function describeNotification(
  params: Fields,
  extra: MessageExtraInfo | undefined,
): HostRequest {
  return {
    caller: extra?.authInfo,
    _meta: getFields(params, "_meta") ?? {},
    signal: new AbortController().signal,
    request: extra?.request,
    progress: async () => {},
  };
}
