import { oauthClientCredentialsDeclaration } from "#generated/oauth-client-credentials/client.js";
import {
  ClientCredentialsProvider,
  extractWWWAuthenticateParams,
  type Client,
  type FetchLike,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { connect, requireSettings, type ConnectOptions } from "./connect.js";
import {
  createKeyAuthentication,
  type PrivateKeyOptions,
} from "./private-key.js";

export type { PrivateKeyOptions } from "./private-key.js";

/** A program's registration with the authorization server, by a secret or by a key. */
export type ClientCredentialsOptions = ConnectOptions & {
  /** Scopes to ask for, separated by spaces. Default: those that the server names. */
  scope?: string;
} & (
    | { clientSecret: string; privateKey?: never }
    | ({ clientSecret?: never } & PrivateKeyOptions)
  );

/** Connects in the program's own name, with a client secret or a private key. Tokens are renewed as they expire. */
export async function connectWithClientCredentials(
  url: string | URL,
  options: ClientCredentialsOptions,
): Promise<Client> {
  const { issuer, clientId, clientSecret = "", privateKey, scope } = options;
  requireSettings({
    issuer,
    clientId,
    "clientSecret or privateKey": privateKey ?? clientSecret,
  });
  const provider: OAuthClientProvider = new ClientCredentialsProvider({
    ...options,
    clientSecret,
    expectedIssuer: issuer,
  });
  const withKey = createKeyAuthentication(options);
  if (withKey) provider.addClientAuthentication = withKey;
  const transport = {
    ...options.transport,
    ...(scope && { fetch: createScopedFetch(scope, options.transport?.fetch) }),
  };
  return connect(url, provider, oauthClientCredentialsDeclaration(), {
    ...options,
    transport,
  });
}

/**
 * A fetch that puts `scope` into each 401 challenge, because the SDK prefers the
 * challenge's scopes to its provider's. A 403 can still ask for more.
 */
function createScopedFetch(
  scope: string,
  fetch: FetchLike = globalThis.fetch,
): FetchLike {
  if (/[^ -~]|["\\]/.test(scope))
    throw new TypeError(
      `${JSON.stringify(scope)} is not a list of OAuth scopes`,
    );
  return async (url, init) => {
    const response = await fetch(url, init);
    if (response.status !== 401) return response;
    const { resourceMetadataUrl: metadata } =
      extractWWWAuthenticateParams(response);
    const challenge = new Response(response.body, response);
    challenge.headers.set(
      "www-authenticate",
      `Bearer scope="${scope}"${metadata ? `, resource_metadata="${metadata.href}"` : ""}`,
    );
    return challenge;
  };
}
