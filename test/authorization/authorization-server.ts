import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

/** A server on loopback whose requests can be handled once its address is known. */
export async function listening() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const close = () =>
    new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { server, port, origin: `http://127.0.0.1:${port}`, close };
}

/** oidc-provider with the clients `alice` and `bob`, whose secrets are `NAME-secret`, and `robot`, which has a key. */
export async function startAuthorizationServer() {
  const { server, origin: issuer, close } = await listening();
  const [signing, robot] = await Promise.all([
    generateKeyPair("RS256", { extractable: true }),
    generateKeyPair("ES256", { extractable: true }),
  ]);
  const machine = {
    grant_types: ["client_credentials"],
    response_types: [],
    redirect_uris: [],
  };
  const provider = new Provider(issuer, {
    jwks: { keys: [{ ...(await exportJWK(signing.privateKey)), kid: "main" }] },
    cookies: { keys: ["unused"] },
    ttl: { ClientCredentials: 600 },
    clients: [
      ...["alice", "bob"].map((name) => ({
        ...machine,
        client_id: name,
        client_secret: `${name}-secret`,
      })),
      {
        ...machine,
        client_id: "robot",
        token_endpoint_auth_method: "private_key_jwt",
        jwks: { keys: [await exportJWK(robot.publicKey)] },
      },
    ],
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_, audience) => ({
          audience,
          scope: "mcp admin",
          accessTokenFormat: "jwt",
        }),
      },
    },
  });
  server.on("request", provider.callback());

  /** A token that the provider would never issue, under its real key. */
  const sign = (claims: object, key = signing.privateKey) =>
    new SignJWT({
      iss: issuer,
      client_id: "alice",
      scope: "mcp",
      exp: Date.now() / 1000 + 600,
      ...claims,
    })
      .setProtectedHeader({ alg: "RS256", kid: "main" })
      .sign(key);
  return { issuer, robotKey: await exportJWK(robot.privateKey), sign, close };
}
