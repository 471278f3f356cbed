import { skillsPlugin, type SkillsPlugin } from "#generated/skills/server.js";
import type { Skill } from "#generated/skills/types.js";
import { invalidParams } from "#runtime/server/errors.js";
import { takeTurns } from "#runtime/waiting.js";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { openCatalog } from "./server/catalog.js";
import {
  findSkill,
  readDirectory,
  readFile,
  spellUri,
} from "./server/resources.js";
import { parseUri, toUri, type Path } from "./server/tree.js";

/** A file may have 16 MiB, so a caller who asks for hundreds at once must not have them all in memory. */
const READS_AT_ONCE = 4;

/** How a folder of skills is served. */
export type SkillsFolderOptions = {
  /** Whether to serve and advertise `resources/directory/read`. Default: false. */
  directoryRead?: boolean;
  /** Entries in a page of skills or of a directory. Default: 100. */
  pageSize?: number;
  /** How long, and by whom, an entry may be cached. Default: not at all. */
  cache?: { ttlMs: number; cacheScope: "public" | "private" };
};

/** The Skills plugin for a folder that holds a folder for each skill. A malformed skill stops it from starting. */
export function skillsFolder(
  location: string | URL,
  options: SkillsFolderOptions = {},
): SkillsPlugin {
  const { directoryRead = false, pageSize = 100, cache } = options;
  if (!Number.isInteger(pageSize) || pageSize < 1)
    throw new RangeError("pageSize must be a whole number, 1 or more");
  const root = resolve(
    typeof location === "string" ? location : fileURLToPath(location),
  );
  let report: (error: Error) => void;
  const catalog = openCatalog(root, (error) => report(error));
  const folder = { root, catalog };
  const inTurn = takeTurns(READS_AT_ONCE);

  async function readSkills(directories: Path[]): Promise<Skill[]> {
    const skills = [];
    for (const directory of directories)
      skills.push(await catalog.skill(directory));
    return skills.filter((skill) => skill !== undefined);
  }

  /** A cursor is the last URI of a page, so that a change on disk neither repeats nor skips an entry. */
  function takePage<T extends { uri: string }>(
    all: T[],
    cursor: string | undefined,
  ) {
    if (cursor !== undefined && !parseUri(cursor))
      throw invalidParams("The cursor is not one of this server's");
    const rest = all
      .filter(({ uri }) => uri > (cursor ?? ""))
      .sort((a, b) => (a.uri < b.uri ? -1 : 1));
    const last = rest.length > pageSize ? rest[pageSize - 1] : undefined;
    return {
      items: rest.slice(0, pageSize),
      next: last && { nextCursor: last.uri },
    };
  }

  return skillsPlugin({
    settings: directoryRead ? { directoryRead } : {},
    setup(host) {
      report = host.report;
      return catalog.check();
    },
    handlers: {
      async list({ cursor }) {
        const directories = (await catalog.directories()).map((path) => ({
          path,
          uri: toUri(path),
        }));
        const { items, next } = takePage(directories, cursor);
        return {
          skills: await readSkills(items.map(({ path }) => path)),
          ...next,
          ...cache,
        };
      },
      async get({ uri }) {
        const skill = await findSkill(folder, uri);
        if (!skill) throw invalidParams(`There is no skill at ${uri}`);
        return { skill, ...cache };
      },
      // The specification gives this result no cache hints, but the SDK's client requires them.
      async readDirectory({ uri, cursor }) {
        const resources = await readDirectory(folder, uri);
        if (!resources) throw invalidParams(`There is no directory at ${uri}`);
        const { items, next } = takePage(resources, cursor);
        return { resources: items, ...next, ...cache };
      },
    },
    resources: {
      spell: (uri) => spellUri(folder, uri),
      read: (uri) => inTurn(() => readFile(folder, uri)),
      async list() {
        const skills = await readSkills(await catalog.directories());
        return skills.map(({ uri, frontmatter: { name, description } }) => ({
          uri,
          name,
          description,
          mimeType: "text/markdown",
        }));
      },
    },
  });
}
