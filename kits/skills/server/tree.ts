import type { Dirent } from "node:fs";
import { isGone, listInside } from "./disk.js";

export { isGone };

/** The names that lead from the served folder to a file or a directory. */
export type Path = string[];

export type Entry = { path: Path; kind: "file" | "directory" | "link" };

export const MANIFEST = "SKILL.md";
const SCHEME = "skill://";
/** Hidden files, such as `.env` and `.git`, and what systems and editors leave in a folder. */
const STRAY =
  /^\.|^~\$|~$|^(Thumbs\.db|desktop\.ini|Icon\r|__MACOSX|__pycache__)$/i;

/** Spelled as the SDK spells the URIs in an entry, which escapes less in a path than in its first name. */
export function toUri([first = "", ...rest]: Path): string {
  const names = rest.map((name) =>
    name.replace(/[^$&+,:;=@[\]|]+/g, encodeURIComponent),
  );
  return SCHEME + [encodeURIComponent(first), ...names].join("/");
}

export function parseUri(uri: string): Path | undefined {
  try {
    return uri.startsWith(SCHEME)
      ? uri.slice(SCHEME.length).split("/").map(decodeURIComponent)
      : undefined;
  } catch {
    return undefined;
  }
}

export function getName(path: Path): string {
  return path.at(-1) ?? "";
}

export function isManifest({ path, kind }: Entry): boolean {
  return kind !== "directory" && getName(path) === MANIFEST;
}

/** What is directly in a directory, which may have gone since it was listed. */
export async function listEntries(
  root: string,
  directory: Path,
): Promise<Entry[]> {
  const entries = await listInside(root, directory).catch(
    (error: unknown): Dirent[] => {
      if (directory.length > 0 && isGone(error)) return [];
      throw error;
    },
  );
  return entries
    .filter(({ name }) => !STRAY.test(name))
    .map((entry) => ({
      path: [...directory, entry.name],
      kind: entry.isFile()
        ? "file"
        : entry.isDirectory()
          ? "directory"
          : "link",
    }));
}

/** Everything under a directory. With `skip`, a subfolder that cannot be read is passed to it and left out. */
export async function listEntriesDeep(
  root: string,
  directory: Path,
  skip?: (subfolder: Path, error: Error) => void,
): Promise<Entry[]> {
  const entries = await listEntries(root, directory);
  const inner = entries
    .filter(({ kind }) => kind === "directory")
    .map(({ path }) =>
      listEntriesDeep(root, path, skip).catch((error: unknown) => {
        if (!skip) throw error;
        skip(path, error as Error);
        return [];
      }),
    );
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
    const entries: Entry[] = await listEntries(root, found.path);
    if (entries.some(isManifest)) skills.unshift(found.path);
    // macOS may store a file's name with decomposed accents, while the request
    // has them composed.
    found =
      entries.find((entry) => getName(entry.path) === name) ??
      entries.find(
        (entry) => getName(entry.path).normalize() === name.normalize(),
      );
  }
  return found && { ...found, skills };
}
