import {
  getOAuthProtectedResourceMetadataUrl,
  requireBearerAuth,
  type McpHttpHandler,
} from "@modelcontextprotocol/server";
import { servePublicly } from "#runtime/sdk/endpoint/cors.js";
import type { Route } from "#runtime/sdk/endpoint/endpoint.js";
import { createJwtVerifier, type TokenOptions } from "./tokens.js";

/** Which tokens a guard accepts. */
export type GuardOptions = TokenOptions & {
  /** The scopes that every request needs. A token that lacks one gets 403. */
  scopes?: string[];
};

/** The check of tokens, and the metadata that tells clients where to get one. */
export type Guard = {
  /**
   * The handler behind a check of the bearer token. Its handlers and tools get the verified `caller`.
   * `serveHttp` and `httpEndpoint` also serve the metadata to which its 401 points.
   */
  protect<Handler extends Pick<McpHttpHandler, "fetch"> & { routes?: Route[] }>(
    handler: Handler,
  ): Handler;
  /** Serves the protected-resource metadata (RFC 9728), and gives `undefined` for any other path. */
  route: (request: Request) => Response | undefined;
};

const METADATA_PATH = "/.well-known/oauth-protected-resource";

/** Makes a server an OAuth resource server for one issuer. */
export function createGuard(options: GuardOptions): Guard {
  const { issuer, scopes = [] } = options;
  const verifier = createJwtVerifier(options);
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(
    new URL(options.resource),
  );
  const authenticate = requireBearerAuth({
    // The SDK would check the expiry again, with no tolerance for clocks.
    verifier: {
      verifyAccessToken: async (token) => ({
        ...(await verifier.verifyAccessToken(token)),
        expiresAt: Infinity,
      }),
    },
    requiredScopes: scopes,
    resourceMetadataUrl,
  });
  const paths = [new URL(resourceMetadataUrl).pathname, METADATA_PATH];
  const metadata = {
    resource: String(options.resource),
    authorization_servers: [issuer],
    bearer_methods_supported: ["header"],
    ...(scopes.length > 0 && { scopes_supported: scopes }),
  };

  const route: Guard["route"] = (request) =>
    paths.includes(new URL(request.url).pathname)
      ? servePublicly(request, Response.json(metadata))
      : undefined;

  return {
    protect(handler) {
      const fetch: McpHttpHandler["fetch"] = async (request, extra) => {
        const outcome = await authenticate(request);
        if (!("token" in outcome)) return outcome;
        const expiresAt = Number(outcome.extra?.["exp"]);
        const authInfo = { ...outcome, expiresAt };
        return handler.fetch(request, { ...extra, authInfo });
      };
      return { ...handler, fetch, routes: [...(handler.routes ?? []), route] };
    },
    route,
  };
}
