import {
  createMcpHandler,
  InMemoryServerEventBus,
  readRequestBody,
  type CreateMcpHandlerOptions,
  type McpHttpHandler,
  type McpServerFactory,
} from "@modelcontextprotocol/server";
import { fieldsAt, isFields, own } from "../extension.js";
import { encodeName, NAME_HEADER } from "../name-header.js";
import { HEADER_MISMATCH } from "../server/errors.js";
import { mountPlugins, type MountOptions } from "../server/mount.js";
import { withPlugins } from "./attach.js";
import { changeOf } from "./core-changes.js";
import { createListening, LISTEN, renamed, RENAMED_LISTEN } from "./listen.js";

export type FetchHandlerOptions = CreateMcpHandlerOptions & MountOptions;

/** The SDK's handler. `ready` settles when every plugin is set up. */
export type FetchHandler = McpHttpHandler & { ready: Promise<void> };

/** Serves Streamable HTTP with plugins. It takes the place of the SDK's `createMcpHandler`. */
export function createFetchHandler(
  factory: McpServerFactory,
  given: FetchHandlerOptions,
): FetchHandler {
  const mount = mountPlugins(given);
  const { options } = mount;
  const bus = options.bus ?? new InMemoryServerEventBus(mount.report);
  const listening = createListening(mount, {
    maxSubscriptions: options.maxSubscriptions,
    watch: (listener) => bus.subscribe((event) => listener(changeOf(event))),
    deliver: (message, ctx) => ctx.mcpReq.notify(message),
  });
  const servers = withPlugins(factory, mount, {
    serveOn: (served) => listening?.serveOn(served),
  });
  const calls = createMcpHandler(servers, { ...options, bus });
  // Subscriptions and streams need SSE, even where the author asks for plain JSON.
  const streams = createMcpHandler(servers, {
    ...options,
    responseMode: "auto",
  });
  const methods = new Map(
    mount.plugins.flatMap((plugin) => Object.entries(plugin.methods ?? {})),
  );

  const fetch: McpHttpHandler["fetch"] = async (request, extra) => {
    // The SDK holds this header to the body, so most requests pass unread.
    const method = request.headers.get("mcp-method") ?? "";
    const entry = methods.get(method);
    const handler = entry?.streams ? streams : calls;
    if (!entry?.nameHeader && !(listening && method === LISTEN))
      return handler.fetch(request, extra);

    const body =
      extra?.parsedBody ?? (await peek(request, options.maxRequestBodySize));
    if (entry?.nameHeader) {
      return (
        nameMismatch(request, body, entry.nameHeader) ??
        handler.fetch(request, { ...extra, parsedBody: body })
      );
    }
    const parsedBody = renamed(body);
    if (parsedBody === body) return calls.fetch(request, extra);
    const headers = new Headers(request.headers);
    headers.set("mcp-method", RENAMED_LISTEN);
    const { url, signal } = request;
    return streams.fetch(
      new Request(url, { method: request.method, headers, signal }),
      { ...extra, parsedBody },
    );
  };

  return {
    ...calls,
    fetch,
    ready: mount.ready,
    async close() {
      await listening?.close();
      await Promise.all([calls.close(), streams.close()]);
      await mount.close();
    },
  };
}

/** The JSON in a request's body. One that is too large or broken is left for the SDK to refuse. */
async function peek(
  request: Request,
  maxBytes: number | undefined,
): Promise<unknown> {
  try {
    const body = await readRequestBody(request.clone(), maxBytes);
    return body.tooLarge ? undefined : JSON.parse(body.text);
  } catch {
    return undefined;
  }
}

/** A proxy routes by `Mcp-Name`, so a server must not act on a body that says something else. */
function nameMismatch(
  request: Request,
  body: unknown,
  param: string,
): Response | undefined {
  const header = request.headers.get(NAME_HEADER);
  const name = own(fieldsAt(body, "params"), param);
  if (header === null || !isFields(body) || name === undefined)
    return undefined;
  if (header === encodeName(name) || header === encodeName(name, true))
    return undefined;
  const error = {
    code: HEADER_MISMATCH,
    message: `The Mcp-Name header does not match params.${param}`,
  };
  return Response.json(
    { jsonrpc: "2.0", id: body["id"], error },
    { status: 400 },
  );
}
