import { isFields } from "../extension.js";
import type { Shortage } from "../server/budget.js";
import { createShortageError, toWireError } from "../server/errors.js";
import { createClosingError } from "../server/lifecycle.js";
import {
  bearerAuthChallengeResponse,
  getOAuthProtectedResourceMetadataUrl,
  OAuthError,
  OAuthErrorCode,
  type AuthInfo,
} from "@modelcontextprotocol/server";

// A proxy may repeat a request that gets 503, so that status always means that nothing has started.

/** The code with which the SDK's own transports refuse a request. */
export const REFUSED = -32000;

const RETRY_SOON = { "retry-after": "1" };

/** A JSON-RPC error with an HTTP status, for the request in `body`. */
export function createErrorResponse(
  status: number,
  error: { code: number; message: string; data?: unknown },
  body?: unknown,
  headers: Record<string, string> = {},
): Response {
  const id = (isFields(body) ? body["id"] : undefined) ?? null;
  return Response.json(
    { jsonrpc: "2.0", id, error: toWireError(error) },
    { status, headers },
  );
}

/** 429 for a caller at its limit, and 503 for a server at its own. */
export function refuseAtLimit(
  shortage: Shortage,
  message: string,
  body?: unknown,
): Response {
  const status = shortage === "caller" ? 429 : 503;
  return createErrorResponse(
    status,
    createShortageError(shortage, message),
    body,
    RETRY_SOON,
  );
}

export function refuseClosing(body?: unknown): Response {
  const headers = { ...RETRY_SOON, connection: "close" };
  return createErrorResponse(503, createClosingError(), body, headers);
}

/** The 403 with which the SDK answers a tool's `scopeChallenge`. */
export function challengeScopes(
  scopes: string[],
  authInfo: AuthInfo | undefined,
): Response {
  const { InsufficientScope } = OAuthErrorCode;
  const error = new OAuthError(InsufficientScope, "Insufficient scope");
  return challenge(error, authInfo, scopes);
}

/** The 401 that makes a client renew its token. */
export function challengeExpiry(authInfo: AuthInfo | undefined): Response {
  const error = new OAuthError(
    OAuthErrorCode.InvalidToken,
    "Token has expired",
  );
  return challenge(error, authInfo, []);
}

function challenge(
  error: OAuthError,
  authInfo: AuthInfo | undefined,
  requiredScopes: string[],
): Response {
  const resource = authInfo?.resource;
  const resourceMetadataUrl =
    authInfo?.resourceMetadataUrl ??
    (resource && /^https?:$/.test(resource.protocol)
      ? getOAuthProtectedResourceMetadataUrl(resource)
      : undefined);
  return bearerAuthChallengeResponse(error, {
    requiredScopes,
    ...(resourceMetadataUrl && { resourceMetadataUrl }),
  });
}
