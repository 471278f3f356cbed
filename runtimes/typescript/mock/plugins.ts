import { setTimeout } from "node:timers/promises";
import type { JsonObject } from "../../../generator/model/json.js";
import type { Message } from "../../../generator/plan/service.js";
import type { Script } from "../../../generator/tools/mock/script.js";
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
export function pluginsOf(script: Script): Plugin[] {
  function answer(
    method: string,
    params: JsonObject,
    context: Context,
  ): JsonObject {
    const outcome = script.answer({
      method,
      params,
      negotiated: context.legacy ? [] : Object.keys(context.extensions),
      isRetry: (context.inputResponses ?? params["requestState"]) !== undefined,
    });
    if ("error" in outcome) {
      const { code, message, data } = outcome.error;
      throw rpcError(code, message, data);
    }
    if (outcome.needs && !context.legacy)
      context.requireExtension(outcome.needs);
    return outcome.result;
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
        const params = script.notification(each, cause, turn);
        if (params) await context.notify(each.name, params);
      }
    };
    return createSdkPlugin(createDescriptor(service, script), {
      settings: advertised,
      handlers: toTable(calls, ({ name, method, streams }) => [
        name,
        async (params: JsonObject | undefined, context: Notifying) => {
          const result = answer(method, params ?? {}, context);
          await send(streams, params ?? {}, 0, context);
          return result;
        },
      ]),
      // Whichever plugin comes first answers, since a connection may be without some of them.
      around: toTable(script.coreMethods, (method) => [
        method,
        (params: JsonObject, context: Context) =>
          answer(method, params, context),
      ]),
      // A mock's results are made up, so no rule need see them.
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
