import {
  createMcpHandler,
  InMemoryServerEventBus,
  readRequestBody,
  type CreateMcpHandlerOptions,
  type McpHttpHandler,
  type McpServerFactory,
} from "@modelcontextprotocol/server";
import { LISTEN } from "../envelope.js";
import { fieldsAt, isFields, own } from "../extension.js";
import { encodeName, NAME_HEADER } from "../name-header.js";
import { HEADER_MISMATCH } from "../server/errors.js";
import { mountPlugins, type MountOptions } from "../server/mount.js";
import { withPlugins } from "./attach.js";
import { changeOf } from "./core-changes.js";
import { createListening, renamed, RENAMED_LISTEN } from "./listen.js";
import { senderOn } from "./request.js";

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
    senderOn,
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
    // The SDK holds this header to the body, so a request for the core passes unread.
    const method = request.headers.get("mcp-method") ?? "";
    const entry = methods.get(method);
    if (
      request.method !== "POST" ||
      !(entry || (listening && method === LISTEN))
    )
      return calls.fetch(request, extra);

    const body =
      extra?.parsedBody ?? (await jsonIn(request, options.maxRequestBodySize));
    if (body instanceof Response) return body;
    if (entry) {
      const handler = entry.streams ? streams : calls;
      return (
        nameMismatch(request, body, entry.nameHeader) ??
        handler.fetch(request, { ...extra, parsedBody: body })
      );
    }
    const headers = new Headers(request.headers);
    headers.set("mcp-method", RENAMED_LISTEN);
    const { url, signal } = request;
    return streams.fetch(
      new Request(url, { method: "POST", headers, signal }),
      { ...extra, parsedBody: renamed(body) },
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

function refusal(
  status: number,
  code: number,
  message: string,
  id: unknown = null,
): Response {
  return Response.json(
    { jsonrpc: "2.0", id, error: { code, message } },
    { status },
  );
}

/** The JSON in a request's body, or the SDK's answer to a bad one. Reading it here spares the copy that the SDK makes. */
async function jsonIn(
  request: Request,
  maxBytes: number | undefined,
): Promise<unknown> {
  try {
    const body = await readRequestBody(request, maxBytes);
    return body.tooLarge
      ? refusal(413, -32000, "Payload Too Large")
      : JSON.parse(body.text);
  } catch {
    return refusal(
      400,
      -32700,
      "Parse error: the request body is not valid JSON",
    );
  }
}

/** A proxy routes by `Mcp-Name`, so a server must not act on a body that says something else. */
function nameMismatch(
  request: Request,
  body: unknown,
  param: string | undefined,
): Response | undefined {
  const header = request.headers.get(NAME_HEADER);
  if (param === undefined || header === null || !isFields(body))
    return undefined;
  const name = own(fieldsAt(body, "params"), param);
  if (
    name === undefined ||
    header === encodeName(name) ||
    header === encodeName(name, true)
  )
    return undefined;
  return refusal(
    400,
    HEADER_MISMATCH,
    `The Mcp-Name header does not match params.${param}`,
    body["id"],
  );
}
