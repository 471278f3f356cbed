import type {
  AiCatalog,
  Remote,
  ServerCard,
  ServerCardEntry,
} from "#generated/server-card/types.js";
import { servePublicly } from "#runtime/sdk/endpoint/cors.js";
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/server";
import { isLoopback } from "./addresses.js";
import {
  CARD_MEDIA_TYPE,
  CATALOG_MEDIA_TYPE,
  CATALOG_PATH,
  parseServerCard,
} from "./card.js";
import {
  askEndpoint,
  pickIdentity,
  findLegacyVersions,
  type Endpoint,
} from "./identity.js";

// This extension has no generated server.ts, so the kit exports `serveHttp` and the rest in its place.
export * from "#runtime/sdk/server.js";

/** What a card says beyond the server's own identity. */
export type ServerCardOptions = Partial<
  Pick<ServerCard, "description" | "repository" | "remotes" | "_meta">
> & {
  /** The `extensionsInfo` of each endpoint that has none of its own in `remotes`. */
  extensionsInfo?: Remote["extensionsInfo"];
  /** The public address of the MCP endpoint. Without it, only requests to loopback are answered. */
  url?: string | URL;
  /** The endpoint's path on this server. Default: that of `url`, or else `/mcp`. */
  path?: string;
  /** How long caches may keep both documents, in seconds. Default: 3600. */
  maxAge?: number;
};

/**
 * A fetch handler for the card, at `<mcp-url>/server-card`, and for a catalog
 * that links to it. It gives `undefined` for any other path. The card's identity
 * and protocol versions are what `endpoint` answers to `server/discover` and `initialize`.
 */
export async function serverCardRoute(
  endpoint: Endpoint,
  options: ServerCardOptions = {},
): Promise<(request: Request) => Promise<Response | undefined>> {
  const {
    url,
    path = url ? new URL(url).pathname : "/mcp",
    maxAge = 3600,
    extensionsInfo,
    ...extras
  } = options;
  const live = await askEndpoint(endpoint);
  const legacy = await findLegacyVersions(
    endpoint,
    SUPPORTED_PROTOCOL_VERSIONS,
  );
  const versions = [...new Set([...live.supportedVersions, ...legacy])];
  const buildCard = ({ href }: URL) =>
    parseServerCard({
      $schema:
        "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
      ...extras,
      ...pickIdentity(live._meta?.["io.modelcontextprotocol/serverInfo"]),
      remotes: (extras.remotes ?? [{ type: "streamable-http", url: href }]).map(
        (remote) => ({
          ...(extensionsInfo && { extensionsInfo }),
          ...remote,
          supportedProtocolVersions: versions,
        }),
      ),
    });

  // A bad card stops the server from starting, and does not wait for a request.
  const sample = new URL(url ?? "http://127.0.0.1");
  const { name } = buildCard(sample);
  if (sample.protocol !== "https:" && !isLoopback(sample)) {
    throw new Error("A Server Card's url must be HTTPS, except on loopback.");
  }
  if (!Number.isInteger(maxAge) || maxAge < 0)
    throw new RangeError("maxAge must be a whole number of seconds");

  return async (request) => {
    const asked = new URL(request.url);
    const wantsCard = asked.pathname === toCardPath(path);
    if (!wantsCard && asked.pathname !== CATALOG_PATH) return undefined;
    // The answer is cached for everyone, so a Host header must not choose what it says.
    if (!url && !isLoopback(asked)) {
      throw new Error(
        "Give serverCardRoute the server's public url, to serve its card beyond loopback.",
      );
    }
    const mcpUrl = new URL(url ?? path, asked.origin);
    return wantsCard
      ? respond(request, buildCard(mcpUrl), CARD_MEDIA_TYPE, maxAge)
      : respond(
          request,
          buildCatalog(name, mcpUrl),
          CATALOG_MEDIA_TYPE,
          maxAge,
        );
  };
}

function toCardPath(mcpPath: string): string {
  return `${mcpPath.replace(/\/$/, "")}/server-card`;
}

function buildCatalog(cardName: string, mcpUrl: URL): AiCatalog {
  const [namespace = "", name = ""] = cardName.split("/");
  const entry: ServerCardEntry = {
    identifier: `urn:air:${namespace.split(".").reverse().join(".")}:mcp:${name}`,
    type: CARD_MEDIA_TYPE,
    url: mcpUrl.origin + toCardPath(mcpUrl.pathname),
  };
  return { specVersion: "1.0", entries: [entry] };
}

async function respond(
  request: Request,
  document: object,
  mediaType: string,
  maxAge: number,
): Promise<Response> {
  const body = new TextEncoder().encode(JSON.stringify(document));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", body));
  const etag = `"${btoa(String.fromCharCode(...digest))}"`;
  const headers = {
    etag,
    "cache-control": `public, max-age=${maxAge}`,
  };
  const known = request.headers.get("if-none-match") ?? "";
  const isKnown = known === "*" || known.includes(etag);
  return servePublicly(
    request,
    isKnown
      ? new Response(null, { status: 304, headers })
      : new Response(body, {
          headers: { ...headers, "content-type": mediaType },
        }),
    "Content-Type, If-None-Match",
  );
}
