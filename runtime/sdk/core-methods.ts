import type {
  CallToolResult,
  ServerContext,
} from "@modelcontextprotocol/server";
import { fieldsAt, own, type Fields } from "../extension.js";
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
      negotiateOn(served, hostRequest(served, ctx)),
    );
    const result =
      (method === "resources/read" &&
        (await guard(() => readResource(params?.["uri"], negotiation)))) ||
      (await next(request, withNegotiation(ctx, negotiation)));
    return guard(() => finished(served, method, result, negotiation));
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
  served: Served,
  method: string,
  result: Fields,
  negotiation: Negotiation,
): Promise<Fields> {
  const kind = result["resultType"] ?? "complete";
  if (!CORE_KINDS.includes(kind)) {
    return isServersOwn(served, kind, negotiation)
      ? result
      : hide(checkedResult(method, uncarry(result), negotiation));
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

/**
 * Whether a kind may belong to an extension of the author's own server, such as the SDK's Tasks.
 * The SDK does not say which kinds those have, so the request need only have declared one of them.
 */
function isServersOwn(
  { server }: Served,
  kind: unknown,
  { plugins, extensions }: Negotiation,
): boolean {
  const claimed = plugins.some(({ results = {} }) =>
    Object.values(results).some((kinds) => own(kinds, String(kind))),
  );
  return (
    !claimed &&
    Object.keys(server.getCapabilities().extensions ?? {}).some(
      (id) =>
        own(extensions, id) && !plugins.some((plugin) => plugin.id === id),
    )
  );
}

/** The SDK turns what a tool throws into a result that holds only the message. */
function isToolError(result: Fields, message: string): boolean {
  const { isError, content } = result as Partial<CallToolResult>;
  const first = content?.[0];
  return isError === true && first?.type === "text" && first.text === message;
}
