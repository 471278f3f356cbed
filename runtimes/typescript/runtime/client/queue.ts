import { abortWith } from "../waiting.js";
import { createExtensionError, type Subject } from "./errors.js";

const MAX_BACKLOG = 10_000;

export type StreamOptions = {
  /** Ends the stream or the subscription. */
  signal?: AbortSignal | undefined;
  /** How many notifications may wait for the loop. Default: 10,000. */
  maxBacklog?: number;
};

/** Carries the notifications of one request to one `for await` loop. */
export type Queue<Item> = {
  /** Adds what `decode` returns. If that throws, or too many are waiting, the queue fails. */
  push(decode: () => Item): void;
  /** Ends the loop after the items that are waiting. */
  end: () => void;
  /** Makes the loop throw after the items that are waiting. */
  fail: (error: unknown) => void;
  /** Throws what the queue has failed with, if it has. */
  throwIfFailed: () => void;
  /** Aborts when the request is no longer wanted. */
  signal: AbortSignal;
  items: AsyncIterable<Item>;
};

export function createQueue<Item>(
  subject: Subject,
  { signal, maxBacklog = MAX_BACKLOG }: StreamOptions,
): Queue<Item> {
  const waiting: Item[] = [];
  const stop = new AbortController();
  let outcome: { error: unknown } | "ended" | undefined;
  let wake: (() => void) | undefined;
  const untie = abortWith(stop, signal);
  const finish = (how: typeof outcome): void => {
    untie();
    outcome ??= how;
    wake?.();
  };
  const throwIfFailed = (): void => {
    if (typeof outcome === "object") throw outcome.error;
  };
  return {
    push(decode) {
      if (outcome) return;
      try {
        if (waiting.length >= maxBacklog) {
          throw createExtensionError(
            subject,
            { reason: "overflow" },
            `more than ${maxBacklog} notifications are waiting for the loop`,
          );
        }
        waiting.push(decode());
        wake?.();
      } catch (error) {
        finish({ error });
        stop.abort();
      }
    },
    end: () => finish("ended"),
    fail: (error) => finish({ error }),
    throwIfFailed,
    signal: stop.signal,
    items: {
      async *[Symbol.asyncIterator]() {
        try {
          while (waiting.length > 0 || !outcome) {
            if (waiting.length > 0) yield* waiting.splice(0, 1);
            else await new Promise<void>((resolve) => (wake = resolve));
          }
          throwIfFailed();
        } finally {
          stop.abort();
        }
      },
    },
  };
}
