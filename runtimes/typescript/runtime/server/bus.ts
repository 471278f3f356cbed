import { isFields, type Awaitable } from "../extension.js";
import { INTERNAL_ERROR, rpcError, type RpcError } from "./errors.js";
import type { Message } from "./plugin.js";

/** Carries published notifications between the instances of a server. The SDK's `ServerEventBus` is one. */
export type Bus = {
  /** Passes an event, which is JSON, to every listener of every instance, this one included. It handles its own failures. */
  publish(event: { kind: string }): void;
  /**
   * Returns a function that removes the listener. The bus calls `missed` whenever the listener
   * may have missed an event, before it passes on any later one.
   */
  subscribe(
    listener: (event: { kind: string }) => void,
    missed?: () => void,
  ): () => void;
  /** Whether events are getting through just now, for `/readyz`. */
  isReady?(): Awaitable<boolean>;
};

/** The SDK's listeners on a shared bus pass over a kind that they do not know. */
const KIND = "extension_notification";
const VERSION = 1;

/** What ends a subscription whose bus may have lost an event. */
export function createMissedEventsError(): RpcError {
  return rpcError(
    INTERNAL_ERROR,
    "The subscription may have missed notifications",
  );
}

export function publishToBus(
  bus: Bus,
  extension: string,
  message: Message,
): void {
  const event = { kind: KIND, version: VERSION, extension, ...message };
  bus.publish(event);
}

/** Passes on what any instance publishes for an extension, and fails for what it cannot pass on. Returns a function that stops it. */
export function subscribeToBus(
  bus: Bus,
  extension: string,
  listener: (message: Message) => void,
  fail: (error: Error) => void,
): () => void {
  const receive = (event: unknown): void => {
    if (!isFields(event)) return;
    const { kind, version, method, params } = event;
    if (kind !== KIND || event["extension"] !== extension) return;
    if (version === VERSION && typeof method === "string" && isFields(params))
      return listener({ method, params });
    const problem =
      version === VERSION
        ? "has no method or no params"
        : `has version ${String(version)}, and this release reads version ${VERSION}`;
    fail(new Error(`An event of "${extension}" on the bus ${problem}`));
  };
  return bus.subscribe(receive, () => fail(createMissedEventsError()));
}
