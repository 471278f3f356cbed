import { setTimeout } from "node:timers/promises";
import type { JsonObject } from "../../../generator/model/json.js";
import type { Message } from "../../../generator/plan/service.js";
import type { Call, Script } from "../../../generator/tools/mock/script.js";
import type { Fields } from "../runtime/extension.js";
import { createSdkPlugin } from "../runtime/sdk/plugin.js";
import type { Context } from "../runtime/server/context.js";
import { rpcError } from "../runtime/server/errors.js";
import type { Notifier } from "../runtime/server/notifier.js";
import type { Plugin } from "../runtime/server/plugin.js";
import { createDescriptor, toTable } from "./descriptor.js";

/** How often a subscription gets each of its notifications. */
const FEED_MS = 1000;

type Notifying = Context & Notifier<Record<string, Fields>>;

/** A plugin for each extension, as a user would write it, with handlers that follow the script. */
export function createPlugins(script: Script): Plugin[] {
  function answer(
    { method, extension }: Pick<Call, "method" | "extension">,
    params: JsonObject,
    context: Context,
  ): JsonObject {
    const reply = script.answer({
      method,
      extension,
      params,
      negotiated: context.legacy ? [] : Object.keys(context.extensions),
      isRetry: (context.inputResponses ?? params["requestState"]) !== undefined,
    });
    if ("error" in reply) {
      const { code, message, data } = reply.error;
      throw rpcError(code, message, data);
    }
    if (reply.needs && !context.legacy) context.requireExtension(reply.needs);
    return reply.result;
  }

  return script.extensions.map(({ service, advertised }) => {
    const { calls, subscription } = service;
    const send = async (
      notifications: Message[],
      cause: JsonObject,
      turn: number,
      context: Notifying,
    ) => {
      for (const each of notifications) {
        const params = script.makeNotification(each, cause, turn);
        if (params) await context.notify(each.name, params);
      }
    };
    return createSdkPlugin(createDescriptor(service, script), {
      settings: advertised,
      handlers: toTable(calls, ({ name, method, streams }) => [
        name,
        async (params: JsonObject | undefined, context: Notifying) => {
          const result = answer(
            { method, extension: service.id },
            params ?? {},
            context,
          );
          await send(streams, params ?? {}, 0, context);
          return result;
        },
      ]),
      // The runtime checks a notification only if it has a listener.
      notifications: toTable(service.fromClient, ({ name }) => [
        name,
        () => {},
      ]),
      // Every plugin can answer the core's methods, since a legacy connection may lack some of the plugins.
      around: toTable(script.coreMethods, (method) => [
        method,
        (params: JsonObject, context: Context) =>
          answer({ method, extension: undefined }, params, context),
      ]),
      // The runtime demands a decorator of a plugin that wraps tools/call beside Tasks. A mock has nothing to hide.
      decorate: { toolResult: (result: Fields) => result },
      decoratesToolResults: true,
      ...(subscription && {
        subscriptions: {
          async opened(filter: JsonObject, context: Notifying) {
            const { signal } = context;
            for (let turn = 0; !signal.aborted; turn++) {
              await send(subscription.notifications, filter, turn, context);
              await setTimeout(FEED_MS, undefined, { signal }).catch(() => {});
            }
          },
        },
      }),
    });
  });
}
