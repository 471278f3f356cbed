import type {
  JSONRPCMessage,
  McpServerFactory,
  McpServer,
  MessageExtraInfo,
  Server,
  StandardSchemaV1,
} from "@modelcontextprotocol/server";
import { fieldsAt, own, type Fields } from "../extension.js";
import { METHOD_NOT_FOUND, rpcError } from "../server/errors.js";
import { checkedParams, serveMethod } from "../server/methods.js";
import type { Mount } from "../server/mount.js";
import { onStream } from "../server/notifier.js";
import type { Plugin } from "../server/plugin.js";
import { wrapCoreMethods } from "./core-methods.js";
import { registerTool, serveCapability } from "./definitions.js";
import {
  guarded,
  hostRequest,
  isModern,
  negotiateOn,
  senderUntil,
  wireParams,
} from "./request.js";
import { hide, reveal } from "./result-kinds.js";

/** Leaves params to the plugin, which checks them once they are whole again. */
export const UNCHECKED: { params: StandardSchemaV1<Fields> } = {
  params: {
    "~standard": {
      version: 1,
      vendor: "mcp-extgen",
      validate: (value) => ({ value: value as Fields }),
    },
  },
};

/** What a transport adds to each server. It returns an observer of what that server sends, if it needs one. */
export type Extend = (
  server: Server,
) => ((message: JSONRPCMessage) => void) | undefined;

/** A factory whose servers also serve the plugins. Over HTTP it runs for each request, so it only wires. */
export function withPlugins(
  factory: McpServerFactory,
  mount: Mount,
  extend: Extend,
): McpServerFactory {
  // A factory may hand out the same server again.
  const attached = new WeakSet<Server>();
  return async (context) => {
    await mount.ready;
    const product = await factory(context);
    const server = "server" in product ? product.server : product;
    if (attached.has(server)) return product;
    attached.add(server);

    addDefinitions(server, "server" in product ? product : undefined, mount);
    wrapCoreMethods(server, mount);
    for (const plugin of mount.plugins) addMethods(server, plugin, mount);
    wrapTransport(server, mount, extend(server));
    return product;
  };
}

function addDefinitions(
  server: Server,
  owner: McpServer | undefined,
  mount: Mount,
): void {
  const capabilities = { ...mount.options.capabilities };
  for (const plugin of mount.offer().speaking) {
    for (const name of plugin.capabilities ?? []) capabilities[name] ??= {};
    if (plugin.resources) capabilities["resources"] ??= {};
    for (const tool of plugin.tools ?? []) {
      if (!owner)
        throw new Error(
          `The plugin "${plugin.id}" has tools, so the factory must make an McpServer`,
        );
      registerTool(owner, plugin, tool);
    }
  }
  for (const [name, settings] of Object.entries(capabilities)) {
    if (owner && !(name in server.getCapabilities()))
      serveCapability(owner, name);
    server.registerCapabilities({ [name]: settings });
  }
}

function addMethods(server: Server, plugin: Plugin, mount: Mount): void {
  for (const method of Object.keys(plugin.methods ?? {})) {
    server.assertCanSetRequestHandler(method);
    server.setRequestHandler(method, UNCHECKED, (params, ctx) => {
      const { id, signal, notify } = ctx.mcpReq;
      return guarded(mount, signal, async () => {
        if (!isModern(server))
          throw rpcError(METHOD_NOT_FOUND, "Method not found");
        const request = hostRequest(ctx);
        const call = { method, params: wireParams(params, ctx, request) };
        const send = senderUntil(signal, mount, (message) =>
          notify(onStream(message, id)),
        );
        return hide(
          await serveMethod(
            plugin,
            call,
            negotiateOn(server, mount, request),
            send,
          ),
        );
      });
    });
  }
}

/** The SDK makes the transport itself, so `connect` is the one place to meet it. */
function wrapTransport(
  server: Server,
  mount: Mount,
  observe: ReturnType<Extend>,
): void {
  const connect = server.connect.bind(server);
  server.connect = (transport) => {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      observe?.(message);
      return send(reveal(message), options);
    };
    // The SDK calls this before its own handlers, which see neither the envelope nor the caller.
    transport.onmessage = (message, extra) => {
      if ("id" in message || !("method" in message)) return;
      receive(server, mount, message, extra).catch(mount.report);
    };
    return connect(transport);
  };
}

/** Hands a client's notification to its plugin. One that was not negotiated has no answer, so it is dropped. */
async function receive(
  server: Server,
  mount: Mount,
  { method, params = {} }: { method: string; params?: Fields | undefined },
  extra: MessageExtraInfo | undefined,
): Promise<void> {
  const plugin = mount.plugins.find(({ notifications }) =>
    own(notifications, method),
  );
  const entry = own(plugin?.notifications, method);
  if (!plugin || !entry) return;
  const context = negotiateOn(server, mount, {
    caller: extra?.authInfo,
    _meta: fieldsAt(params, "_meta") ?? {},
    signal: new AbortController().signal,
    request: extra?.request,
    progress: async () => {},
  }).active.get(plugin);
  if (context?.negotiated)
    await entry.handle(checkedParams(method, params, entry.params), context);
}
