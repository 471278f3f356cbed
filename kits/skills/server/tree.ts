import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";

/** The names that lead from the served folder to a file or a directory. */
export type Path = string[];

export type Entry = { path: Path; kind: "file" | "directory" | "link" };

export const MANIFEST = "SKILL.md";
const SCHEME = "skill://";

/** Spelled as the SDK spells the URIs in an entry, which escapes less in a path than in its first name. */
export function uriOf([first = "", ...rest]: Path): string {
  const names = rest.map((name) =>
    name.replace(/[^$&+,:;=@[\]|]+/g, encodeURIComponent),
  );
  return SCHEME + [encodeURIComponent(first), ...names].join("/");
}

export function pathOf(uri: string): Path | undefined {
  try {
    return uri.startsWith(SCHEME)
      ? uri.slice(SCHEME.length).split("/").map(decodeURIComponent)
      : undefined;
  } catch {
    return undefined;
  }
}

export function isManifest({ path, kind }: Entry): boolean {
  return kind !== "directory" && path.at(-1) === MANIFEST;
}

/** What is directly in a directory. Hidden files, such as `.env` and `.git`, are no part of a skill. */
export async function entriesIn(
  root: string,
  directory: Path,
): Promise<Entry[]> {
  const entries = await readdir(join(root, ...directory), {
    withFileTypes: true,
  }).catch((error: unknown): Dirent[] => {
    // A directory can go while it is walked.
    if (
      directory.length > 0 &&
      (error as NodeJS.ErrnoException).code === "ENOENT"
    )
      return [];
    throw error;
  });
  return entries
    .filter(({ name }) => !name.startsWith("."))
    .map((entry) => ({
      path: [...directory, entry.name],
      kind: entry.isFile()
        ? "file"
        : entry.isDirectory()
          ? "directory"
          : "link",
    }));
}

export async function entriesUnder(
  root: string,
  directory: Path,
): Promise<Entry[]> {
  const entries = await entriesIn(root, directory);
  const inner = entries
    .filter(({ kind }) => kind === "directory")
    .map(({ path }) => entriesUnder(root, path));
  return [...entries, ...(await Promise.all(inner)).flat()];
}

/**
 * Finds a path that a client sent, with the skills around it. Each name is
 * matched against a listing and never handed to the file system, so neither
 * `..` nor a link leads anywhere.
 */
export async function locate(
  root: string,
  path: Path,
): Promise<(Entry & { skills: Path[] }) | undefined> {
  let found: Entry | undefined = { path: [], kind: "directory" };
  const skills: Path[] = [];
  for (const name of path) {
    if (found?.kind !== "directory") return undefined;
    const entries: Entry[] = await entriesIn(root, found.path);
    if (entries.some(isManifest)) skills.unshift(found.path);
    found = entries.find((entry) => entry.path.at(-1) === name);
  }
  return found && { ...found, skills };
}
