import { readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { checkSize } from "./limits.js";

export function findKind(path: string): "file" | "folder" | undefined {
  try {
    // Most paths that are tried do not exist, and an error is slow to make.
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && (stats.isDirectory() ? "folder" : "file");
  } catch {
    return undefined;
  }
}

/** A folder that cannot be read has no names. */
export function listNames(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

export function readBytes(path: string): Uint8Array {
  const stats = statSync(path);
  if (stats.isDirectory()) throw new Error("it is a folder");
  if (!stats.isFile()) throw new Error("it is not a regular file");
  checkSize(stats.size);
  return readFileSync(path);
}

/** Resolves a path from a folder. If nothing is there, looks for it in the packages that are installed for that folder. */
export function findFile(folder: string, specifier: string): string {
  const local = resolvePath(folder, specifier);
  if (findKind(local) || !/^[@\w][^\\]*\/./.test(specifier)) return local;
  const { resolve: exported } = createRequire(join(folder, "extension.json"));
  try {
    const path = exported(specifier);
    return isAbsolute(path) ? path : local;
  } catch {
    // Many packages ship a schema that their `exports` leave out.
    const paths = (exported.paths(specifier) ?? []).map((path) =>
      join(path, specifier),
    );
    return paths.find((path) => findKind(path)) ?? local;
  }
}

/** Resolves a path that a file gives. Manifests travel between systems, so both kinds of slash are separators. */
export function resolvePath(folder: string, path: string): string {
  return resolve(folder, path.replaceAll("\\", "/"));
}
