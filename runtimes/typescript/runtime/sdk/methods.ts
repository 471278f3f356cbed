import type { ServerContext } from "@modelcontextprotocol/server";
import {
  UNCHECKED,
  encodeName,
  isHeaderValue,
  NAME_HEADER,
} from "../envelope.js";
import { getOwn, type Fields } from "../extension.js";
import { hide } from "../sdk-patches/server/result-kinds.js";
import {
  readDeliberateError,
  HEADER_MISMATCH,
  rpcError,
  type RpcError,
} from "../server/errors.js";
import { toLegacyResult, addEnvelope } from "../server/legacy.js";
import { createMethodOperation } from "../server/methods.js";
import { addRequestId, tieToRequest } from "../server/notifier.js";
import type { Plugin } from "../server/plugin.js";
import { serveRequest } from "../server/stages.js";
import {
  toArrival,
  findCapabilities,
  findLegacyConnection,
  createSender,
  restoreWireParams,
  type HostServer,
} from "./request.js";

/** Registers a plugin's own methods with the SDK. One that an earlier plugin defines too has its handler already. */
export function addMethods(host: HostServer, plugin: Plugin): void {
  const { server, mount } = host;
  for (const method of Object.keys(plugin.methods ?? {})) {
    const first = mount.plugins.find(({ methods }) => getOwn(methods, method));
    if (first !== plugin) continue;
    server.assertCanSetRequestHandler(method);
    server.setRequestHandler(method, { params: UNCHECKED }, (params, ctx) =>
      serveMethod(host, method, params, ctx),
    );
  }
}

async function serveMethod(
  host: HostServer,
  method: string,
  params: Fields,
  ctx: ServerContext,
): Promise<Fields> {
  const { id, signal } = ctx.mcpReq;
  const request = ctx.http?.req;
  const legacy = findLegacyConnection(host, request);
  signal.throwIfAborted();
  const sent = restoreWireParams(host, params, ctx);
  const modern = legacy
    ? addEnvelope(
        sent,
        legacy,
        findCapabilities(host, { request, _meta: {} }, method),
      )
    : sent;
  const traits = { cacheable: false, streams: false };
  const operation = createMethodOperation(method, ({ plugin, entry }) => {
    const mismatch = checkNameHeader(request, params, entry.nameHeader);
    if (mismatch) throw mismatch;
    traits.cacheable = plugin.cacheable?.includes(method) ?? false;
    traits.streams = entry.streams !== undefined;
    const send = entry.streams && createSender(host, ctx);
    return send && ((message) => send(tieToRequest(message, id)));
  });
  try {
    const served = await serveRequest(toArrival(host, ctx, modern), operation);
    const result = traits.streams ? addRequestId(served, id) : served;
    return legacy ? toLegacyResult(result, traits.cacheable) : hide(result);
  } catch (error) {
    const failure = readDeliberateError(error);
    if (failure && request && !legacy) host.hooks.failed?.(request, failure);
    throw error;
  }
}

/** A proxy routes by `Mcp-Name`, so a server must not act on a body that says something else. */
export function checkNameHeader(
  request: Request | undefined,
  params: Fields | undefined,
  param: string | undefined,
): RpcError | undefined {
  const header = request?.headers.get(NAME_HEADER) ?? undefined;
  if (param === undefined || header === undefined) return undefined;
  const name = getOwn(params, param);
  // Whatever else stands there is refused by the params' schema.
  if (!isHeaderValue(name)) return undefined;
  if (header === encodeName(name) || header === encodeName(name, true))
    return undefined;
  return rpcError(
    HEADER_MISMATCH,
    `The Mcp-Name header does not match params.${param}`,
  );
}
