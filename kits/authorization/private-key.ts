import type { AddClientAuthentication } from "@modelcontextprotocol/client";
import { importJWK, importPKCS8, SignJWT } from "jose";
import { requireSettings } from "./connect.js";

/** A key with which a client signs an assertion, in place of sending a secret (`private_key_jwt`). */
export type PrivateKeyOptions = {
  /** A PKCS #8 key in PEM, or a JWK. */
  privateKey: string | Uint8Array | Record<string, unknown>;
  /** Such as `ES256` or `RS256`. */
  algorithm: string;
  /** The assertion's `kid`. Default: the JWK's own. */
  keyId?: string;
  /** The assertion's `aud`. Okta needs `token-endpoint`. Default: `issuer`. */
  assertionAudience?: "issuer" | "token-endpoint";
  /** How long an assertion is valid. Default: 300. */
  jwtLifetimeSeconds?: number;
  /** More claims for the assertion. */
  claims?: Record<string, unknown>;
};

/**
 * Adds an assertion (RFC 7523) to each token request, or is undefined if the
 * options have no key. The SDK's own signer cannot set a `kid`.
 */
export function createKeyAuthentication(
  options: Partial<PrivateKeyOptions> & { clientId: string; issuer?: string },
): AddClientAuthentication | undefined {
  const { clientId, issuer, privateKey, algorithm = "" } = options;
  const { assertionAudience, jwtLifetimeSeconds = 300, claims } = options;
  if (privateKey === undefined) return undefined;
  requireSettings({ algorithm });
  const kid = options.keyId ?? (privateKey as { kid?: string }).kid;

  return async (_headers, form, tokenEndpoint, metadata) => {
    const audience =
      assertionAudience === "token-endpoint"
        ? tokenEndpoint
        : (metadata?.issuer ?? issuer ?? tokenEndpoint);
    const now = Math.floor(Date.now() / 1000);
    const assertion = await new SignJWT({ ...claims })
      .setProtectedHeader({ alg: algorithm, typ: "JWT", ...(kid && { kid }) })
      .setIssuer(clientId)
      .setSubject(clientId)
      .setAudience(String(audience))
      .setIssuedAt(now)
      .setExpirationTime(now + jwtLifetimeSeconds)
      .setJti(crypto.randomUUID())
      .sign(await importKey(privateKey, algorithm));
    form.set("client_assertion", assertion);
    form.set(
      "client_assertion_type",
      "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
    );
  };
}

async function importKey(
  key: PrivateKeyOptions["privateKey"],
  algorithm: string,
) {
  const bytes = typeof key === "string" ? new TextEncoder().encode(key) : key;
  if (!(bytes instanceof Uint8Array)) return importJWK(bytes, algorithm);
  // An HMAC algorithm signs with the bytes themselves.
  if (algorithm.startsWith("HS")) return bytes;
  return importPKCS8(new TextDecoder().decode(bytes).trim(), algorithm);
}
