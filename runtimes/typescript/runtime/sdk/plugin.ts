import type {
  InputRequest,
  JSONObject,
  ServerExtension,
  ServerExtensionContext,
} from "@modelcontextprotocol/server";
import { asJson, LISTEN } from "../envelope.js";
import { getOwn, type Extension } from "../extension.js";
import {
  carry,
  type CallbackResult,
} from "../sdk-patches/server/callback-results.js";
import { assertPatchableServer } from "../sdk-patches/server/check.js";
import { findContext } from "../server/context.js";
import { createPlugin, type GeneratedPlugin } from "../server/handlers.js";
import { readInputResponse } from "../server/input-requests.js";
import { OTHER_RELEASE } from "../server/mount-checks.js";
import { mountPlugins, type Mount } from "../server/mount.js";
import { RUNTIME_VERSION, type Plugin, type Setup } from "../server/plugin.js";
import { attach } from "./attach.js";

/** A generated plugin, which is also an extension of the SDK's `McpServer`. */
export type SdkPlugin<Own> = GeneratedPlugin<Own> & ServerExtension;

type RequestsOf<Requests> = {
  [Method in keyof Requests]: Requests[Method] extends { params: infer Params }
    ? { method: Method; params: Params }
    : never;
}[keyof Requests];

/** Asks with an extension's own kinds of input request. `Requests` holds their params and results, by wire name. */
export type InputRequester<Requests> = {
  /** An `input_required` result for a tool, prompt or resource. The request fails with -32021 unless the client can answer it all. */
  inputRequired(result: {
    inputRequests: Record<string, RequestsOf<Requests> | InputRequest>;
    requestState?: string;
  }): CallbackResult;
  /** The client's answer under a key, or undefined before it was asked. A malformed one fails the request with -32602. */
  inputResponse<Method extends keyof Requests>(
    ctx: object,
    key: string,
    method: Method,
  ):
    | (Requests[Method] extends { result: infer Result } ? Result : never)
    | undefined;
};

/** Makes a plugin for the SDK. Generated code gives it its type. */
export function createSdkPlugin(extension: Extension, options: object): Plugin {
  const plugin = createPlugin(extension, options);
  const hooks = {
    setup: plugin.setup?.bind(plugin),
    close: plugin.close?.bind(plugin),
  };
  // As an SDK extension the plugin has no entry point that mounts it, so it mounts itself. It keeps that mount,
  // because the SDK calls `setup` again for each HTTP request.
  let mount: Mount | undefined;

  const added = {
    setup(this: Plugin, given: Setup | ServerExtensionContext) {
      if (!("mcp" in given)) {
        if (given.version !== RUNTIME_VERSION) throw new Error(OTHER_RELEASE);
        return hooks.setup?.(given);
      }
      if ("subscriptions" in options || getOwn(this.around, LISTEN)) {
        throw new Error(
          `The plugin "${this.id}" serves ${LISTEN}, which an SDK extension cannot. Pass it in the plugins of createFetchHandler or serveStdio`,
        );
      }
      mount ??= mountAlone({ ...this, ...hooks } as Plugin);
      this.mounted = true;
      for (const id of this.requires ?? [])
        given.require(id as `${string}/${string}`);
      // What a function gives is advertised by the stages, which know the request.
      if (typeof this.settings === "object")
        given.capability(this.settings as JSONObject);
      attach(given.mcp, mount);
      return undefined;
    },
    close: () => (mount ? mount.close() : hooks.close?.()),
    inputRequired: (result: object) =>
      carry({ ...asJson(result), resultType: "input_required" }),
    inputResponse: (ctx: object, key: string, method: string) =>
      readInputResponse(plugin, findContext(ctx, plugin.id), key, method),
  };
  return Object.assign(plugin, added);
}

function mountAlone(plugin: Plugin): Mount {
  assertPatchableServer();
  const mount = mountPlugins({ plugins: [plugin] });
  mount.started().catch(mount.report);
  return mount;
}
