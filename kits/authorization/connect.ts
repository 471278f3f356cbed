import {
  Client,
  StreamableHTTPClientTransport,
  type ClientOptions,
  type FetchLike,
  type Implementation,
  type OAuthClientProvider,
  type StreamableHTTPClientTransportOptions,
} from "@modelcontextprotocol/client";
import type { Declaration } from "#runtime/client/declaration.js";
import {
  advertisesOtherRevision,
  findUnsupportedError,
} from "#runtime/client/support.js";
import { requireSecureUrl } from "./secure-url.js";

/** The options that client credentials and enterprise identity have in common. */
export type ConnectOptions = {
  /** This client's name and version. */
  info: Implementation;
  /** The authorization server that knows `clientId`. Credentials go to no other, whatever the MCP server advertises. */
  issuer: string;
  clientId: string;
  /** More options for the SDK's client, such as other `extensions`. */
  client?: ClientOptions;
  /** More options for the SDK's transport. */
  transport?: Omit<StreamableHTTPClientTransportOptions, "authProvider">;
};

const SECRET_FIELDS = [
  "client_secret",
  "client_assertion",
  "assertion",
  "subject_token",
];

/** Throws if a setting is empty. Settings often come from the environment, where a missing one passes the type checker. */
export function requireSettings(settings: Record<string, unknown>): void {
  const missing = Object.keys(settings).filter((name) => !settings[name]);
  if (missing.length > 0)
    throw new TypeError(`Cannot connect without ${missing.join(" and ")}`);
}

/**
 * Connects a client that gets its tokens from `authProvider` and declares the
 * extension. It refuses a server that advertises another revision of it.
 */
export async function connect(
  url: string | URL,
  authProvider: OAuthClientProvider,
  declaration: Declaration,
  options: ConnectOptions,
): Promise<Client> {
  const endpoint = requireSecureUrl(url, "server's address");
  requireSecureUrl(options.issuer, "issuer");
  const client = new Client(options.info, {
    versionNegotiation: { mode: "auto" },
    ...options.client,
    extensions: [declaration, ...(options.client?.extensions ?? [])],
  });
  const fetch = createRedactingFetch(options);
  await client.connect(
    new StreamableHTTPClientTransport(endpoint, {
      ...options.transport,
      fetch,
      authProvider,
    }),
  );
  // Only a client with a token can ask what the server advertises, so this check comes last.
  const binding = { extension: declaration.extension, client };
  const mismatch =
    advertisesOtherRevision(binding) &&
    findUnsupportedError(binding, "connect");
  if (!mismatch) return client;
  await client.close();
  throw mismatch;
}

/**
 * A fetch that hides credentials in the body of an error response. A server may
 * quote them there, and the SDK copies that body into its error.
 */
export function createRedactingFetch({
  transport,
  clientSecret,
}: ConnectOptions & { clientSecret?: string }): FetchLike {
  const fetch = transport?.fetch ?? globalThis.fetch;
  return async (url, init) => {
    const response = await fetch(url, init);
    if (response.status < 400) return response;
    const form = new URLSearchParams(
      typeof init?.body === "string" || init?.body instanceof URLSearchParams
        ? init.body
        : "",
    );
    const header = new Headers(init?.headers)
      .get("authorization")
      ?.split(" ")[1];
    const secrets = [
      header,
      clientSecret,
      ...SECRET_FIELDS.map((field) => form.get(field)),
    ]
      .flatMap((secret) => (secret ? listSpellings(secret) : []))
      .sort((a, b) => b.length - a.length);
    let body = await response.text();
    for (const secret of secrets) body = body.replaceAll(secret, "[hidden]");
    return new Response(body, response);
  };
}

/**
 * The ways in which a response could spell a secret: as it is, encoded for a
 * URL or a form, and each of those escaped as JSON.
 */
function listSpellings(secret: string): string[] {
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  return [secret, encodeURIComponent(secret), inForm].flatMap((text) => {
    const quoted = JSON.stringify(text).slice(1, -1);
    return [text, quoted, quoted.replaceAll("/", "\\/")];
  });
}
