import { getFields, isFields } from "../extension.js";
import { runWithTimeout } from "../waiting.js";
import type { Bus } from "./bus.js";
import { INTERNAL_ERROR, rpcError, type RpcError } from "./errors.js";
import type { Mount } from "./mount.js";

/** How long a server may take to close once its drain is over. A silent database would hold it for minutes. */
const CLOSE_MS = 3000;

/** What an HTTP server asks of its handler between its start and its close. */
export type Lifecycle = {
  /** Whether every plugin is set up and can serve just now. It never rejects. */
  isReady: () => Promise<boolean>;
  /** Refuses new work, and resolves when the rest has finished. The signal says when to stop waiting. */
  drain: (signal: AbortSignal) => Promise<void>;
};

/** Work that a closing server waits for. */
export type OpenWork = {
  /** Returns a function for when the work has ended. `interrupt` answers its client, if the server stops first. */
  add(interrupt?: (error: RpcError) => void): () => void;
  /** Resolves when there is none. */
  finished(): Promise<void>;
  interruptAll(): void;
};

export function trackWork(): OpenWork {
  const open = new Set<{
    interrupt: ((error: RpcError) => void) | undefined;
  }>();
  const waiters: (() => void)[] = [];
  return {
    add(interrupt) {
      const work = { interrupt };
      open.add(work);
      return () => {
        open.delete(work);
        if (open.size === 0) for (const wake of waiters.splice(0)) wake();
      };
    },
    finished: () =>
      new Promise((wake) => (open.size === 0 ? wake() : waiters.push(wake))),
    interruptAll() {
      for (const { interrupt } of [...open])
        interrupt?.(createInterruptedError("The server stopped"));
    },
  };
}

/** The answer to a request that was cut off, and may have had its effect. */
export function createInterruptedError(cause: string): RpcError {
  return rpcError(
    INTERNAL_ERROR,
    `${cause} before the request was answered, so its outcome is unknown`,
    { reason: "interrupted" },
  );
}

/** The error for a request that a closing server has not started. It is safe to send that request again. */
export function createClosingError(): RpcError {
  return rpcError(
    INTERNAL_ERROR,
    "The server is closing, and has not started the request",
    { reason: "closing" },
  );
}

/** The state of one entry point, from ready to draining. */
export function createLifecycle(
  { plugins, ready, report }: Pick<Mount, "plugins" | "ready" | "report">,
  bus?: Bus,
) {
  const work = trackWork();
  let draining = false;
  const askAll = async (): Promise<boolean> => {
    await ready();
    const parts = [
      bus,
      ...plugins,
      ...plugins.map((each) => each.subscriptions),
    ];
    const answers = await Promise.all(
      parts.map(async (part) => part?.isReady?.() ?? true),
    );
    return answers.every(Boolean);
  };
  // `/readyz` needs no token, so requests that come together share one check rather than each starting their own.
  let asking: Promise<boolean> | undefined;

  /** An answer or a notification is always taken, since a running call may be waiting for it. */
  const continuesWork = (message: unknown): boolean => {
    if (!isFields(message)) return false;
    const { method, id } = message;
    if (typeof method !== "string" || id === undefined) return true;
    const params = getFields(message, "params") ?? {};
    return plugins.some((plugin) => plugin.continuesWork?.(method, params));
  };

  const lifecycle: Lifecycle = {
    isReady: () =>
      (asking ??= askAll()
        .catch(() => false)
        .finally(() => (asking = undefined))),
    async drain(signal) {
      draining = true;
      await ready();
      await Promise.all(
        plugins.map(async (plugin) => {
          try {
            await plugin.drain?.(signal);
          } catch (cause) {
            report(
              new Error(`The plugin "${plugin.id}" failed to drain`, { cause }),
              { extension: plugin.id },
            );
          }
        }),
      );
      await work.finished();
    },
  };
  return {
    lifecycle,
    work,
    /** Whether the server takes a message now. A draining one takes only what its running work needs. */
    admits: (message: unknown): boolean => !draining || continuesWork(message),
  };
}

/** Stops a server. If `drainMs` is given, it stops within that time and three more seconds, whatever a plugin waits for. */
export async function drainAndClose(
  drainMs: number,
  drain: (signal: AbortSignal) => Promise<unknown>,
  close: () => Promise<void>,
): Promise<void> {
  if (drainMs === 0) return close();
  await runWithTimeout(drainMs, (signal) => drain(signal).catch(() => {}));
  await runWithTimeout(CLOSE_MS, close);
}
