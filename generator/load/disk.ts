import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { checkSize } from "./limits.js";
import { computeSha256 } from "../text/sha256.js";

// Loading reads the user's files only through these functions. Their calls are
// recorded, so that the cache can tell whether a run would see the same again.

const READS = {
  findKind(path: string): "file" | "folder" | undefined {
    try {
      return statSync(path).isDirectory() ? "folder" : "file";
    } catch {
      return undefined;
    }
  },

  listNames(folder: string): string[] {
    try {
      return readdirSync(folder).sort();
    } catch {
      return [];
    }
  },

  readBytes(path: string): Uint8Array {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new Error("it is a folder");
    if (!stats.isFile()) throw new Error("it is not a regular file");
    checkSize(stats.size);
    return readFileSync(path);
  },

  findRealPath: (path: string): string => realpathSync(path),

  findFile(folder: string, specifier: string): string {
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
  },
};

export const findKind = recordCalls("findKind");
export const listNames = recordCalls("listNames");
export const readBytes = recordCalls("readBytes");
export const findRealPath = recordCalls("findRealPath");
/** Resolves a path from a folder. If nothing is there, looks for it in the packages that are installed for that folder. */
export const findFile = recordCalls("findFile");

/** Resolves a path that a file gives. Manifests travel between systems, so both kinds of slash are separators. */
export function resolvePath(folder: string, path: string): string {
  return resolve(folder, path.replaceAll("\\", "/"));
}

type ReadName = keyof typeof READS;
type Read = (...paths: string[]) => unknown;

/** One call of a function above, with a digest of what it gave or threw. */
export type DiskRead = [name: ReadName, paths: string[], digest: string];

/** Runs that overlap in one process record each other's reads too, which at worst makes the cache miss. */
const recordings = new Set<{ reads: DiskRead[] | null }>();

/** Runs `work`, and gives its result with the reads made meanwhile. They are null after `preventCaching`. */
export async function recordReads<T>(work: () => Promise<T>) {
  const recording: { reads: DiskRead[] | null } = { reads: [] };
  recordings.add(recording);
  try {
    const result = await work();
    return { result, reads: recording.reads };
  } finally {
    recordings.delete(recording);
  }
}

/** Says that this run depends on more than its recorded reads, or has an effect, so the next must do it all again. */
export function preventCaching(): void {
  for (const recording of recordings) recording.reads = null;
}

/** Repeats a recorded read, and says whether its result is still the same. */
export function isUnchanged([name, paths, digest]: DiskRead): boolean {
  try {
    return makeDigest((READS[name] as Read)(...paths)) === digest;
  } catch (error) {
    return makeDigest(error) === digest;
  }
}

function recordCalls<Name extends ReadName>(name: Name) {
  const read: Read = (...paths) => {
    let outcome: unknown;
    try {
      return (outcome = (READS[name] as Read)(...paths));
    } catch (error) {
      outcome = error;
      throw error;
    } finally {
      for (const { reads } of recordings) {
        reads?.push([name, paths, makeDigest(outcome)]);
      }
    }
  };
  return read as (typeof READS)[Name];
}

function makeDigest(outcome: unknown): string {
  if (outcome instanceof Uint8Array) return computeSha256(outcome);
  return outcome instanceof Error ? String(outcome) : JSON.stringify([outcome]);
}
