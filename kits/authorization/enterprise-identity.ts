import { enterpriseManagedAuthorizationDeclaration } from "#generated/enterprise-managed-authorization/client.js";
import {
  CrossAppAccessProvider,
  discoverAndRequestJwtAuthGrant,
  OAuthError,
  parseErrorResponse,
  requestJwtAuthorizationGrant,
  type Client,
  type FetchLike,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import {
  connect,
  createRedactingFetch,
  requireSettings,
  type ConnectOptions,
} from "./connect.js";
import {
  createKeyAuthentication,
  type PrivateKeyOptions,
} from "./private-key.js";
import { requireSecureUrl } from "./secure-url.js";

export type { PrivateKeyOptions } from "./private-key.js";

/** A client's registrations with the authorization server and with the user's identity provider. */
export type EnterpriseIdentityOptions = ConnectOptions & {
  clientSecret: string;
  /** The organisation's identity provider, by its issuer or its token endpoint, and this client's registration with it. A token endpoint skips discovery. */
  identityProvider: ({ issuer: string } | { tokenEndpoint: string }) &
    Partial<PrivateKeyOptions> & {
      clientId: string;
      clientSecret?: string;
      /** The signed-in user's ID token. A function is asked for each exchange, so it can give a fresh one. */
      idToken: string | (() => string | Promise<string>);
    };
};

/** As `EnterpriseIdentityOptions`, for a client that authenticates with a key and not a secret. */
export type EnterpriseIdentityKeyOptions = Omit<
  EnterpriseIdentityOptions,
  "clientSecret"
> &
  PrivateKeyOptions & { clientSecret?: never };

/** Connects for a signed-in user. The identity provider exchanges the ID token for a grant, and the issuer exchanges that for an access token. */
export async function connectWithEnterpriseIdentity(
  url: string | URL,
  options: EnterpriseIdentityOptions | EnterpriseIdentityKeyOptions,
): Promise<Client> {
  const { issuer, clientId, clientSecret = "" } = options;
  const withKey = createKeyAuthentication(options);
  const { idToken, ...idp } = options.identityProvider;
  requireSettings({
    issuer,
    clientId,
    "clientSecret or privateKey": withKey ?? clientSecret,
    "identityProvider.clientId": idp.clientId,
    "identityProvider.idToken": idToken,
  });
  requireSecureUrl(
    "tokenEndpoint" in idp ? idp.tokenEndpoint : idp.issuer,
    "identity provider",
  );
  const fetchFn = createIdentityProviderFetch(
    idp,
    createRedactingFetch(options),
  );
  const provider: OAuthClientProvider = new CrossAppAccessProvider({
    clientId,
    clientSecret,
    expectedIssuer: issuer,
    async assertion({ resourceUrl, scope }) {
      const request = {
        audience: issuer,
        resource: resourceUrl,
        idToken: typeof idToken === "string" ? idToken : await idToken(),
        ...(scope !== undefined && { scope }),
        fetchFn,
      };
      const grant = await ("tokenEndpoint" in idp
        ? requestJwtAuthorizationGrant({ ...idp, ...request })
        : discoverAndRequestJwtAuthGrant({
            ...idp,
            ...request,
            idpUrl: idp.issuer,
          }));
      return grant.jwtAuthGrant;
    },
  });
  if (withKey) provider.addClientAuthentication = withKey;
  return connect(
    url,
    provider,
    enterpriseManagedAuthorizationDeclaration(),
    options,
  );
}

/**
 * Adds two things that the SDK's token exchange lacks. It can authenticate with
 * a key, and it throws an `OAuthError`, whose code tells rejected credentials
 * from an outage.
 */
function createIdentityProviderFetch(
  registration: Parameters<typeof createKeyAuthentication>[0],
  fetch: FetchLike,
): FetchLike {
  const withKey = createKeyAuthentication(registration);
  return async (url, init) => {
    // Only the exchange has a body. Discovery comes through here too.
    if (typeof init?.body !== "string") return fetch(url, init);
    const form = new URLSearchParams(init.body);
    await withKey?.(new Headers(), form, url);
    const response = await fetch(url, { ...init, body: form.toString() });
    if (response.status < 400) return response;
    const { code, message } = await parseErrorResponse(response);
    throw new OAuthError(code, `Token exchange failed: ${code} - ${message}`);
  };
}
