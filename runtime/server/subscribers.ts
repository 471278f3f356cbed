import type { Awaitable, Extension, Fields } from "../extension.js";
import type { Context } from "./context.js";
import { messageOf, type Notifying } from "./notifier.js";
import type { Message, PluginSubscriptions, Send } from "./plugin.js";

/** Who may listen, and what each listener hears. */
export type Subscriptions<Filter, Notification, Own, Params> = {
  /** Checks a filter against the caller. Returns the part to acknowledge, or throws. Default: all of it. */
  accept?(filter: Filter, context: Own): Awaitable<Filter | undefined>;
  /** Whether a published notification is for a listener with this accepted filter. */
  matches?(notification: Notification, filter: Filter, context: Own): boolean;
  /** Runs after the acknowledgement, to feed one listener until the context's signal aborts. */
  opened?(filter: Filter, context: Own & Notifying<Params>): Awaitable<void>;
};

export type AnySubscriptions = Subscriptions<
  Fields,
  Message,
  Context,
  Record<string, Fields>
>;

type Subscriber = { filter: Fields; context: Context; send: Send };

/** The open subscriptions of one plugin. */
export function createSubscribers(
  extension: Extension,
  hooks: AnySubscriptions | undefined,
): {
  subscriptions: PluginSubscriptions | undefined;
  publish(member: string, params: Fields): void;
} {
  const subscribers = new Set<Subscriber>();
  return {
    subscriptions: extension.filter && {
      filter: extension.filter,
      accept: (filter, context) =>
        hooks?.accept ? hooks.accept(filter, context) : hooks && filter,
      open(filter, context, send) {
        const subscriber = { filter, context, send };
        subscribers.add(subscriber);
        context.signal.addEventListener("abort", () =>
          subscribers.delete(subscriber),
        );
        return hooks?.opened?.(filter, {
          ...context,
          notify: (member, params) =>
            send(messageOf(extension, member, params)),
        });
      },
    },
    publish(member, params) {
      if (!hooks?.matches) {
        throw new TypeError(
          `The plugin "${extension.id}" needs subscriptions.matches to publish`,
        );
      }
      const message = messageOf(extension, member, params);
      for (const { filter, context, send } of subscribers) {
        if (hooks.matches(message, filter, context)) void send(message);
      }
    },
  };
}
