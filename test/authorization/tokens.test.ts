import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { afterAll, describe, expect, it } from "vitest";
import { createGuard } from "../../kits/authorization/server.js";
import { startAuthorizationServer } from "./authorization-server.js";

const { issuer, sign, close } = await startAuthorizationServer();
afterAll(close);

const resource = "http://127.0.0.1/mcp";
const now = () => Math.floor(Date.now() / 1000);

/** The caller that a guard passes on, or else the status and the cause of its error. */
async function check(token, options = {}) {
  const { fetch } = createGuard({ issuer, resource, ...options }).protect({
    fetch: async (_, { authInfo }) => Response.json(authInfo),
  });
  const headers = { authorization: `Bearer ${await token}` };
  const response = await fetch(new Request(resource, { headers }));
  const body = await response.json();
  return response.ok ? body : `${response.status} ${body.error_description}`;
}

// The claims are those in each provider's reference for its access tokens.
const api = "6e74172b-be56-4843-9ff4-e66a39bb12e3";
const shaped = (claims, header = { typ: "JWT" }) =>
  sign({ client_id: undefined, scope: undefined, ...claims }, header);
const entra = {
  audience: [api, `api://${api}`],
  scopesOf: ({ roles }) => roles,
};
const cognito = { allowMissingAudience: true };
const ofCognito = {
  sub: "app",
  client_id: "app",
  token_use: "access",
  scope: "mcp/read",
  version: 2,
};

describe("a machine's token", () => {
  it.each([
    [
      "Entra ID 2.0",
      entra,
      shaped({
        aud: api,
        azp: "app",
        azpacr: "1",
        sub: "oid",
        roles: ["mcp/read"],
        ver: "2.0",
      }),
    ],
    [
      "Entra ID 1.0",
      entra,
      shaped({
        aud: `api://${api}`,
        appid: "app",
        sub: "oid",
        roles: ["mcp/read"],
        ver: "1.0",
      }),
    ],
    ["Cognito", cognito, shaped(ofCognito, {})],
    [
      "Okta",
      { audience: "api://default" },
      shaped(
        {
          aud: "api://default",
          cid: "app",
          sub: "app",
          scp: ["mcp/read"],
          ver: 1,
        },
        {},
      ),
    ],
    [
      "Auth0",
      {},
      shaped({
        aud: resource,
        azp: "app",
        sub: "app@clients",
        gty: "client-credentials",
        scope: "mcp/read",
      }),
    ],
    [
      "Keycloak",
      {},
      shaped({
        aud: [resource, "account"],
        azp: "app",
        sub: "id",
        typ: "Bearer",
        scope: "mcp/read",
      }),
    ],
    [
      "RFC 9068",
      {},
      shaped(
        { aud: resource, client_id: "app", scope: "mcp/read" },
        { typ: "application/AT+JWT" },
      ),
    ],
  ])("is accepted as %s writes it", async (_, options, token) => {
    expect(
      await check(token, { ...options, scopes: ["mcp/read"] }),
    ).toMatchObject({ clientId: "app", scopes: ["mcp/read"] });
  });

  it.each([
    ["no audience, by default", {}, ofCognito],
    ["no audience, where one is named", entra, ofCognito],
    [
      "another audience, where none would do",
      cognito,
      { ...ofCognito, aud: "other" },
    ],
    [
      "the resource, where another audience is named",
      entra,
      { aud: resource, azp: "app" },
    ],
  ])("is refused with %s", async (_, options, claims) => {
    expect(await check(shaped(claims), options)).toMatch(/^401 .*aud/);
  });

  it("lacks every scope if Entra ID gave it no roles", async () => {
    expect(
      await check(shaped({ aud: api, azp: "app" }), {
        ...entra,
        scopes: ["mcp/read"],
      }),
    ).toMatch(/^403/);
  });

  it("gets 500, and none of the text, when scopesOf throws", async () => {
    const logged = [];
    const options = {
      scopesOf: () => {
        throw new Error("private");
      },
      onerror: (error) => logged.push(error.message),
    };
    expect([await check(sign({ aud: resource }), options), logged]).toEqual([
      "500 The token could not be checked",
      ["private"],
    ]);
  });
});

describe("a JWT that is no bearer access token", () => {
  it.each([
    ["an ID-JAG", {}, sign({ aud: resource }, { typ: "oauth-id-jag+jwt" })],
    ["a logout token", {}, sign({ aud: resource }, { typ: "logout+jwt" })],
    [
      "Cognito's ID token",
      { audience: "app" },
      shaped({ aud: "app", sub: "ada", token_use: "id" }),
    ],
    [
      "Keycloak's ID token",
      { audience: "app" },
      shaped({ aud: "app", azp: "app", typ: "ID" }),
    ],
    [
      "Entra ID's ID token",
      entra,
      shaped({ aud: api, sub: "ada", roles: ["mcp/read"] }),
    ],
    [
      "bound to a certificate",
      {},
      sign({ aud: resource, cnf: { "x5t#S256": "abc" } }),
    ],
  ])("is refused if it is %s", async (_, options, token) => {
    expect(await check(token, options)).toMatch(
      /^401 The token (is not an access token|is bound|names no client)/,
    );
  });

  it("is refused if the provider bound it with DPoP", async () => {
    const { privateKey, publicKey } = await generateKeyPair("ES256");
    const dpop = await new SignJWT({
      htm: "POST",
      htu: `${issuer}/token`,
      jti: "1",
    })
      .setIssuedAt()
      .setProtectedHeader({
        alg: "ES256",
        typ: "dpop+jwt",
        jwk: await exportJWK(publicKey),
      })
      .sign(privateKey);
    const response = await fetch(`${issuer}/token`, {
      method: "POST",
      headers: { dpop, authorization: `Basic ${btoa("alice:alice-secret")}` },
      body: new URLSearchParams({ grant_type: "client_credentials", resource }),
    });
    const { token_type, access_token } = await response.json();
    expect(token_type).toBe("DPoP");
    expect(await check(access_token)).toMatch(/^401 The token is bound/);
  });
});

describe("clocks that differ", () => {
  it("are allowed for at both ends of a token's life, whose expiry stays true", async () => {
    const [nbf, exp] = [now() + 5, now() - 2];
    expect(await check(sign({ aud: resource, nbf }))).toMatchObject({
      clientId: "alice",
    });
    expect(await check(sign({ aud: resource, exp }))).toMatchObject({
      expiresAt: exp,
    });
  });

  it.each([
    [{ nbf: now() + 3600 }, {}, "nbf"],
    [{ exp: now() - 2 }, { clockToleranceSeconds: 0 }, "expired"],
  ])("do not excuse %j with %j", async (claims, options, cause) => {
    expect(await check(sign({ aud: resource, ...claims }), options)).toContain(
      cause,
    );
  });
});

it.each([
  { audience: "" },
  { audience: [] },
  { audience: [undefined] },
  { clockToleranceSeconds: NaN },
])("a guard does not start with %j", (options) => {
  expect(() => createGuard({ issuer, resource, ...options })).toThrow(
    Object.keys(options)[0],
  );
});
