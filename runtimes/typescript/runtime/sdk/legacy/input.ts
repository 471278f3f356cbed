import type {
  JSONRPCRequest,
  ServerContext,
} from "@modelcontextprotocol/server";
import { getFields, type Fields } from "../../extension.js";
import { takeInputRounds } from "../../sdk-patches/server/input-rounds.js";
import { INTERNAL_ERROR, rpcError } from "../../server/errors.js";
import { createLegacyError, STATELESS_ADVICE } from "../../server/legacy.js";
import { abortWith } from "../../waiting.js";
import { findLegacyConnection, type HostServer } from "../request.js";

type Serve = (ctx: ServerContext) => Promise<Fields>;

/**
 * A legacy client cannot answer `input_required`, so the server asks it and makes the retry itself.
 * Returns a function that serves a request in that way. Each round passes all the stages, as a client's own retry would.
 */
export function createInputRounds(
  host: HostServer,
): (
  request: JSONRPCRequest,
  ctx: ServerContext,
  serve: Serve,
) => Promise<Fields> {
  const fulfil = takeInputRounds(host.server);

  return async (request, ctx, serve) => {
    const connection = findLegacyConnection(host, ctx.http?.req);
    if (!connection) return serve(ctx);

    // Whatever waits for an answer, such as a suspended tool, learns from its signal that none will come.
    const abandoned = new AbortController();
    abortWith(abandoned, ctx.mcpReq.signal);
    ctx.mcpReq.signal = abandoned.signal;
    let latest: Fields | undefined;

    const round: Serve = async (current) => {
      const result = (latest = await serve(current));
      const asked = Object.keys(getFields(result, "inputRequests") ?? {});
      if (result["resultType"] !== "input_required") return result;
      if (!connection.stateless || asked.length === 0) return result;
      const text = `Cannot ask the client for ${JSON.stringify(asked[0])}. ${STATELESS_ADVICE}`;
      // The SDK fails a question that it cannot ask in the same two ways.
      if (request.method !== "tools/call") throw rpcError(INTERNAL_ERROR, text);
      return { content: [{ type: "text", text }], isError: true };
    };
    const retry = (_: JSONRPCRequest, next: ServerContext) => {
      const { id, inputResponses, requestState } = next.mcpReq;
      const retried = { inputResponses, requestState: requestState() };
      Object.assign(host.open.get(id)?.params ?? {}, retried);
      return round(next);
    };

    try {
      const first = await round(ctx);
      if (first["resultType"] !== "input_required") return first;
      if (!fulfil) throw createLegacyError("Asking for input", connection);
      return await fulfil(request.method, retry, request, ctx, first);
    } finally {
      if (latest?.["resultType"] === "input_required") abandoned.abort();
    }
  };
}
