import { raceWithSignal } from "#runtime/waiting.js";

/** A task whose result the client has yet to collect. */
export type SavedTask = {
  taskId: string;
  /** The name of the tool that was called. */
  tool: string;
  /** The `key` of the call, if it had one. */
  key?: string;
};

/** Where a client keeps the ids of its unfinished tasks. Use one for each server and caller. */
export type SavedTasks = {
  save(task: SavedTask): Promise<void>;
  remove(taskId: string): Promise<void>;
  list(): Promise<SavedTask[]>;
  /**
   * Waits for the lock of this name, takes it, and returns the function that
   * releases it. If a store has this method, clients that share it start only
   * one task for each key.
   */
  lockKey?(name: string, signal: AbortSignal): Promise<() => Promise<void>>;
};

/**
 * Returns a function that starts the job of a key only once. Calls that arrive
 * while it is starting get the same task or result. If the start fails, the
 * next of them tries.
 */
export function shareStartsByKey<Started extends object>(
  saved: SavedTasks | undefined,
) {
  const starting = new Map<string, Promise<Started>>();

  async function startWhileLocked(
    name: string,
    signal: AbortSignal,
    start: () => Promise<Started>,
  ) {
    const release = await saved?.lockKey?.(name, signal);
    try {
      return await start();
    } finally {
      await release?.();
    }
  }

  return async (
    ...[name, signal, start]: Parameters<typeof startWhileLocked>
  ) => {
    while (starting.has(name)) {
      const other = starting.get(name)?.catch(() => undefined);
      const started = await raceWithSignal(other, signal);
      if (started) return started;
    }
    const own = startWhileLocked(name, signal, start).finally(() =>
      starting.delete(name),
    );
    starting.set(name, own);
    return own;
  };
}
