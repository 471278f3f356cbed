// The client that the authorization scenarios run. Its last argument is the server's URL.
import { discoverOAuthProtectedResourceMetadata } from "@modelcontextprotocol/client";
import { connectWithClientCredentials } from "../../kits/authorization/client-credentials.js";
import { connectWithEnterpriseIdentity } from "../../kits/authorization/enterprise-identity.js";

const url = process.argv.at(-1);
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT);
// The scenarios do not say which issuer the credentials belong to. A real client is configured with it.
const [issuer] = (await discoverOAuthProtectedResourceMetadata(url))
  .authorization_servers;
const options = {
  info: { name: "mcp-extgen", version: "1" },
  issuer,
  clientId: given.client_id,
  clientSecret: given.client_secret,
};

const client = given.idp_issuer
  ? await connectWithEnterpriseIdentity(url, {
      ...options,
      identityProvider: {
        tokenEndpoint: given.idp_token_endpoint,
        clientId: given.idp_client_id,
        idToken: given.idp_id_token,
      },
    })
  : await connectWithClientCredentials(url, {
      ...options,
      privateKey: given.private_key_pem,
      algorithm: given.signing_algorithm,
    });
await client.listTools();
await client.close();
