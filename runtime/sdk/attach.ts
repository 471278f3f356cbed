import type {
  JSONRPCMessage,
  McpServerFactory,
  McpServer,
  MessageExtraInfo,
} from "@modelcontextprotocol/server";
import { UNCHECKED } from "../envelope.js";
import { fieldsAt, own, type Fields } from "../extension.js";
import { methodNotFound } from "../server/errors.js";
import { checkedParams, serveMethod } from "../server/methods.js";
import type { Mount } from "../server/mount.js";
import { onStream } from "../server/notifier.js";
import type { Plugin } from "../server/plugin.js";
import { wrapCoreMethods } from "./core-methods.js";
import { registerTool, serveCapability } from "./definitions.js";
import {
  guarded,
  hostRequest,
  negotiateOn,
  senderOn,
  type Served,
} from "./request.js";
import { hide, reveal } from "./result-kinds.js";

/** What a transport adds to each server. */
export type Wiring = {
  serveOn(served: Served): void;
  /** Sees each message that the server sends. */
  observe?(message: JSONRPCMessage): void;
};

/** A factory whose servers also serve the plugins. Over HTTP it runs for each request, so it only wires. */
export function withPlugins(
  factory: McpServerFactory,
  mount: Mount,
  wiring: Wiring,
): McpServerFactory {
  // A factory may hand out the same server again.
  const known = new WeakMap<object, Served>();
  return async (context) => {
    await mount.ready();
    const product = await factory(context);
    const server = "server" in product ? product.server : product;
    const served: Served = known.get(server) ?? {
      server,
      mount,
      modern: false,
      open: new Map(),
    };
    served.modern = context.era === "modern";
    if (known.has(server)) return product;

    try {
      addDefinitions(served, "server" in product ? product : undefined);
      wrapCoreMethods(served);
      for (const plugin of mount.plugins) addMethods(served, plugin);
      wrapTransport(served, wiring);
      wiring.serveOn(served);
    } catch (error) {
      // The SDK tells `onerror` that a factory failed, and without one says nothing.
      if (!mount.options.onerror) mount.report(error as Error);
      throw error;
    }
    known.set(server, served);
    return product;
  };
}

function addDefinitions(
  { server, mount }: Served,
  owner: McpServer | undefined,
): void {
  const capabilities = { ...mount.options.capabilities };
  for (const plugin of mount.offer().speaking) {
    for (const name of plugin.capabilities ?? []) capabilities[name] ??= {};
    if (plugin.resources) capabilities["resources"] ??= {};
  }
  // A stdio server outlives a change of settings, so it needs the tools of a plugin that is quiet for now.
  for (const plugin of mount.plugins.filter(({ settings }) => settings)) {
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

function addMethods(served: Served, plugin: Plugin): void {
  const { server, mount, open } = served;
  for (const method of Object.keys(plugin.methods ?? {})) {
    server.assertCanSetRequestHandler(method);
    server.setRequestHandler(method, { params: UNCHECKED }, (params, ctx) => {
      const { id, signal } = ctx.mcpReq;
      return guarded(mount, signal, async () => {
        signal.throwIfAborted();
        if (!served.modern) throw methodNotFound();
        const request = hostRequest(served, ctx);
        const negotiation = negotiateOn(served, request);
        const call = {
          method,
          params: {
            ...params,
            ...retryFields(open.get(id)),
            _meta: request._meta,
          },
        };
        const send = senderOn(served, ctx);
        return hide(
          await serveMethod(plugin, call, negotiation, (message) =>
            send(onStream(message, id)),
          ),
        );
      });
    });
  }
}

/** The fields that the SDK takes out of params, beside the envelope. */
function retryFields(sent: Fields = {}): Fields {
  return Object.fromEntries(
    Object.entries(sent).filter(
      ([key]) => key === "inputResponses" || key === "requestState",
    ),
  );
}

/** The SDK makes the transport itself, so `connect` is the one place to meet it. */
function wrapTransport(served: Served, wiring: Wiring): void {
  const { server, mount, open } = served;
  const connect = server.connect.bind(server);
  server.connect = (transport) => {
    open.clear();
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      if (!("method" in message)) open.delete(message.id);
      wiring.observe?.(message);
      return send(reveal(message), options);
    };
    // The SDK calls this before its own handlers, which see neither the envelope nor the caller.
    transport.onmessage = (message, extra) => {
      if (!("method" in message)) return;
      const { method, params } = message;
      if (!("id" in message)) {
        // A cancelled request gets no response.
        if (method === "notifications/cancelled")
          open.delete(params?.["requestId"]);
        receive(served, message, extra).catch(mount.report);
      } else {
        open.set(message.id, params ?? {});
      }
    };
    return connect(transport);
  };
}

/** Hands a client's notification to its plugin. One that was not negotiated has no answer, so it is dropped. */
async function receive(
  served: Served,
  { method, params = {} }: { method: string; params?: Fields | undefined },
  extra: MessageExtraInfo | undefined,
): Promise<void> {
  const plugin = served.mount.plugins.find(({ notifications }) =>
    own(notifications, method),
  );
  const entry = own(plugin?.notifications, method);
  if (!plugin || !entry) return;
  const context = negotiateOn(served, {
    caller: extra?.authInfo,
    _meta: fieldsAt(params, "_meta") ?? {},
    signal: new AbortController().signal,
    request: extra?.request,
    progress: async () => {},
  }).active.get(plugin);
  if (context?.negotiated)
    await entry.handle(checkedParams(method, params, entry.params), context);
}
