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
   * Waits until nobody else holds the lock of this name, takes it, and gives the function that releases it.
   * With it, several clients that share the store start one task for one key.
   */
  lockKey?(name: string, signal: AbortSignal): Promise<() => Promise<void>>;
};

/**
 * Gives a function that lets one call at a time start the job of a key. Calls
 * that arrive meanwhile share its outcome. If it fails, the next one tries.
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
