import {
  OAuthError,
  OAuthErrorCode,
  type AuthInfo,
  type OAuthTokenVerifier,
} from "@modelcontextprotocol/server";
import {
  createRemoteJWKSet,
  errors,
  jwtVerify,
  type JWTHeaderParameters,
  type JWTPayload,
  type JWTVerifyGetKey,
} from "jose";
import { requireSecureUrl } from "./secure-url.js";

export type TokenOptions = {
  /** The authorization server, exactly as its tokens name it in `iss`. */
  issuer: string;
  /** This server's public URL. */
  resource: string | URL;
  /** What a token must have in `aud`, or a list of which it must have one. Default: `resource`. */
  audience?: string | string[];
  /** Also accepts a token with no `aud`, as Cognito issues them. Only `scopes` then ties a token to this server. */
  allowMissingAudience?: boolean;
  /** The scopes that a token's verified claims grant, as a list or separated by spaces. Default: `scope`, or else `scp`. */
  scopesOf?: (claims: JWTPayload) => unknown;
  /** How far this server's clock may differ from the issuer's. Default: 30. */
  clockToleranceSeconds?: number;
  /** Where the issuer's keys are. Default: the `jwks_uri` of its metadata. */
  jwksUrl?: string | URL;
  /** The narrower scopes that each broad one includes, such as `{ admin: ["write"], write: ["read"] }`. */
  impliedScopes?: Record<string, string[]>;
  /**
   * Called when the issuer's keys cannot be fetched, or `scopesOf` throws.
   * Default: `console.error`.
   */
  onerror?: (error: unknown) => void;
};

const METADATA_TIMEOUT_MS = 5000;

/** Verifies JWT access tokens. It asks the issuer for nothing until the first one arrives. */
export function createJwtVerifier(options: TokenOptions): OAuthTokenVerifier {
  const {
    issuer,
    jwksUrl,
    allowMissingAudience = false,
    scopesOf = readStandardScopes,
    impliedScopes = {},
    clockToleranceSeconds = 30,
    onerror = console.error,
  } = options;
  const resource = requireSecureUrl(options.resource, "resource");
  requireSecureUrl(issuer, "issuer");
  const configured =
    jwksUrl === undefined ? undefined : requireSecureUrl(jwksUrl, "jwksUrl");
  // A URL gains a slash after a bare origin, which a token's audience may lack.
  const resourceNames = [String(options.resource), resource.href];
  const audiences = [options.audience ?? resourceNames].flat();
  if (audiences.length === 0 || !audiences.every(Boolean))
    throw new TypeError("audience must not be empty");
  if (!Number.isFinite(clockToleranceSeconds) || clockToleranceSeconds < 0)
    throw new RangeError("clockToleranceSeconds must be a number, 0 or more");
  const implied = new Map(Object.entries(impliedScopes));
  let keys: Promise<JWTVerifyGetKey> | undefined;

  const findKey: JWTVerifyGetKey = async (header, token) => {
    keys ??= Promise.resolve(configured ?? findKeys(issuer)).then(
      createRemoteJWKSet,
      (error: unknown) => {
        keys = undefined;
        throw error;
      },
    );
    return (await keys)(header, token);
  };

  async function verify(token: string): Promise<AuthInfo> {
    const { payload: claims, protectedHeader } = await jwtVerify(
      token,
      findKey,
      {
        issuer,
        requiredClaims: ["exp"],
        clockTolerance: clockToleranceSeconds,
      },
    );
    const { aud, exp = 0 } = claims;
    const hasAudience = (names: string[]) =>
      [aud].flat().some((name) => names.includes(name ?? ""));
    if (aud === undefined ? !allowMissingAudience : !hasAudience(audiences))
      throw createTokenError(`The token's "aud" claim is not accepted`);
    assertBearerAccessToken(protectedHeader, claims);
    // A token with no client claim is accepted only if its audience is this
    // server. An ID token also has only a subject, but its audience is a
    // client's id.
    const clientId =
      readClientId(claims) ?? (hasAudience(resourceNames) && claims.sub);
    if (!clientId || typeof clientId !== "string")
      throw createTokenError("The token names no client");
    const scopes = expandScopes(await scopesOf(claims), implied);
    return { token, resource, clientId, scopes, expiresAt: exp, extra: claims };
  }

  return {
    verifyAccessToken: (token) =>
      verify(token).catch((error: unknown) => {
        if (error instanceof OAuthError) throw error;
        const reason = explainInvalidToken(error);
        if (reason) throw createTokenError(reason);
        onerror(error);
        throw new OAuthError(
          OAuthErrorCode.ServerError,
          "The token could not be checked",
        );
      }),
  };
}

function createTokenError(message: string): OAuthError {
  return new OAuthError(OAuthErrorCode.InvalidToken, message);
}

/** Tries the three places for metadata in the order that the specification gives. */
async function findKeys(issuer: string): Promise<URL> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  const places = new Set([
    `/.well-known/oauth-authorization-server${path}`,
    `/.well-known/openid-configuration${path}`,
    `${path}/.well-known/openid-configuration`,
  ]);
  for (const place of places) {
    const response = await fetch(origin + place, {
      redirect: "manual",
      signal: AbortSignal.timeout(METADATA_TIMEOUT_MS),
    });
    const metadata = (await response.json().catch(() => null)) as {
      issuer?: unknown;
      jwks_uri?: unknown;
    } | null;
    if (
      response.ok &&
      metadata?.issuer === issuer &&
      typeof metadata.jwks_uri === "string"
    ) {
      return requireSecureUrl(metadata.jwks_uri, "jwks_uri");
    }
  }
  throw new Error(
    `No metadata at ${issuer} has that exact issuer and a jwks_uri. Correct the issuer, or set jwksUrl.`,
  );
}

/**
 * Says why a token is invalid, without quoting it. Returns undefined if the
 * error has another cause, such as an unreachable issuer.
 */
function explainInvalidToken(error: unknown): string | undefined {
  if (error instanceof errors.JWTExpired) return "The token has expired";
  if (error instanceof errors.JWTClaimValidationFailed)
    return `The token's "${error.claim}" claim is not accepted`;
  const signatureErrors = [
    errors.JWSInvalid,
    errors.JWTInvalid,
    errors.JOSENotSupported,
    errors.JWSSignatureVerificationFailed,
    errors.JWKSNoMatchingKey,
    errors.JWKSMultipleMatchingKeys,
  ];
  return signatureErrors.some((type) => error instanceof type)
    ? "The token is not signed by the issuer"
    : undefined;
}

/** An issuer signs other JWTs with the same keys, such as ID tokens and the grants of enterprise identity. */
function assertBearerAccessToken(
  { typ = "" }: JWTHeaderParameters,
  claims: JWTPayload,
): void {
  // Many providers leave `typ` out or write plain "JWT", so only a type that names another use is refused.
  const hasOtherType = /\+jwt$/i.test(typ) && !/\bat\+jwt$/i.test(typ);
  // Cognito and Keycloak mark their ID tokens in a claim.
  const isIdToken = claims["token_use"] === "id" || claims["typ"] === "ID";
  if (hasOtherType || isIdToken)
    throw createTokenError("The token is not an access token");
  // RFC 9449 and RFC 8705: such a token is valid only with proof of its key.
  if (claims["cnf"] !== undefined)
    throw createTokenError(
      "The token is bound to a key, and this server takes only bearer tokens",
    );
}

/** RFC 9068 names this claim `client_id`. Large providers also use the others. */
function readClientId({ client_id, azp, cid, appid }: JWTPayload) {
  return [client_id, azp, cid, appid].find((id) => typeof id === "string");
}

function readStandardScopes({ scope, scp }: JWTPayload): string[] {
  return [scope ?? scp].flat().flatMap(splitWords);
}

function splitWords(claim: unknown): string[] {
  return typeof claim === "string" ? claim.split(" ").filter(Boolean) : [];
}

/** The granted scopes and those that they imply. An item of a list stays whole, since a role's name may have a space. */
function expandScopes(
  granted: unknown,
  implied: Map<string, string[]>,
): string[] {
  const scopes = new Set(
    Array.isArray(granted)
      ? granted.filter((scope) => typeof scope === "string")
      : splitWords(granted),
  );
  for (const broad of scopes)
    for (const narrow of implied.get(broad) ?? []) scopes.add(narrow);
  return [...scopes];
}
