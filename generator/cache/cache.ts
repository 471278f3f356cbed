import type { Formatter, FormatterName } from "../format/formatter.js";
import { openFormatter } from "../targets/choose.js";
import { isUnchanged, recordReads, type DiskRead } from "../load/disk.js";
import { computeSha256 } from "../text/sha256.js";
import { findCacheFile, readCacheFile, writeCacheFile } from "./file.js";
import { computeFingerprint } from "./fingerprint.js";

/** What is kept of the last run. */
type LastRun<Result> = {
  /** The hash of the options and of the generator itself. */
  key: string;
  /** What the run read from disk. It is null if the result also depends on something else, such as code that was run. */
  reads: DiskRead[] | null;
  /** By absolute path. */
  formatted: Record<string, FormattedFile>;
  result: Result;
};

type FormattedFile = {
  formatter: FormatterName;
  settings: string;
  /** The hash of the text before formatting. */
  source: string;
  text: string;
};

export type CacheOptions = {
  /** Identifies the invocation, such as by its folder and its output. Each name has one cache file. */
  name: unknown;
  /** All that the result depends on, apart from the user's files. */
  options: { cwd: string };
  /** Runs `build` in any case, so that a watch learns which files it reads. */
  alwaysBuild: boolean;
};

/**
 * Gives the last run's result if nothing that it depends on has changed.
 * Otherwise it runs `build`, with formatters that skip each file whose text is
 * as it was last time. The options and the result must be JSON.
 */
export async function withCache<Result>(
  { name, options, alwaysBuild }: CacheOptions,
  build: (open: typeof openFormatter) => Promise<Result>,
): Promise<Result> {
  const file = findCacheFile(name);
  const key = computeSha256(JSON.stringify([computeFingerprint(), options]));
  const last = readCacheFile(file) as LastRun<Result> | undefined;
  if (
    !alwaysBuild &&
    last?.key === key &&
    (await isCurrent(last, options.cwd))
  ) {
    return last.result;
  }

  const formatted: LastRun<Result>["formatted"] = {};
  const openCached: typeof openFormatter = async (name, options) =>
    wrapFormatter(
      name,
      await openFormatter(name, options),
      last?.formatted ?? {},
      formatted,
    );
  const { result, reads } = await recordReads(() => build(openCached));
  writeCacheFile(file, {
    key,
    reads,
    formatted,
    result,
  } satisfies LastRun<Result>);
  return result;
}

async function isCurrent(
  { reads, formatted }: LastRun<unknown>,
  cwd: string,
): Promise<boolean> {
  if (!reads?.every(isUnchanged)) return false;
  const opened: Partial<Record<FormatterName, Formatter>> = {};
  for (const [file, { formatter: name, settings }] of Object.entries(
    formatted,
  )) {
    const formatter = (opened[name] ??= await openFormatter(name, { cwd }));
    // An error in the formatter's configuration is left for the build to report.
    const current = await formatter
      .describeSettings(file)
      .catch(() => undefined);
    if (current !== settings) return false;
  }
  return true;
}

/** Wraps a formatter so that it reuses the results in `before`, and records every result in `now`. */
function wrapFormatter(
  name: FormatterName,
  formatter: Formatter,
  before: Record<string, FormattedFile>,
  now: Record<string, FormattedFile>,
): Formatter {
  return {
    ...formatter,
    async format(file, unformatted, how) {
      const settings = await formatter.describeSettings(file);
      const source = computeSha256(JSON.stringify([unformatted, how]));
      const known = before[file];
      const text =
        known?.source === source && known.settings === settings
          ? known.text
          : await formatter.format(file, unformatted, how);
      now[file] = { formatter: name, settings, source, text };
      return text;
    },
  };
}
