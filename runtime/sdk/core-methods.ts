import type {
  CallToolResult,
  ServerContext,
} from "@modelcontextprotocol/server";
import { fieldsAt, type Fields } from "../extension.js";
import { CONTEXTS } from "../server/context.js";
import { checkedResult } from "../server/methods.js";

import type { Negotiation } from "../server/negotiation.js";
import { CORE_KINDS, CORE_METHODS } from "../server/rejections.js";
import { listed, NEGOTIATION, readResource } from "./definitions.js";
import { guarded, hostRequest, negotiateOn, type Served } from "./request.js";
import { hide, uncarry } from "./result-kinds.js";

/** Negotiates before each core method, and gives the plugins their say in its result. */
export function wrapCoreMethods(served: Served): void {
  const { server, mount } = served;
  const middleware: Parameters<typeof server.use>[1] = async (
    request,
    ctx,
    next,
  ) => {
    const { method, params } = request;
    const guard = <T>(work: () => T | Promise<T>) =>
      guarded(mount, ctx.mcpReq.signal, work);
    const negotiation = await guard(() =>
      negotiateOn(served, hostRequest(ctx)),
    );
    const result =
      (method === "resources/read" &&
        (await guard(() => readResource(params?.["uri"], negotiation)))) ||
      (await next(request, withNegotiation(ctx, negotiation)));
    return guard(() => finished(method, result, negotiation));
  };
  for (const method of CORE_METHODS) server.use(method, middleware);
  // The legacy handshake negotiates no extensions, so it shows none of the author's own either.
  server.use("initialize", async (request, ctx, next) => {
    const result = await next(request, ctx);
    return {
      ...result,
      capabilities: {
        ...fieldsAt(result, "capabilities"),
        extensions: undefined,
      },
    };
  });
}

function withNegotiation(
  ctx: ServerContext,
  negotiation: Negotiation,
): ServerContext {
  const added = {
    [CONTEXTS]: negotiation.contextOf,
    [NEGOTIATION]: negotiation,
  };
  return { ...ctx, ...added };
}

async function finished(
  method: string,
  result: Fields,
  negotiation: Negotiation,
): Promise<Fields> {
  if (!CORE_KINDS.includes(result["resultType"] ?? "complete")) {
    return hide(checkedResult(method, uncarry(result), negotiation));
  }
  const { refusal, offer } = negotiation;
  if (refusal && isToolError(result, refusal.message)) throw refusal;
  if (method !== "server/discover") return listed(method, result, negotiation);
  const { extensions } = offer;
  if (Object.keys(extensions).length === 0) return result;
  return {
    ...result,
    capabilities: { ...fieldsAt(result, "capabilities"), extensions },
  };
}

/** The SDK turns what a tool throws into a result that holds only the message. */
function isToolError(result: Fields, message: string): boolean {
  const { isError, content } = result as Partial<CallToolResult>;
  const first = content?.[0];
  return isError === true && first?.type === "text" && first.text === message;
}
