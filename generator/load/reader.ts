import { readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import {
  basename,
  dirname,
  isAbsolute,
  join,
  relative,
  resolve,
} from "node:path";
import { getSystemErrorMap } from "node:util";
import type { Report } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import type { Position } from "../model/position.js";
import { parseDocument, type Content } from "./document.js";
import { LIMITS, MIB } from "./limits.js";
import type { Document } from "./source.js";

/** What every step of loading shares. */
export type Reader = {
  cwd: string;
  report: Report;
  /** The absolute path of every file read or looked for. */
  files: Set<string>;
};

export function createReader(
  cwd: string | undefined,
  report: Report,
  files = new Set<string>(),
): Reader {
  return { cwd: resolve(cwd ?? "."), report, files };
}

/** A path as the user would type it. */
export function shown({ cwd }: Reader, path: string): string {
  const near = relative(cwd, path) || ".";
  return near.length <= path.length ? near : path;
}

export function kindOf(path: string): "file" | "folder" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

export function similarFile(path: string): string | undefined {
  return didYouMean(basename(path), namesIn(dirname(path)));
}

/** Resolves a path that a file gives. Manifests travel between systems, so either slash divides it. */
export function resolvePath(folder: string, path: string): string {
  return resolve(folder, path.replaceAll("\\", "/"));
}

/** A path from a folder or, if nothing is there, a file in a package that is installed for that folder. */
export function findFile(folder: string, specifier: string): string {
  const local = resolvePath(folder, specifier);
  if (kindOf(local) || !/^[@\w][^\\]*\/./.test(specifier)) return local;
  const { resolve: exported } = createRequire(join(folder, "extension.json"));
  try {
    const path = exported(specifier);
    return isAbsolute(path) ? path : local;
  } catch {
    // Many packages ship a schema that their `exports` leave out.
    const paths = exported.paths(specifier) ?? [];
    return paths.map((path) => join(path, specifier)).find(kindOf) ?? local;
  }
}

/** `at` is the place that names the file. Undefined if a fault was reported. */
export function readContent(
  reader: Reader,
  path: string,
  at?: Position,
): Content | undefined {
  reader.files.add(path);
  const file = shown(reader, path);
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new Error("it is a folder");
    if (!stats.isFile()) throw new Error("it is not a regular file");
    checkSize(stats.size);
    return { path, file, bytes: readFileSync(path) };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    reader.report.error(
      at ?? { file, line: 1, column: 1 },
      `Cannot read ${file}: ${causeOf(error)}.`,
      code === "ENOENT" ? similarFile(path) : undefined,
    );
    return undefined;
  }
}

export function checkSize(bytes: number): void {
  if (bytes <= LIMITS.fileBytes) return;
  const limit = `${LIMITS.fileBytes / MIB} MiB`;
  throw new Error(`it is larger than ${limit}, which is the limit`);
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
export function causeOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}
