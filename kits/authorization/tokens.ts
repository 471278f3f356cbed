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
  type JWTPayload,
  type JWTVerifyGetKey,
} from "jose";
import { secureUrl } from "./secure-url.js";

export type TokenOptions = {
  /** The authorization server, exactly as its tokens name it in `iss`. */
  issuer: string;
  /** This server's public URL. A token must have it as its audience. */
  resource: string | URL;
  /** Where the issuer's keys are. Default: the `jwks_uri` of its metadata. */
  jwksUrl?: string | URL;
  /** The narrower scopes that each broad one includes, such as `{ admin: ["write"], write: ["read"] }`. */
  impliedScopes?: Record<string, string[]>;
  /** Told when the issuer's keys cannot be had. Default: `console.error`. */
  onerror?: (error: unknown) => void;
};

const METADATA_TIMEOUT_MS = 5000;

/** Verifies JWT access tokens. It asks the issuer for nothing until the first one arrives. */
export function jwtVerifier(options: TokenOptions): OAuthTokenVerifier {
  const {
    issuer,
    jwksUrl,
    impliedScopes = {},
    onerror = console.error,
  } = options;
  const resource = secureUrl(options.resource, "resource");
  secureUrl(issuer, "issuer");
  const configured =
    jwksUrl === undefined ? undefined : secureUrl(jwksUrl, "jwksUrl");
  const implied = new Map(Object.entries(impliedScopes));
  let keys: Promise<JWTVerifyGetKey> | undefined;

  const keyFor: JWTVerifyGetKey = async (header, token) => {
    keys ??= Promise.resolve(configured ?? findKeys(issuer)).then(
      createRemoteJWKSet,
      (error: unknown) => {
        keys = undefined;
        throw error;
      },
    );
    return (await keys)(header, token);
  };

  return {
    async verifyAccessToken(token) {
      // A URL gains a slash after a bare origin, which a token's audience may lack.
      const audience = [String(options.resource), resource.href];
      const { payload } = await jwtVerify(token, keyFor, {
        issuer,
        audience,
        requiredClaims: ["exp"],
      }).catch((error: unknown) => {
        const fault = faultOfToken(error);
        if (fault) throw new OAuthError(OAuthErrorCode.InvalidToken, fault);
        onerror(error);
        throw new OAuthError(
          OAuthErrorCode.ServerError,
          "The token could not be checked",
        );
      });
      return { token, resource, ...callerIn(payload, implied) };
    },
  };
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
      return secureUrl(metadata.jwks_uri, "jwks_uri");
    }
  }
  throw new Error(
    `No metadata at ${issuer} has that exact issuer and a jwks_uri. Correct the issuer, or set jwksUrl.`,
  );
}

/** What is wrong with a token, in words that hold nothing from it. Undefined if the fault is not the token's. */
function faultOfToken(error: unknown): string | undefined {
  if (error instanceof errors.JWTExpired) return "The token has expired";
  if (error instanceof errors.JWTClaimValidationFailed)
    return `The token's "${error.claim}" claim is not accepted`;
  const faults = [
    errors.JWSInvalid,
    errors.JWTInvalid,
    errors.JOSENotSupported,
    errors.JWSSignatureVerificationFailed,
    errors.JWKSNoMatchingKey,
    errors.JWKSMultipleMatchingKeys,
  ];
  return faults.some((fault) => error instanceof fault)
    ? "The token is not signed by the issuer"
    : undefined;
}

/** RFC 9068 names these claims `client_id` and `scope`. Large providers also use the others. */
function callerIn(
  claims: JWTPayload,
  implied: Map<string, string[]>,
): Omit<AuthInfo, "token"> {
  const { client_id, azp, cid, appid, sub, scope, scp, exp = 0 } = claims;
  const clientId = [client_id, azp, cid, appid, sub].find(
    (claim) => typeof claim === "string",
  );
  if (!clientId)
    throw new OAuthError(
      OAuthErrorCode.InvalidToken,
      "The token names no client or subject",
    );
  const scopes = new Set(
    [scope ?? scp]
      .flat()
      .flatMap((claim) =>
        typeof claim === "string" ? claim.split(" ").filter(Boolean) : [],
      ),
  );
  for (const broad of scopes)
    for (const narrow of implied.get(broad) ?? []) scopes.add(narrow);
  return { clientId, scopes: [...scopes], expiresAt: exp, extra: claims };
}
