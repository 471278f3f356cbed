import { toCanonicalJson } from "../../envelope.js";
import type { Caller } from "../../server/context.js";

/** The claims in which two tokens of one user differ though nothing about the user has changed. */
const PER_TOKEN = new Set([
  // Those of JWT and OpenID Connect.
  ...["exp", "iat", "nbf", "jti", "nonce", "at_hash", "auth_time", "sid"],
  // Those of Microsoft Entra, Keycloak and Amazon Cognito.
  ...["aio", "rh", "uti", "xms_ftd", "session_state", "event_id", "origin_jti"],
  // Scopes are compared apart, since a client may gain some within a session.
  ...["scope", "scp"],
]);

function describeClaims({ clientId, extra = {} }: Caller): string {
  const claims = Object.entries(extra).filter(([name]) => !PER_TOKEN.has(name));
  return toCanonicalJson([clientId, Object.fromEntries(claims)]);
}

/** Gives a function that says whether a later token still has the scopes and the claims of this one. */
export function rememberRights(first: Caller): (later: Caller) => boolean {
  const scopes = [...first.scopes];
  const claims = describeClaims(first);
  return (later) =>
    scopes.every((scope) => later.scopes.includes(scope)) &&
    describeClaims(later) === claims;
}
