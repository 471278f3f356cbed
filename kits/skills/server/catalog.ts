import type { Skill } from "#generated/skills/types.js";
import {
  SKILL_LIMITS,
  SkillCatalogError,
  skillEntry,
} from "@modelcontextprotocol/server/ext/skills";
import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { readInside } from "./disk.js";
import {
  listEntriesDeep,
  isGone,
  isManifest,
  getName,
  MANIFEST,
  type Entry,
  type Path,
} from "./tree.js";

/**
 * Some file systems record times in steps this long. A file that changed more
 * recently could change again without a new change time, so it is not cached.
 */
const SETTLED_MS = 2000;
const MISNAMED = /^skill\.md(\.txt)?$/i;
const NO_LINKS =
  "links and special files are not served. Copy the file instead";

/** The skills in a folder as they are on disk now. A skill's files are read again only when one has changed. */
export type Catalog = {
  /** The directory of each skill at or under a directory. */
  directories(under?: Path): Promise<Path[]>;
  /** A skill's entry, or undefined if it is malformed, which is reported once. */
  skill(directory: Path): Promise<Skill | undefined>;
  read(file: Path): Promise<Uint8Array>;
  /** Throws an error that names every malformed skill. */
  check(): Promise<void>;
};

export function openCatalog(
  root: string,
  report: (error: Error) => void,
): Catalog {
  const built = new Map<string, { stamp: string; outcome: Skill | Error }>();
  const reported = new Map<string, string>();
  const read = (file: Path) => readInside(root, file);
  const createError = (path: Path, cause: string) =>
    new Error(`${join(root, ...path)}: ${cause}`);

  async function build(
    directory: Path,
    entries: Entry[],
  ): Promise<Skill | Error> {
    const contents = entries.map(
      async ({ path }) =>
        [path.slice(directory.length).join("/"), await read(path)] as const,
    );
    const named = Object.fromEntries(await Promise.all(contents));
    const entry: Promise<object> = skillEntry(directory.join("/"), named);
    // Without `strict`, the SDK's type for an entry has optional `resources`.
    return (entry as Promise<Skill>).catch((error: unknown) => {
      const causes =
        error instanceof SkillCatalogError ? error.problems : [error as Error];
      return createError(
        [...directory, MANIFEST],
        causes.map(({ message }) => message).join("; "),
      );
    });
  }

  /** A skill's entry, or what is wrong with its content. An error of the disk is thrown, so that it is not cached. */
  async function examine(directory: Path): Promise<Skill | Error> {
    if (directory.length === 0)
      return createError(
        [MANIFEST],
        "serve the folder that holds this skill's folder",
      );
    const entries = (await listEntriesDeep(root, directory)).filter(
      ({ kind }) => kind !== "directory",
    );
    const link = entries.find(({ kind }) => kind === "link");
    if (link) return createError(link.path, NO_LINKS);
    if (entries.length > SKILL_LIMITS.files) {
      return createError(
        directory,
        `has ${entries.length} files, and the limit is ${SKILL_LIMITS.files}`,
      );
    }
    const stats = await Promise.all(
      entries.map(({ path }) => lstat(join(root, ...path))),
    );
    const bytes = stats.reduce((sum, { size }) => sum + size, 0);
    if (bytes > SKILL_LIMITS.bytes) {
      return createError(
        directory,
        `has ${bytes} bytes, and the limit is ${SKILL_LIMITS.bytes}`,
      );
    }

    const key = directory.join("/");
    const stamp = JSON.stringify([
      entries,
      stats.map(({ ino, size, ctimeMs }) => [ino, size, ctimeMs]),
    ]);
    const known = built.get(key);
    if (known?.stamp === stamp) return known.outcome;
    const isSettled = stats.every(
      ({ ctimeMs }) => Date.now() - ctimeMs > SETTLED_MS,
    );
    const outcome = await build(directory, entries);
    if (isSettled) built.set(key, { stamp, outcome });
    return outcome;
  }

  /** An editor's save can remove a file between the listing and the reading, so a failure is tried once more. */
  const examineTwice = (directory: Path) =>
    examine(directory)
      .catch(() => examine(directory))
      .catch((error: unknown) =>
        createError(directory, (error as Error).message),
      );

  const listSkillDirectories = (entries: Entry[]) =>
    entries.filter(isManifest).map(({ path }) => path.slice(0, -1));

  function reportOnce(directory: Path, error: Error): void {
    const key = directory.join("/");
    if (reported.get(key) !== error.message) report(error);
    reported.set(key, error.message);
  }

  /** Drops what is remembered about directories that are no longer among these. */
  function keepOnly(directories: Path[]): void {
    const keys = new Set(directories.map((path) => path.join("/")));
    for (const memory of [built, reported])
      for (const key of memory.keys()) if (!keys.has(key)) memory.delete(key);
  }

  return {
    read,
    async directories(under = []) {
      const unreadable: Path[] = [];
      const skills = listSkillDirectories(
        await listEntriesDeep(root, under, (path, { message }) => {
          unreadable.push(path);
          reportOnce(path, createError(path, message));
        }),
      );
      if (under.length === 0) keepOnly([...skills, ...unreadable]);
      return skills;
    },
    async skill(directory) {
      const outcome = await examineTwice(directory);
      if ("uri" in outcome) {
        reported.delete(directory.join("/"));
        return outcome;
      }
      reportOnce(directory, outcome);
      return undefined;
    },
    async check() {
      const entries = await listEntriesDeep(root, []).catch(
        (error: unknown) => {
          throw isGone(error)
            ? createError([], "is not a folder of skills")
            : error;
        },
      );
      const skills = listSkillDirectories(entries);
      const isInSkill = (path: Path) =>
        skills.some((skill) => skill.every((name, at) => name === path[at]));
      const outcomes: (Skill | Error)[] = entries.flatMap(({ path, kind }) => {
        if (kind === "link") return createError(path, NO_LINKS);
        return kind === "file" &&
          MISNAMED.test(getName(path)) &&
          !isInSkill(path)
          ? createError(path, `must be named ${MANIFEST}`)
          : [];
      });
      for (const directory of skills)
        outcomes.push(await examineTwice(directory));
      const messages = new Set(
        outcomes.flatMap((outcome) =>
          "uri" in outcome ? [] : outcome.message,
        ),
      );
      if (messages.size > 0)
        throw new Error(
          `These skills cannot be served:\n${[...messages].join("\n")}`,
        );
    },
  };
}
