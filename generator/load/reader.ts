import { basename, dirname, relative, resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import type { Report } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import type { JsonValue } from "../model/json.js";
import type { Position } from "../model/position.js";
import { readBytes, listNames } from "./disk.js";
import { parseDocument, type Content } from "./document.js";
import type { Document } from "./source.js";

/** What every step of loading shares. */
export type Reader = {
  cwd: string;
  report: Report;
  /** The absolute path of every file read or looked for. */
  files: Set<string>;
  /** Whether the user allows Zod modules to run. */
  zod: boolean;
  /**
   * The definitions of the core in use, as they are written, which sources in code may import. The
   * map is empty until the core is read.
   */
  core: ReadonlyMap<string, JsonValue>;
  /** The inputs that the one being read requires, each with those of its schema files that are TypeScript. */
  required: { name: string; files: string[] }[];
};

export function createReader(
  cwd: string | undefined,
  report: Report,
  files = new Set<string>(),
): Reader {
  return {
    cwd: resolve(cwd ?? "."),
    report,
    files,
    zod: false,
    core: new Map(),
    required: [],
  };
}

/** A path as the user would type it. */
export function showPath({ cwd }: Reader, path: string): string {
  const near = relative(cwd, path) || ".";
  return near.length <= path.length ? near : path;
}

export function suggestFile(path: string): string | undefined {
  return didYouMean(basename(path), listNames(dirname(path)));
}

/** `at` is the place that names the file. Undefined if an error was reported. */
export function readContent(
  reader: Reader,
  path: string,
  at?: Position,
): Content | undefined {
  reader.files.add(path);
  const file = showPath(reader, path);
  try {
    return { path, file, bytes: readBytes(path) };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    reader.report.error(
      at ?? { file, line: 1, column: 1 },
      `Cannot read ${file}: ${describeCause(error)}.`,
      code === "ENOENT" ? suggestFile(path) : undefined,
    );
    return undefined;
  }
}

export function readDocument(
  reader: Reader,
  path: string,
  at?: Position,
): Document | undefined {
  const content = readContent(reader, path, at);
  return content && parseDocument(content, reader.report);
}

/** The system's own words for a failure, such as "permission denied". */
export function describeCause(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}
