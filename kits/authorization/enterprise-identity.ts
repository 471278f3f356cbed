import { enterpriseManagedAuthorizationDeclaration } from "#generated/enterprise-managed-authorization/client.js";
import {
  CrossAppAccessProvider,
  discoverAndRequestJwtAuthGrant,
  requestJwtAuthorizationGrant,
  type Client,
} from "@modelcontextprotocol/client";
import {
  connect,
  discreetFetch,
  requireSettings,
  type ConnectOptions,
} from "./connect.js";
import { secureUrl } from "./secure-url.js";

export type EnterpriseIdentityOptions = ConnectOptions & {
  clientSecret: string;
  /** The organisation's identity provider, by its issuer or its token endpoint, and this client's registration with it. */
  identityProvider: ({ issuer: string } | { tokenEndpoint: string }) & {
    clientId: string;
    clientSecret?: string;
    /** The signed-in user's ID token. A function is asked for each exchange, so it can give a fresh one. */
    idToken: string | (() => string | Promise<string>);
  };
};

/** Connects for a signed-in user: the identity provider exchanges the ID token for a grant, which buys an access token. */
export async function connectWithEnterpriseIdentity(
  url: string | URL,
  options: EnterpriseIdentityOptions,
): Promise<Client> {
  const { issuer, clientId, clientSecret } = options;
  const { idToken, ...idp } = options.identityProvider;
  requireSettings({
    issuer,
    clientId,
    clientSecret,
    "identityProvider.clientId": idp.clientId,
    "identityProvider.idToken": idToken,
  });
  secureUrl(
    "tokenEndpoint" in idp ? idp.tokenEndpoint : idp.issuer,
    "identity provider",
  );
  const provider = new CrossAppAccessProvider({
    clientId,
    clientSecret,
    expectedIssuer: issuer,
    async assertion({ resourceUrl, scope }) {
      const request = {
        audience: issuer,
        resource: resourceUrl,
        idToken: typeof idToken === "string" ? idToken : await idToken(),
        ...(scope !== undefined && { scope }),
        fetchFn: discreetFetch(options),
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
  return connect(
    url,
    provider,
    enterpriseManagedAuthorizationDeclaration(),
    options,
  );
}
