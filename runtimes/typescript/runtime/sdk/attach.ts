import type { McpServer, McpServerFactory } from "@modelcontextprotocol/server";
import { assertPatchableServer } from "../sdk-patches/server/check.js";
import { instrument } from "../sdk-patches/server/instrumentation.js";
import { indexResources } from "../sdk-patches/server/resources.js";
import { toError } from "../server/errors.js";
import { assertRequirements } from "../server/mount-checks.js";
import {
  joinMounts,
  mountPlugins,
  type Mount,
  type MountOptions,
} from "../server/mount.js";
import { findOpenTelemetry } from "../server/telemetry.js";
import { watchConnections } from "./connection.js";
import { wrapCoreMethods } from "./core-methods.js";
import { addDefinitions } from "./definitions.js";
import { assertFactory, assertProduct } from "./factory.js";
import { addMethods } from "./methods.js";
import { HOST, type HostServer, type TransportHooks } from "./request.js";

/** Mounts the plugins of an entry point. */
export function mountAll<Options extends MountOptions>(
  factory: McpServerFactory,
  options: Options,
): Mount<Options> {
  assertPatchableServer();
  assertFactory(factory);
  assertRequirements(options.plugins);
  return mountPlugins(options);
}

/** A factory whose servers also serve the plugins. Over HTTP it runs for each request, so it does no costly work. */
export function wrapFactory(
  factory: McpServerFactory,
  mount: Mount,
  hooks: TransportHooks,
): McpServerFactory {
  // A factory may hand out the same server again.
  const known = new WeakSet();
  return async (context) => {
    await mount.ready();
    try {
      const product = await factory(context);
      assertProduct(product);
      if (!known.has(product)) attach(product, mount, hooks);
      known.add(product);
      return product;
    } catch (thrown) {
      // The SDK tells `onerror` that a factory failed, and without one says nothing.
      if (!mount.options.onerror) mount.report(thrown);
      throw toError(thrown);
    }
  };
}

/** The plugins' side of a server that `wrapFactory` made. */
export function getHost(product: McpServer | HostServer["server"]): HostServer {
  const server = "server" in product ? product.server : product;
  return (server as typeof server & { [HOST]: HostServer })[HOST];
}

/** Makes one of the SDK's servers serve some plugins, after those that it already has. */
export function attach(
  product: McpServer | HostServer["server"],
  mount: Mount,
  hooks: TransportHooks = {},
): void {
  const owner = "server" in product ? product : undefined;
  const server: HostServer["server"] & { [HOST]?: HostServer } =
    "server" in product ? product.server : product;
  let host = server[HOST];
  if (host) {
    host.mount = joinMounts(host.mount, mount);
    host.hooks = hooks;
  } else {
    host = {
      server,
      mount,
      open: new Map(),
      subscribed: new Map(),
      hooks,
      backlogs: mount.backlogs,
      indexResources: owner && (() => indexResources(owner)),
    };
    server[HOST] = host;
    wrapCoreMethods(host, owner);
    watchConnections(host);
    const registered = findOpenTelemetry();
    if (registered?.trace ?? registered?.metrics) instrument(server);
  }
  addDefinitions(server, owner, mount);
  for (const plugin of mount.plugins) addMethods(host, plugin);
  hooks.addListenHandler?.(host);
}
