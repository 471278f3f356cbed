import type { Resource } from "#generated/core/types.js";
import type { Skill } from "#generated/skills/types.js";
import { DIRECTORY_MIME_TYPE } from "@modelcontextprotocol/server/ext/skills";
import mime from "mime";
import { isUtf8 } from "node:buffer";
import type { Catalog } from "./catalog.js";
import {
  listEntries,
  isGone,
  isManifest,
  locate,
  getName,
  parseUri,
  toUri,
  type Path,
} from "./tree.js";

/** A served folder and its skills. */
export type Folder = { root: string; catalog: Catalog };

async function find({ root }: Folder, uri: string) {
  const path = parseUri(uri);
  return path && locate(root, path);
}

/**
 * The URI under which a file or a directory is listed. Other spellings lead to
 * it too, with more escapes or with decomposed accents.
 */
export async function spellUri(
  folder: Folder,
  uri: string,
): Promise<string | undefined> {
  const found = await find(folder, uri);
  return found && toUri(found.path);
}

async function isAnyServed(
  { catalog }: Folder,
  directories: Path[],
): Promise<boolean> {
  for (const directory of directories)
    if (await catalog.skill(directory)) return true;
  return false;
}

function findMimeType(path: Path): string | undefined {
  const name = getName(path);
  // The `mime` package lists `.ts` as a kind of video.
  return /\.[cm]?ts$/.test(name)
    ? "text/typescript"
    : (mime.getType(name) ?? undefined);
}

export async function findSkill(
  folder: Folder,
  uri: string,
): Promise<Skill | undefined> {
  const found = await find(folder, uri);
  return found && isManifest(found)
    ? folder.catalog.skill(found.path.slice(0, -1))
    : undefined;
}

/** A file as text if that keeps every byte, and otherwise as base64. */
export async function readFile(
  folder: Folder,
  uri: string,
): Promise<{ contents: object[] } | undefined> {
  const found = await find(folder, uri);
  if (found?.kind !== "file" || !(await isAnyServed(folder, found.skills)))
    return undefined;
  const read = await folder.catalog.read(found.path).catch((error: unknown) => {
    if (!isGone(error)) throw error;
  });
  if (!read) return undefined;
  const bytes = Buffer.from(read);
  const content = isUtf8(bytes)
    ? {
        mimeType: findMimeType(found.path) ?? "text/plain",
        text: bytes.toString(),
      }
    : {
        mimeType: findMimeType(found.path) ?? "application/octet-stream",
        blob: bytes.toString("base64"),
      };
  return { contents: [{ uri, ...content }] };
}

/**
 * Lists a directory inside a skill. For a directory above skills, it lists only
 * the subdirectories that lead to a skill.
 */
export async function readDirectory(
  folder: Folder,
  uri: string,
): Promise<Resource[] | undefined> {
  const found = await find(folder, uri);
  if (found?.kind !== "directory") return undefined;
  let entries = await listEntries(folder.root, found.path);
  const skills = entries.some(isManifest)
    ? [found.path, ...found.skills]
    : found.skills;
  if (!(await isAnyServed(folder, skills))) {
    const ways = new Set<string | undefined>();
    for (const below of await folder.catalog.directories(found.path))
      if (await folder.catalog.skill(below)) ways.add(below[found.path.length]);
    entries = entries.filter(({ path }) => ways.has(getName(path)));
    if (entries.length === 0) return undefined;
  }
  return entries.map(({ path, kind }) => {
    const mimeType =
      kind === "directory" ? DIRECTORY_MIME_TYPE : findMimeType(path);
    return {
      uri: toUri(path),
      name: getName(path),
      ...(mimeType && { mimeType }),
    };
  });
}
