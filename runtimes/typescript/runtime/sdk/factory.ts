import type { McpServer, McpServerFactory } from "@modelcontextprotocol/server";
import { getFields, getOwn, isFields } from "../extension.js";
import { getRegisteredTools } from "../sdk-patches/server/tools.js";
import { readErrorText } from "../server/errors.js";
import type { Plugin } from "../server/plugin.js";
import { assertNoResultEscapes } from "../server/tool-results.js";
import { assertToolSchemas } from "../server/tool-schemas.js";
import { describeNamesake } from "./definitions.js";
import { HOST, type HostServer } from "./request.js";

/** The SDK's errors for a definition that no request could make right. */
const BAD_DEFINITION = /is already registered$|inputSchema\/outputSchema/;

const OLD_SDK =
  'a server of SDK 1.x (@modelcontextprotocol/sdk), which cannot serve plugins. Import McpServer from "@modelcontextprotocol/server", version 2.6';

/** A server of SDK 1.x connects as one of 2.x does, and has no middleware. */
function isOldServer(value: unknown): boolean {
  const server = getFields(value, "server") ?? value;
  return (
    isFields(server) && "setRequestHandler" in server && !("use" in server)
  );
}

export function assertFactory(factory: unknown): void {
  if (isOldServer(factory)) throw new TypeError(`The factory is ${OLD_SDK}`);
  if (typeof factory !== "function")
    throw new TypeError("The factory must be a function that makes a server");
}

export function assertProduct(product: unknown): void {
  if (isOldServer(product)) throw new TypeError(`The factory made ${OLD_SDK}`);
  if (!isFields(product) || !("connect" in product))
    throw new TypeError("The factory must return an McpServer");
}

/**
 * Makes a server and drops it, so that one of SDK 1.x, or one that the plugins do not fit, stops the start.
 * A factory that takes the request's context, has to wait or fails for a reason of its own is checked at the first request instead.
 */
export async function tryFactory(
  factory: McpServerFactory,
  plugins: readonly Plugin[],
): Promise<void> {
  if (factory.length > 0) return;
  let product: Awaited<ReturnType<McpServerFactory>> | undefined;
  try {
    const made = Promise.resolve(factory({ era: "modern" }));
    product = await Promise.race([made, Promise.resolve(undefined)]);
  } catch (error) {
    if (BAD_DEFINITION.test(readErrorText(error) ?? "")) throw error;
    return;
  }
  if (isOldServer(product)) assertProduct(product);
  if (!(product instanceof Object)) return;
  const server = "server" in product ? product.server : product;
  if ("getCapabilities" in server)
    assertNoResultEscapes(plugins, server.getCapabilities().extensions);
  if ("registerTool" in product) assertTools(product, plugins);
}

/** Throws if a tool of the server's own cannot be listed, or has the name of a plugin's tool. */
function assertTools(server: McpServer, plugins: readonly Plugin[]): void {
  const registered = getRegisteredTools(server);
  for (const [name, tool] of Object.entries(registered))
    if (tool.enabled) assertToolSchemas(name, tool);
  // A server that the factory hands out again may have been given the plugins' tools by an early request.
  const host = (server.server as { [HOST]?: HostServer })[HOST];
  for (const plugin of plugins) {
    if (!plugin.settings || host?.mount.plugins.includes(plugin)) continue;
    const twice = plugin.tools?.find(({ name }) => getOwn(registered, name));
    if (twice) throw new Error(describeNamesake(twice.name, plugin));
  }
}
