import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { checkSize } from "./limits.js";
import { sha256Of } from "./sha256.js";

// Every question that loading asks about the user's files. A result that was
// made from the answers stays right for as long as they stay the same.

const QUESTIONS = {
  kindOf(path: string): "file" | "folder" | undefined {
    try {
      return statSync(path).isDirectory() ? "folder" : "file";
    } catch {
      return undefined;
    }
  },

  namesIn(folder: string): string[] {
    try {
      return readdirSync(folder).sort();
    } catch {
      return [];
    }
  },

  bytesOf(path: string): Uint8Array {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new Error("it is a folder");
    if (!stats.isFile()) throw new Error("it is not a regular file");
    checkSize(stats.size);
    return readFileSync(path);
  },

  realPath: (path: string): string => realpathSync(path),

  findFile(folder: string, specifier: string): string {
    const local = resolvePath(folder, specifier);
    if (kindOf(local) || !/^[@\w][^\\]*\/./.test(specifier)) return local;
    const { resolve: exported } = createRequire(join(folder, "extension.json"));
    try {
      const path = exported(specifier);
      return isAbsolute(path) ? path : local;
    } catch {
      // Many packages ship a schema that their `exports` leave out.
      const paths = (exported.paths(specifier) ?? []).map((path) =>
        join(path, specifier),
      );
      return paths.find((path) => kindOf(path)) ?? local;
    }
  },
};

export const kindOf = noted("kindOf");
export const namesIn = noted("namesIn");
export const bytesOf = noted("bytesOf");
export const realPath = noted("realPath");
/** A path from a folder or, if nothing is there, a file in a package that is installed for that folder. */
export const findFile = noted("findFile");

/** Resolves a path that a file gives. Manifests travel between systems, so either slash divides it. */
export function resolvePath(folder: string, path: string): string {
  return resolve(folder, path.replaceAll("\\", "/"));
}

type Name = keyof typeof QUESTIONS;
type Question = (...paths: string[]) => unknown;

/** A question with the digest of its answer. Without one, it never holds. */
export type Observation = [name: Name, paths: string[], digest?: string];

/** Runs that overlap note each other's questions too, which only makes them more careful. */
const notebooks = new Set<Observation[]>();

/** Runs `work`, and gives its value with all that was asked meanwhile. */
export async function observe<T>(work: () => Promise<T>) {
  const observations: Observation[] = [];
  notebooks.add(observations);
  try {
    return { value: await work(), observations };
  } finally {
    notebooks.delete(observations);
  }
}

/** Says that the work rests on more than these questions, or has an effect, so that it must be done again next time. */
export function unrepeatable(): void {
  for (const notebook of notebooks) notebook.push(["kindOf", [""]]);
}

export function stillHolds([name, paths, digest]: Observation): boolean {
  try {
    return digestOf((QUESTIONS[name] as Question)(...paths)) === digest;
  } catch (error) {
    return String(error) === digest;
  }
}

function noted<N extends Name>(name: N) {
  const note = (paths: string[], digest: () => string) => {
    for (const notebook of notebooks) notebook.push([name, paths, digest()]);
  };
  const ask: Question = (...paths) => {
    try {
      const answer = (QUESTIONS[name] as Question)(...paths);
      note(paths, () => digestOf(answer));
      return answer;
    } catch (error) {
      note(paths, () => String(error));
      throw error;
    }
  };
  return ask as (typeof QUESTIONS)[N];
}

function digestOf(answer: unknown): string {
  return answer instanceof Uint8Array
    ? sha256Of(answer)
    : JSON.stringify([answer]);
}
