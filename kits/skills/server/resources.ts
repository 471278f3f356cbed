import type { Resource } from "#generated/core/types.js";
import type { Skill } from "#generated/skills/types.js";
import { DIRECTORY_MIME_TYPE } from "@modelcontextprotocol/server/ext/skills";
import mime from "mime";
import { isUtf8 } from "node:buffer";
import type { Catalog } from "./catalog.js";
import {
  entriesIn,
  isGone,
  isManifest,
  locate,
  nameOf,
  pathOf,
  uriOf,
  type Path,
} from "./tree.js";

/** A served folder and its skills. */
export type Folder = { root: string; catalog: Catalog };

async function find({ root }: Folder, uri: string) {
  const path = pathOf(uri);
  return path && locate(root, path);
}

/** The URI under which a file or a directory is listed. Others name it too, with more escapes or with accents apart from their letters. */
export async function spellUri(
  folder: Folder,
  uri: string,
): Promise<string | undefined> {
  const found = await find(folder, uri);
  return found && uriOf(found.path);
}

async function anyIsServed(
  { catalog }: Folder,
  directories: Path[],
): Promise<boolean> {
  for (const directory of directories)
    if (await catalog.skill(directory)) return true;
  return false;
}

function mimeTypeOf(path: Path): string | undefined {
  const name = nameOf(path);
  // The registry has `.ts` as a kind of video.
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
  if (found?.kind !== "file" || !(await anyIsServed(folder, found.skills)))
    return undefined;
  const read = await folder.catalog.read(found.path).catch((error: unknown) => {
    if (!isGone(error)) throw error;
  });
  if (!read) return undefined;
  const bytes = Buffer.from(read);
  const content = isUtf8(bytes)
    ? {
        mimeType: mimeTypeOf(found.path) ?? "text/plain",
        text: bytes.toString(),
      }
    : {
        mimeType: mimeTypeOf(found.path) ?? "application/octet-stream",
        blob: bytes.toString("base64"),
      };
  return { contents: [{ uri, ...content }] };
}

/** What is in a directory of a skill. A directory above skills shows only the way to them. */
export async function readDirectory(
  folder: Folder,
  uri: string,
): Promise<Resource[] | undefined> {
  const found = await find(folder, uri);
  if (found?.kind !== "directory") return undefined;
  let entries = await entriesIn(folder.root, found.path);
  const skills = entries.some(isManifest)
    ? [found.path, ...found.skills]
    : found.skills;
  if (!(await anyIsServed(folder, skills))) {
    const ways = new Set<string | undefined>();
    for (const below of await folder.catalog.directories(found.path))
      if (await folder.catalog.skill(below)) ways.add(below[found.path.length]);
    entries = entries.filter(({ path }) => ways.has(nameOf(path)));
    if (entries.length === 0) return undefined;
  }
  return entries.map(({ path, kind }) => {
    const mimeType =
      kind === "directory" ? DIRECTORY_MIME_TYPE : mimeTypeOf(path);
    return {
      uri: uriOf(path),
      name: nameOf(path),
      ...(mimeType && { mimeType }),
    };
  });
}
