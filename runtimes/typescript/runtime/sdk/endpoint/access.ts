import {
  hostHeaderValidationResponse,
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  originValidationResponse,
} from "@modelcontextprotocol/server";
import { createErrorResponse, REFUSED } from "../responses.js";
import { allowOrigin, answerPreflight } from "./cors.js";

/** Which requests may reach a server in addition to local ones. */
export type AccessOptions = {
  /** The names that clients and proxies use for the server, such as `mcp.example.com`. Any port matches. */
  allowedHosts?: readonly string[] | undefined;
  /** The web pages that may call it, such as `https://app.example.com`. They get CORS headers. */
  allowedOrigins?: readonly string[] | undefined;
};

/** What a page must read to keep a session, to sign in and to retry. */
const EXPOSED_HEADERS =
  "mcp-session-id, mcp-protocol-version, www-authenticate, retry-after";

/** The checks of `Host` and `Origin`, which keep a foreign web page from calling the server. Throws for a malformed entry. */
export function createAccessRules({
  allowedHosts = [],
  allowedOrigins = [],
}: AccessOptions) {
  const hosts = [
    ...localhostAllowedHostnames(),
    ...allowedHosts.map((host) => parseHostname(host, "allowedHosts")),
  ];
  const origins = allowedOrigins.map(parseOrigin);
  const localOrigins = localhostAllowedOrigins();

  return {
    refuseForeignHost: (request: Request) =>
      hostHeaderValidationResponse(request, hosts),

    /** Refuses a foreign origin, answers a preflight, and otherwise gives the answer of `serve`. */
    async checkOrigin(
      request: Request,
      serve: () => Promise<Response>,
    ): Promise<Response> {
      const origin = request.headers.get("origin") ?? "";
      if (!origins.includes(origin))
        return originValidationResponse(request, localOrigins) ?? serve();
      // A tool may name headers of its own, so the rule has no fixed list of them.
      const rule = {
        origin,
        methods: "GET, POST, DELETE",
        exposed: EXPOSED_HEADERS,
      };
      return answerPreflight(request, rule) ?? allowOrigin(await serve(), rule);
    },
  };
}

/** 400 for a `Host` that is more than a host and a port. In a URL the rest would become the path, or a user's name. */
export function refuseMalformedHost(host: string): Response | undefined {
  if (
    /^(\[[\da-f:.]+\]|[\w.~-]+)(:\d*)?$/i.test(host) &&
    URL.canParse(`http://${host}`)
  )
    return undefined;
  return createErrorResponse(400, {
    code: REFUSED,
    message: "Bad Request: the Host header is malformed",
  });
}

/** A name or an address as a URL has it: in lower case, with IPv6 in brackets, and with no port. */
export function parseHostname(host: string, option: string): string {
  const isIpv6 = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(host);
  const url = `http://${isIpv6 ? `[${host}]` : host}`;
  if (!/[\s/\\*@?#,]/.test(host) && URL.canParse(url))
    return new URL(url).hostname;
  throw new TypeError(
    `${option} has ${JSON.stringify(host)}, which is not a host such as mcp.example.com. Write no scheme, path or wildcard.`,
  );
}

/** An origin as a browser sends it. */
function parseOrigin(origin: string): string {
  if (/^[\w+.-]+:\/\/[^\s/\\*@?#,]+\/?$/.test(origin) && URL.canParse(origin)) {
    const { protocol, host } = new URL(origin);
    return `${protocol}//${host}`;
  }
  throw new TypeError(
    `allowedOrigins has ${JSON.stringify(origin)}, which is not an origin such as https://app.example.com. Write a scheme, and no path or wildcard.`,
  );
}
