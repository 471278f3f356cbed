import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, requireScopes } from "@modelcontextprotocol/server";
import {
  decodeJwt,
  decodeProtectedHeader,
  generateKeyPair,
  UnsecuredJWT,
} from "jose";
import { inspect } from "node:util";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { oauthClientCredentialsPlugin } from "../../generated/oauth-client-credentials/server.js";
import { connectWithClientCredentials } from "../../kits/authorization/client-credentials.js";
import { connectWithEnterpriseIdentity } from "../../kits/authorization/enterprise-identity.js";
import { createGuard } from "../../kits/authorization/server.js";
import { createFetchHandler } from "../../runtimes/typescript/runtime/sdk/http.js";
import { listening, startAuthorizationServer } from "./authorization-server.js";

const {
  issuer,
  robotKey,
  robotPem,
  sign,
  close: stopIssuer,
} = await startAuthorizationServer();
const { server, origin, close } = await listening();
afterAll(() => Promise.all([stopIssuer(), close()]));

const resource = `${origin}/mcp`;
const plugin = oauthClientCredentialsPlugin({});
const factory = () => {
  const mcp = new McpServer({ name: "guarded", version: "1" });
  mcp.registerTool("whoami", {}, (ctx) => {
    const { caller, negotiated } = plugin.context(ctx);
    return {
      content: [
        {
          type: "text",
          text: `${caller.clientId} ${caller.scopes} ${negotiated}`,
        },
      ],
    };
  });
  mcp.registerTool("purge", { scopeChallenge: requireScopes("admin") }, () => ({
    content: [],
  }));
  return mcp;
};
const guard = createGuard({
  issuer,
  resource,
  scopes: ["mcp"],
  impliedScopes: { admin: ["write"], write: ["mcp"] },
});
const handler = guard.protect(
  createFetchHandler(factory, { plugins: [plugin] }),
);
server.on(
  "request",
  toNodeHandler({
    fetch: async (request) => guard.route(request) ?? handler.fetch(request),
  }),
);

const info = { name: "test", version: "1" };
const send = (token?: string) =>
  fetch(resource, {
    method: "POST",
    headers: token ? { authorization: `Bearer ${token}` } : {},
  });

describe("a client with credentials", () => {
  it.each([
    ["a secret", { clientId: "alice", clientSecret: "alice-secret" }],
    [
      "a private key",
      { clientId: "robot", privateKey: robotKey, algorithm: "ES256" },
    ],
  ])(
    "gets a token with %s, declares the extension and is the caller",
    async (_, credentials) => {
      const client = await connectWithClientCredentials(resource, {
        info,
        issuer,
        ...credentials,
      });
      onTestFinished(() => client.close());
      const { content } = await client.callTool({ name: "whoami" });
      expect(content[0].text).toBe(`${credentials.clientId} mcp true`);
    },
  );

  it("sends nothing secret to an issuer other than the pinned one", async () => {
    const sent = [];
    const transport = {
      fetch: (url, init) => (
        sent.push(inspect([String(url), init], { depth: 5 })),
        fetch(url, init)
      ),
    };
    const options = {
      info,
      issuer: "https://issuer.example",
      clientId: "alice",
      clientSecret: "alice-secret",
      transport,
    };
    await expect(
      connectWithClientCredentials(resource, options),
    ).rejects.toThrow();
    expect(sent.join()).toContain("oauth-protected-resource");
    expect(sent.join()).not.toMatch(/\/token|Basic/);
  });

  const signedIn = { clientId: "app", idToken: "id" };
  it.each([
    [resource, { issuer: undefined }, "without issuer"],
    [resource, { privateKey: "key" }, "without algorithm"],
    [resource, { scope: 'a", b="c' }, "not a list of OAuth scopes"],
    ["http://mcp.example/mcp", {}, "address must be an HTTPS URL"],
    ["https://me:pw@mcp.example/mcp", {}, "must not hold credentials"],
    [resource, { issuer: "http://issuer.example" }, "issuer must be an HTTPS"],
    [
      resource,
      { identityProvider: { ...signedIn, issuer: "http://idp.example" } },
      "identity provider must be an HTTPS",
    ],
  ])(
    "is refused before any request for %s with %j",
    async (url, more, message) => {
      const connect =
        "identityProvider" in more
          ? connectWithEnterpriseIdentity
          : connectWithClientCredentials;
      const transport = { fetch: vi.fn() };
      const options = { info, issuer, clientId: "a", clientSecret: "s" };
      await expect(
        connect(url, { ...options, transport, ...more }),
      ).rejects.toThrow(message);
      expect(transport.fetch).not.toHaveBeenCalled();
    },
  );

  it.each([
    ["the issuer", connectWithClientCredentials],
    ["the identity provider", connectWithEnterpriseIdentity],
  ])(
    "keeps secrets out of its error when %s repeats them",
    async (_, connect) => {
      const echo = async (url, init) => {
        if (!String(url).endsWith("/token")) return fetch(url, init);
        const quoted = `${init.body} ${atob(new Headers(init.headers).get("authorization")?.slice(6) ?? "")}`;
        return Response.json(
          { error: "invalid_request", error_description: `Refused ${quoted}` },
          { status: 400 },
        );
      };
      const identityProvider = {
        issuer,
        clientId: "app",
        clientSecret: "hunter2 ~idp!",
        idToken: () => "hunter2-id",
      };
      const options = {
        info,
        issuer,
        clientId: "alice",
        clientSecret: 'hunter2"\\',
        identityProvider,
        transport: { fetch: echo },
      };
      const error = inspect(
        await connect(resource, options).catch((thrown) => thrown),
        { depth: 9 },
      );
      expect(error).toContain("[hidden]");
      expect(error).not.toMatch(/hunter2/);
    },
  );
});

describe("a token request", () => {
  /** Connects, and records the form of each request to the token endpoint. */
  async function recorded(connect, options) {
    const forms = [];
    const record = (url, init) => {
      if (String(url).endsWith("/token"))
        forms.push(Object.fromEntries(new URLSearchParams(init.body)));
      return fetch(url, init);
    };
    const client = await connect(resource, {
      info,
      issuer,
      transport: { fetch: record },
      ...options,
    });
    onTestFinished(() => client.close());
    return { client, forms };
  }
  const alice = { clientId: "alice", clientSecret: "alice-secret" };
  const robot = { clientId: "robot", privateKey: robotKey, algorithm: "ES256" };
  const decodeAssertion = ({ client_assertion }) => [
    decodeProtectedHeader(client_assertion).kid,
    decodeJwt(client_assertion).aud,
  ];

  it.each([alice, robot])(
    "of $clientId asks for the given scope, not the server's",
    async (credentials) => {
      const { forms } = await recorded(connectWithClientCredentials, {
        ...credentials,
        scope: "admin",
      });
      expect(forms.map(({ scope }) => scope)).toEqual(["admin"]);
    },
  );

  it("adds to the given scope what a tool turns out to need", async () => {
    const { client, forms } = await recorded(connectWithClientCredentials, {
      ...alice,
      scope: "mcp",
    });
    await client.callTool({ name: "purge" });
    expect(forms.map(({ scope }) => scope)).toEqual(["mcp", "mcp admin"]);
  });

  it.each([
    ["a JWK's kid, and the issuer", {}, issuer],
    ["a PEM's keyId", { privateKey: robotPem, keyId: "one" }, issuer],
    [
      "the token endpoint, as Okta needs",
      { assertionAudience: "token-endpoint" },
      `${issuer}/token`,
    ],
  ])("has an assertion that names %s", async (_, more, audience) => {
    const { forms } = await recorded(connectWithClientCredentials, {
      ...robot,
      ...more,
    });
    expect(forms.map(decodeAssertion)).toEqual([["one", audience]]);
  });

  it.each([
    [{ issuer }, issuer],
    [{ tokenEndpoint: `${issuer}/token` }, `${issuer}/token`],
  ])(
    "for a signed-in user needs no secret, with the identity provider %j",
    async (place, audience) => {
      const { client, forms } = await recorded(connectWithEnterpriseIdentity, {
        ...robot,
        identityProvider: { ...place, ...robot, idToken: "ada" },
      });
      expect(forms.map(decodeAssertion)).toEqual([
        ["one", audience],
        ["one", issuer],
      ]);
      const { content } = await client.callTool({ name: "whoami" });
      expect(content[0].text).toBe("robot mcp false");
    },
  );

  it("that the identity provider refuses rejects with the OAuth error's code", async () => {
    await expect(
      recorded(connectWithEnterpriseIdentity, {
        ...alice,
        identityProvider: { issuer, ...robot, idToken: "expired" },
      }),
    ).rejects.toMatchObject({ name: "OAuthError", code: "invalid_grant" });
  });
});

describe("the guard", () => {
  it("challenges a request without a token, and serves the metadata that it points to", async () => {
    const response = await send();
    const [, metadataUrl] =
      /^Bearer .*scope="mcp".*resource_metadata="(.*?)"/.exec(
        response.headers.get("www-authenticate"),
      );
    expect([response.status, metadataUrl]).toEqual([
      401,
      `${origin}/.well-known/oauth-protected-resource/mcp`,
    ]);
    expect(await (await fetch(metadataUrl)).json()).toMatchObject({
      resource,
      authorization_servers: [issuer],
      scopes_supported: ["mcp"],
    });
  });

  const claims = { aud: resource };
  it.each([
    [
      "expired",
      () => sign({ ...claims, exp: Date.now() / 1000 - 60 }),
      "has expired",
    ],
    ["without an expiry", () => sign({ ...claims, exp: undefined }), "exp"],
    [
      "for another audience",
      () => sign({ aud: "https://other.example/mcp" }),
      "aud",
    ],
    [
      "from another issuer",
      () => sign({ ...claims, iss: "https://other.example" }),
      "iss",
    ],
    [
      "unsigned",
      () =>
        new UnsecuredJWT({ ...claims, iss: issuer, client_id: "alice" })
          .setExpirationTime("1h")
          .encode(),
      "not signed",
    ],
    [
      "signed by a stranger",
      async () => sign(claims, {}, (await generateKeyPair("RS256")).privateKey),
      "not signed",
    ],
    ["not a JWT", () => "opaque-text", "not signed"],
    [
      "for nobody",
      () => sign({ ...claims, client_id: undefined }),
      "names no client",
    ],
  ])("answers 401 to a token that is %s", async (_, make, cause) => {
    const token = await make();
    const response = await send(token);
    const answer = `${response.headers.get("www-authenticate")} ${await response.text()}`;
    expect(response.status).toBe(401);
    expect(answer).toMatch(
      new RegExp(
        `^Bearer error="invalid_token", error_description=".*${cause}`,
      ),
    );
    expect(answer).not.toContain(token);
  });

  it("answers 403 to a token without the scope, unless a broader one implies it", async () => {
    const response = await send(await sign({ ...claims, scope: "other" }));
    expect(response.status).toBe(403);
    expect(response.headers.get("www-authenticate")).toMatch(
      /error="insufficient_scope".*scope="mcp".*resource_metadata=/,
    );
    expect([401, 403]).not.toContain(
      (await send(await sign({ ...claims, scope: undefined, scp: ["admin"] })))
        .status,
    );
  });

  it("blames itself, and logs no token, when the issuer's keys cannot be had", async () => {
    const logged = [];
    const broken = createGuard({
      issuer: `${issuer}/wrong`,
      resource,
      onerror: (error) => logged.push(error),
    });
    const token = await sign(claims);
    const response = await broken.protect(handler).fetch(
      new Request(resource, {
        headers: { authorization: `Bearer ${token}` },
      }),
    );
    expect(response.status).toBe(500);
    expect(inspect(logged)).toContain("No metadata at");
    expect(inspect(logged)).not.toContain(token);
  });

  it.each([
    { issuer: "http://issuer.example" },
    { issuer: undefined },
    { jwksUrl: "http://issuer.example/keys" },
  ])("does not start with %j", (options) => {
    expect(() => createGuard({ issuer, resource, ...options })).toThrow(
      "must be an HTTPS URL",
    );
  });
});
