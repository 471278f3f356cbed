import {
  bearerAuthChallengeResponse,
  getOAuthProtectedResourceMetadataUrl,
  OAuthError,
  OAuthErrorCode,
  type AuthInfo,
} from "@modelcontextprotocol/server";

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
