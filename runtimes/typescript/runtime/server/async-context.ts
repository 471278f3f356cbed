import type { Awaitable } from "../extension.js";

/** Runs work soon, in the order given, and settles as the work does. */
export type RunInContext = <T>(work: () => Awaitable<T>) => Promise<T>;

/**
 * Captures the current async context, where `AsyncLocalStorage` and OpenTelemetry keep a caller's data.
 * A function resumes from `await` in the context that it had, so this needs nothing of Node's.
 */
export function captureContext(): RunInContext {
  const waiting: (() => void)[] = [];
  let wake: () => void;
  void (async () => {
    for (;;) {
      await new Promise<void>((resolve) => (wake = resolve));
      while (waiting.length > 0) waiting.splice(0).forEach((job) => job());
    }
  })();
  return (work) =>
    new Promise((resolve) => {
      const attempt = async () => work();
      waiting.push(() => resolve(attempt()));
      wake();
    });
}

/** Runs work that belongs to no caller, in the context in which this file was loaded. */
export const outsideRequests: RunInContext = captureContext();
