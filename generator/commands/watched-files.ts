import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { watch } from "chokidar";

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
    // Folders are watched, since a file may be missing, or replaced by a rename.
    const folders = [...this].map((file) => findNearestPresent(dirname(file)));
    const watcher = watch([...new Set(folders)], {
      depth: 0,
      ignoreInitial: true,
      ignorePermissionErrors: true,
      ignored: (path) =>
        !this.has(resolve(path)) && !folders.includes(resolve(path)),
    });
    const done = new AbortController();
    try {
      await new Promise<void>((settle, reject) => {
        const look = () => {
          const differs = ([file, state]: [string, string]) =>
            describeState(file) !== state;
          if (signal?.aborted || [...this.#states].some(differs)) settle();
        };
        signal?.addEventListener("abort", look, { signal: done.signal });
        watcher.on("ready", look).on("raw", look).on("error", reject);
      });
    } finally {
      done.abort();
      await watcher.close();
    }
  }
}

/** Gives a text that changes when a file does. For a missing file it is the part of the path that exists, so that a new folder on the way gets watched too. */
function describeState(file: string): string {
  try {
    const { ino, size, ctimeNs } = statSync(file, { bigint: true });
    return [ino, size, ctimeNs].join();
  } catch {
    return findNearestPresent(file);
  }
}

function findNearestPresent(path: string): string {
  const isEnd = existsSync(path) || dirname(path) === path;
  return isEnd ? path : findNearestPresent(dirname(path));
}
