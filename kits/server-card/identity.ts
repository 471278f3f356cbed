import { createParser } from "eventsource-parser";
import type { DiscoverResult, Implementation } from "#generated/core/types.js";
import { DiscoverResultSchema } from "#generated/core/validators.js";
import type { ServerCard } from "#generated/server-card/types.js";
import { REVISION } from "#runtime/envelope.js";
import { parse } from "./card.js";

/** An MCP endpoint as a web-standard handler. */
export type Endpoint = {
  fetch(request: Request): Promise<Response>;
  /** A promise that rejects if the endpoint fails to start, as `createFetchHandler` gives. */
  ready?: unknown;
};

/** The fields of a card that a server also states when it is live. */
export type Identity = Pick<ServerCard, "name" | "version"> &
  Partial<Pick<ServerCard, "title" | "description" | "websiteUrl" | "icons">>;

const ADDRESS = "http://127.0.0.1/mcp";
const METHOD = "server/discover";

/** What an endpoint tells a client about itself. The request never leaves the process. */
export async function askEndpoint(endpoint: Endpoint): Promise<DiscoverResult> {
  await endpoint.ready;
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const response = await post(
    endpoint,
    METHOD,
    { _meta },
    {
      "mcp-protocol-version": REVISION,
      "mcp-method": METHOD,
    },
  );
  if (!response.ok) {
    const advice = [401, 403].includes(response.status)
      ? " Build its card from the handler itself, not from an authorization guard around it."
      : "";
    throw new Error(
      `The server answered ${METHOD} with HTTP ${response.status}.${advice}`,
    );
  }
  const { result, error } = await readAnswer(response);
  if (error)
    throw new Error(
      `The server answered ${METHOD} with ${error.code}: ${error.message}`,
    );
  return parse(DiscoverResultSchema, result, `${METHOD} result`);
}

/**
 * The earlier revisions, among `candidates`, that an endpoint accepts in
 * `initialize`. `server/discover` lists none of them.
 */
export async function findLegacyVersions(
  endpoint: Endpoint,
  candidates: readonly string[],
): Promise<string[]> {
  const agreed = [];
  for (const protocolVersion of candidates) {
    const response = await post(endpoint, "initialize", {
      protocolVersion,
      capabilities: {},
      clientInfo: { name: "server-card", version: "1" },
    });
    if (!response.ok) continue;
    const { result } = await readAnswer(response);
    if (result?.["protocolVersion"] === protocolVersion)
      agreed.push(protocolVersion);
    const session = response.headers.get("mcp-session-id");
    if (session === null) continue;
    const headers = { "mcp-session-id": session };
    await endpoint.fetch(new Request(ADDRESS, { method: "DELETE", headers }));
  }
  return agreed;
}

function post(
  endpoint: Endpoint,
  method: string,
  params: object,
  headers: Record<string, string> = {},
): Promise<Response> {
  return endpoint.fetch(
    new Request(ADDRESS, {
      method: "POST",
      headers: {
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    }),
  );
}

/** The JSON-RPC response in a body of JSON or of events. */
async function readAnswer(response: Response) {
  const body = await response.text();
  let event: string | undefined;
  // A stream may start with an empty event, which only carries an id.
  createParser({ onEvent: ({ data }) => (event ||= data) }).feed(body);
  return JSON.parse(event ?? body) as {
    result?: Record<string, unknown>;
    error?: { code: number; message: string };
  };
}

export function pickIdentity(
  info: Implementation | undefined,
): Identity | undefined {
  if (!info) return undefined;
  const { name, version, title, description, websiteUrl, icons } = info;
  return {
    name,
    version,
    ...(title !== undefined && { title }),
    ...(description !== undefined && { description }),
    ...(websiteUrl !== undefined && { websiteUrl }),
    ...(icons && { icons }),
  };
}
