import { oauthClientCredentialsDeclaration } from "#generated/oauth-client-credentials/client.js";
import {
  ClientCredentialsProvider,
  PrivateKeyJwtProvider,
  type Client,
  type PrivateKeyJwtProviderOptions,
} from "@modelcontextprotocol/client";
import { connect, requireSettings, type ConnectOptions } from "./connect.js";

export type ClientCredentialsOptions = ConnectOptions & {
  /** Scopes to ask for, separated by spaces. Default: those that the server names. */
  scope?: string;
} & (
    | { clientSecret: string; privateKey?: never }
    | ({ clientSecret?: never } & Pick<
        PrivateKeyJwtProviderOptions,
        "privateKey" | "algorithm" | "jwtLifetimeSeconds" | "claims"
      >)
  );

/** Connects in the program's own name, with a client secret or a private key. Tokens are renewed as they expire. */
export async function connectWithClientCredentials(
  url: string | URL,
  options: ClientCredentialsOptions,
): Promise<Client> {
  const { issuer, clientId, clientSecret, privateKey } = options;
  requireSettings({
    issuer,
    clientId,
    "clientSecret or privateKey": clientSecret ?? privateKey,
  });
  const provider =
    options.privateKey === undefined
      ? new ClientCredentialsProvider({ ...options, expectedIssuer: issuer })
      : new PrivateKeyJwtProvider({ ...options, expectedIssuer: issuer });
  return connect(url, provider, oauthClientCredentialsDeclaration(), options);
}
