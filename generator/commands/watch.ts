import { setTimeout } from "node:timers/promises";
import {
  generatorFor,
  type GenerateOptions,
  type GenerateResult,
} from "./generate.js";

export type WatchOptions = Omit<GenerateOptions, "check"> & {
  /** Called after each run that succeeds. */
  onResult: (result: GenerateResult) => void;
  /** Called after each run that fails, with an `InputError` for bad input. Watching goes on. */
  onError: (error: unknown) => void;
  /** Ends the watch. */
  signal?: AbortSignal;
};

/** An editor may save in several steps. */
const SETTLE_MS = 10;

/**
 * Generates now, and again whenever a file that the last run read or missed
 * changes. Resolves once `signal` aborts. Rejects if there is nothing to watch.
 */
export async function watch({
  onResult,
  onError,
  signal,
  ...options
}: WatchOptions): Promise<void> {
  const { WatchedFiles } = await import("./watched-files.js");
  const generate = generatorFor(options);
  while (!signal?.aborted) {
    const sources = new WatchedFiles();
    await generate(sources).then(onResult, (error: unknown) => {
      if (sources.size === 0) throw error;
      onError(error);
    });
    await sources.changed(signal);
    await setTimeout(SETTLE_MS);
  }
}
