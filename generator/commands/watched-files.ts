import { setMaxListeners } from "node:events";
import { existsSync, realpathSync, statSync, watch } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";

/**
 * Absolute paths, each with its state when it was added. A change is detected by
 * comparing states and not by an event, so a save during a run is not missed.
 */
export class WatchedFiles extends Set<string> {
  readonly #states = new Map<string, string>();

  override add(file: string): this {
    if (!this.has(file)) this.#states.set(file, describeState(file));
    return super.add(file);
  }

  /** Resolves when a file has changed, appeared or gone, or `signal` aborts. */
  async changed(signal: AbortSignal | undefined): Promise<void> {
    // The watchers start afresh after each event, since a folder on the way may have appeared or been replaced.
    while (!signal?.aborted && !this.#hasChanged()) {
      const done = new AbortController();
      // Each folder's watcher listens for it.
      setMaxListeners(0, done.signal);
      try {
        await new Promise<void>((wake) => {
          const folders = this.#listFolders();
          for (const folder of folders) watchFolder(folder, done.signal, wake);
          signal?.addEventListener("abort", () => wake(), {
            signal: done.signal,
          });
          const isStale = !isDeepStrictEqual(folders, this.#listFolders());
          if (isStale || this.#hasChanged()) wake();
        });
      } finally {
        done.abort();
      }
    }
  }

  #hasChanged(): boolean {
    return [...this].some(
      (file) => describeState(file) !== this.#states.get(file),
    );
  }

  /** Folders are watched, since a file may be missing, or replaced by a rename. A link is edited in its target's folder. */
  #listFolders(): string[] {
    const targets = [...this]
      .filter(existsSync)
      .map((file) => realpathSync.native(file));
    const parents = new Set([...this, ...targets].map((file) => dirname(file)));
    return [...new Set([...parents].map(findNearestPresent))];
  }
}

function watchFolder(folder: string, signal: AbortSignal, wake: () => void) {
  try {
    watch(folder, { signal }, () => wake()).on("error", () => wake());
  } catch (error) {
    // The folder has just gone, or it is one above the project that the user may not list.
    const { code = "" } = error as NodeJS.ErrnoException;
    if (!["ENOENT", "EACCES", "EPERM"].includes(code)) throw error;
  }
}

/** Gives a text that changes when a file does. */
function describeState(file: string): string {
  try {
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    return stats ? [stats.ino, stats.size, stats.ctimeNs].join() : "missing";
  } catch {
    return "missing";
  }
}

function findNearestPresent(path: string): string {
  const isEnd = existsSync(path) || dirname(path) === path;
  return isEnd ? path : findNearestPresent(dirname(path));
}
