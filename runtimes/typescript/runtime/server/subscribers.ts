import type { Awaitable, Extension, Fields } from "../extension.js";
import { captureContext } from "./async-context.js";
import { publishToBus, subscribeToBus, type Bus } from "./bus.js";
import type { Context } from "./context.js";
import { INTERNAL_ERROR, rpcError, toError } from "./errors.js";
import { createNotification, type Notifier } from "./notifier.js";
import type { Message, PluginSubscriptions } from "./plugin.js";

/** Who may listen, and what each listener hears. */
export type Subscriptions<Filter, Notification, Own, Params> = {
  /** Checks a filter against the caller. Returns the part to acknowledge, or throws. Without it a verified caller is refused, and any other gets all that it asks for. */
  accept?(filter: Filter, context: Own): Awaitable<Filter | undefined>;
  /** Whether a published notification is for a listener with this accepted filter. `publish` needs it. */
  matches?(notification: Notification, filter: Filter, context: Own): boolean;
  /** Runs after the acknowledgement, to feed one listener until the context's signal aborts. */
  opened?(filter: Filter, context: Own & Notifier<Params>): Awaitable<void>;
  /** Carries what is published to every instance of the server. Without it, `publish` reaches this process. */
  bus?: Bus;
};

export type AnySubscriptions = Subscriptions<
  Fields,
  Message,
  Context,
  Record<string, Fields>
>;

type Subscriber = { deliver(message: Message): void; fail(error: Error): void };

/** The open subscriptions of one plugin. */
export function createSubscribers(
  extension: Extension,
  hooks: AnySubscriptions | undefined,
): {
  subscriptions: PluginSubscriptions | undefined;
  publish(name: string, params: Fields): void;
} {
  const subscribers = new Set<Subscriber>();
  const deliverToAll = (message: Message): void =>
    subscribers.forEach((subscriber) => subscriber.deliver(message));
  const failAll = (error: Error): void =>
    subscribers.forEach((subscriber) => subscriber.fail(error));
  const bus = hooks?.bus;
  let leaveBus: (() => void) | undefined;
  return {
    subscriptions: extension.filter && {
      filter: extension.filter,
      accept(filter, context) {
        if (hooks?.accept) return hooks.accept(filter, context);
        if (!hooks || !context.caller) return hooks && filter;
        throw rpcError(
          INTERNAL_ERROR,
          `The server has not said who may hear what: its plugin "${extension.id}" needs subscriptions.accept to serve a verified caller`,
        );
      },
      isReady: () => bus?.isReady?.() ?? true,
      open: (filter, context, send) =>
        new Promise((resolve, reject) => {
          // `matches` runs as the subscriber, whoever publishes.
          const asSubscriber = captureContext();
          const deliver = (message: Message): void => {
            if (hooks?.matches?.(message, filter, context)) void send(message);
          };
          // A client chose the filter, so if `matches` throws, that subscription ends and `publish` does not fail.
          const fail = (cause: unknown): void =>
            reject(
              new Error(
                `"${extension.id}" failed to match a filter: ${toError(cause).message}`,
                { cause },
              ),
            );
          const leave = (): void => {
            if (subscribers.delete(subscriber) && subscribers.size === 0)
              leaveBus?.();
          };
          const subscriber: Subscriber = {
            deliver: (message) =>
              void asSubscriber(() => deliver(message)).catch(fail),
            fail(error) {
              leave();
              // This is queued behind earlier deliveries, so the notifications from before the failure are still sent.
              void asSubscriber(() => reject(error));
            },
          };
          if (bus && subscribers.size === 0)
            leaveBus = subscribeToBus(bus, extension.id, deliverToAll, failAll);
          subscribers.add(subscriber);
          context.signal.addEventListener("abort", () => {
            leave();
            resolve();
          });
          const feeding = hooks?.opened?.(filter, {
            ...context,
            notify(name, params) {
              const message = createNotification(extension, name, params);
              return asSubscriber(() => send(message));
            },
          });
          Promise.resolve(feeding).catch(reject);
        }),
    },
    publish(name, params) {
      if (!hooks?.matches) {
        throw new TypeError(
          `The plugin "${extension.id}" needs subscriptions.matches to publish`,
        );
      }
      const message = createNotification(extension, name, params);
      if (bus) publishToBus(bus, extension.id, message);
      else deliverToAll(message);
    },
  };
}
