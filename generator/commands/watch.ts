import { setTimeout } from "node:timers/promises";
import {
  generate,
  type GenerateOptions,
  type GenerateResult,
} from "./generate.js";
import { WatchedFiles } from "./watched-files.js";

export type WatchOptions = Omit<GenerateOptions, "check"> & {
  /** Called after each run that succeeds. */
  onResult: (result: GenerateResult) => void;
  /** Called after each run that fails, with an `InputError` for bad input. Watching goes on. */
  onError: (error: unknown) => void;
  /** Ends the watch. */
  signal?: AbortSignal;
};

/** An editor may save in several steps, so a run waits this long after a change. */
const SETTLE_MS = 10;

/**
 * Generates now, and again whenever a file that the last run read or looked
 * for changes. Resolves once `signal` aborts. Rejects if there is nothing to watch.
 */
export async function watch({
  onResult,
  onError,
  signal,
  ...options
}: WatchOptions): Promise<void> {
  while (!signal?.aborted) {
    const watched = new WatchedFiles();
    await generate(options, watched).then(onResult, (error: unknown) => {
      if (watched.size === 0) throw error;
      onError(error);
    });
    await watched.changed(signal);
    await setTimeout(SETTLE_MS);
  }
}
