import type { McpServer, ServerContext } from "@modelcontextprotocol/server";
import { CAPABILITIES_KEY } from "../envelope.js";
import { fieldsAt, type Fields } from "../extension.js";
import type { HostRequest } from "../server/context.js";
import { publicError } from "../server/errors.js";
import type { Mount } from "../server/mount.js";
import { negotiate, type Negotiation } from "../server/negotiation.js";
import type { Message, Send } from "../server/plugin.js";

/** One of the SDK's servers, with the plugins that it serves. */
export type Served = {
  server: McpServer["server"];
  mount: Mount;
  /** Whether it speaks 2026-07-28 or later. Earlier revisions negotiate no extensions. */
  modern: boolean;
  /** As each open request sent them. The SDK passes on only those that look well formed. */
  inputResponses: Map<unknown, unknown>;
};

export function negotiateOn(
  { server, mount, modern }: Served,
  request: HostRequest,
): Negotiation {
  const offer = mount.offer();
  // The author's own server may advertise more.
  const extensions = {
    ...server.getCapabilities().extensions,
    ...offer.extensions,
  };
  const declared = modern && fieldsAt(request._meta, CAPABILITIES_KEY);
  return negotiate(mount, { ...offer, extensions }, request, declared || {});
}

export function hostRequest({ mcpReq, http }: ServerContext): HostRequest {
  const progressToken = mcpReq._meta?.progressToken;
  return {
    caller: http?.authInfo,
    _meta: { ...mcpReq._meta, ...mcpReq.envelope },
    signal: mcpReq.signal,
    request: http?.req,
    async progress(progress) {
      if (progressToken === undefined || mcpReq.signal.aborted) return;
      const params = { ...progress, progressToken };
      await mcpReq.notify({ method: "notifications/progress", params });
    },
  };
}

/** Params as the client sent them. The SDK takes the envelope and a retry's fields out. */
export function wireParams(
  params: Fields,
  { mcpReq }: ServerContext,
  { inputResponses }: Served,
): Fields {
  const wire: Fields = {
    ...params,
    _meta: { ...mcpReq._meta, ...mcpReq.envelope },
  };
  const requestState = mcpReq.requestState();
  if (requestState !== undefined) wire["requestState"] = requestState;
  if (inputResponses.has(mcpReq.id))
    wire["inputResponses"] = inputResponses.get(mcpReq.id);
  return wire;
}

/** Makes a sender that is safe to call without waiting, and after the client has gone. */
export function senderUntil(
  signal: AbortSignal,
  mount: Mount,
  deliver: (message: Message) => Promise<void>,
): Send {
  return async (message) => {
    if (!signal.aborted) await deliver(message).catch(mount.report);
  };
}

/** Runs a plugin's code. Only an error that was thrown on purpose reaches the client. */
export async function guarded<T>(
  mount: Mount,
  signal: AbortSignal,
  work: () => T | Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // A handler that stops because it was cancelled is not at fault, and nobody gets its answer.
    throw signal.aborted ? error : publicError(error, mount.report);
  }
}
