import {
  Client,
  StreamableHTTPClientTransport,
  type ClientOptions,
} from "@modelcontextprotocol/client";
import { McpServer, type McpServerFactory } from "@modelcontextprotocol/server";
import { getOwn, type Fields } from "../extension.js";
import type { Caller, Context } from "../server/context.js";
import { MISSING_CAPABILITY, rpcError } from "../server/errors.js";
import type { MountOptions } from "../server/mount.js";
import type { Plugin } from "../server/plugin.js";
import { createFetchHandler, type FetchHandler } from "./http.js";

// For the tests of a user's own handlers and plugins. No other file imports it, so a server never loads the SDK's client.

const INFO = { name: "test", version: "0.0.0" };

/** A caller, of which a test need name only the client. */
export type TestCaller = Pick<Caller, "clientId"> & Partial<Caller>;

export type TestClientOptions = Pick<MountOptions, "onerror"> & {
  /** Makes the server that the plugins join. Default: one with no tools. */
  server?: McpServerFactory;
  /** Who every request is from, as if a guard had verified it. */
  caller?: TestCaller;
  /** Options of the SDK's `Client`, such as its `capabilities`. */
  client?: ClientOptions;
};

/**
 * A connected client whose requests go through a fetch handler, with no socket.
 * Plugins are closed with the client. Pass a handler of your own to give one server several clients.
 */
export async function testClient(
  served: readonly Plugin[] | FetchHandler,
  options: TestClientOptions = {},
): Promise<Client> {
  const { server = () => new McpServer(INFO), caller, onerror } = options;
  const handler =
    "fetch" in served
      ? served
      : createFetchHandler(server, {
          plugins: served,
          ...(onerror && { onerror }),
        });
  const client = new Client(INFO, {
    versionNegotiation: { mode: "auto" },
    ...options.client,
  });
  const closeClient = client.close.bind(client);
  client.close = async () => {
    await closeClient();
    if (handler !== served) await handler.close();
  };
  const extra = caller && { authInfo: completeCaller(caller) };
  const transport = new StreamableHTTPClientTransport(
    new URL("http://localhost/mcp"),
    { fetch: (url, init) => handler.fetch(new Request(url, init), extra) },
  );
  try {
    await handler.ready;
    await client.connect(transport);
  } catch (error) {
    await client.close();
    throw error;
  }
  return client;
}

type AnyContext = Context<never, unknown>;

type Overrides<Own extends AnyContext> = Partial<Omit<Own, "caller">> & {
  caller?: TestCaller;
  /** What `clientExtensionSettings()` gives. */
  clientSettings?: Own extends Context<never, infer Settings>
    ? Settings
    : never;
};

/**
 * The context of a request that declares the extension, with the given fields in place of the defaults.
 * It takes its type from the handler that it is passed to, and needs `state` if that has a type.
 */
export function testContext<Own extends AnyContext = Context>(
  ...[given]: NoInfer<
    unknown extends Own["state"]
      ? [given?: Overrides<Own>]
      : [given: Overrides<Own> & Pick<Own, "state">]
  >
): Own {
  const { caller, clientSettings, ...fields } = (given ??
    {}) as Overrides<Context>;
  const { negotiated = true, extensions = {} } = fields;
  const isNegotiated = (id: string | undefined): boolean =>
    id === undefined ? negotiated : getOwn(extensions, id) !== undefined;
  const context = {
    caller: caller && completeCaller(caller),
    _meta: {},
    signal: new AbortController().signal,
    request: undefined,
    progress: async () => {},
    notify: async () => {},
    decorateToolResult: (result: Fields) => Promise.resolve(result),
    negotiated,
    extensions,
    clientCapabilities: {},
    params: {},
    state: undefined,
    requireExtension(id?: string): void {
      if (isNegotiated(id)) return;
      throw rpcError(
        MISSING_CAPABILITY,
        `The request must declare ${id ?? "the extension"}`,
      );
    },
    clientExtensionSettings: (id?: string): Fields | undefined =>
      isNegotiated(id) ? clientSettings : undefined,
    ...fields,
  };
  return context as Context as Own;
}

function completeCaller(caller: TestCaller): Caller {
  return { token: "test", scopes: [], ...caller };
}
