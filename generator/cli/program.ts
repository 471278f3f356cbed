import { constants } from "node:os";
import type { Argv } from "yargs";

type ProgramFlags = { timeout: number; "--"?: unknown[] };

/** Adds the flags of a command that starts the program given after `--`, and waits for its answers. */
export function withProgramFlags<Flags>(
  yargs: Argv<Flags>,
): Argv<Flags & ProgramFlags> {
  return keepWordsAfterDashes(yargs).option("timeout", {
    type: "number",
    default: 10,
    describe: "Seconds to wait for each answer",
  });
}

/** Gives the words after `--` to the command as they were typed: `1.0` is not `1`. */
export function keepWordsAfterDashes<Flags>(yargs: Argv<Flags>) {
  return (yargs as Argv<Flags & Pick<ProgramFlags, "--">>).parserConfiguration({
    "dot-notation": false,
    "populate--": true,
    "parse-positional-numbers": false,
  });
}

/** Turns the flags that `withProgramFlags` adds into the library's options. */
export function readProgram<Given extends ProgramFlags>({
  "--": words = [],
  timeout,
  ...others
}: Given) {
  return { ...others, command: words.map(String), timeoutMs: timeout * 1000 };
}

/** Runs work that must clean up when the user interrupts it. Returns undefined if it was interrupted. */
export async function runUntilInterrupted<T>(
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const interrupt = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      process.exitCode = 128 + constants.signals[signal];
      interrupt.abort();
    });
  }
  try {
    return await work(interrupt.signal);
  } catch (error) {
    if (interrupt.signal.aborted) return undefined;
    throw error;
  }
}
