import { dirname, join } from "node:path";
import type { Position } from "../model/position.js";
import { replaceFile } from "../replace-file.js";
import { findFile, findKind } from "./disk.js";
import { isYaml, type Content } from "./document.js";
import { download, isUrl } from "./download.js";
import type { ManifestFile, Pin } from "./manifest.js";
import { describeCause, readContent, showPath, type Reader } from "./reader.js";
import { computeSha256 } from "../text/sha256.js";

const UPDATE = '"mcp-extgen update" on this manifest';

/** Git may check a file out with CRLF line endings, which does not change what it says. */
export function hasHash(bytes: Uint8Array, sha256: string): boolean {
  const pinned = sha256.toLowerCase();
  if (computeSha256(bytes) === pinned) return true;
  const text = Buffer.from(bytes).toString("latin1").replaceAll("\r\n", "\n");
  return computeSha256(Buffer.from(text, "latin1")) === pinned;
}

/** Where a pin's content is on disk. A download is named after its hash, so it outlives a change of URL. */
export function findPinnedPath(
  manifest: ManifestFile,
  { source, sha256 = "" }: Pin,
): string {
  const folder = dirname(manifest.path);
  if (!isUrl(source)) return findFile(folder, source);
  const name = source.replace(/[?#].*/s, "");
  const typeScript = /\.(d\.)?[cm]?ts$/i.exec(name);
  const ending = typeScript
    ? `${typeScript[1] ?? ""}ts`
    : isYaml(name)
      ? "yaml"
      : "json";
  return join(folder, `pinned-${sha256.slice(0, 12).toLowerCase()}.${ending}`);
}

/** The content that an entry of `schema` stands for. Undefined if an error was reported. */
export async function readPinned(
  reader: Reader,
  manifest: ManifestFile,
  pin: Pin,
  pointer: string,
  saveDownload = true,
): Promise<Content | undefined> {
  const { source, sha256 } = pin;
  const at = manifest.locate(`${pointer}/source`);
  const hashAt = manifest.locate(`${pointer}/sha256`);
  const path = findPinnedPath(manifest, pin);
  if (sha256 === "") {
    reader.report.error(
      hashAt,
      '"sha256" is empty.',
      `Run ${UPDATE} to fill it in.`,
    );
    return undefined;
  }
  if (sha256 === undefined) {
    if (!isUrl(source)) return readContent(reader, path, at);
    refuseUnpinned(reader, manifest, source, pointer);
    return undefined;
  }

  const isNewDownload = isUrl(source) && !findKind(path);
  const bytes = isNewDownload
    ? await download(source, at, reader.report)
    : readContent(reader, path, at)?.bytes;
  if (!bytes) return undefined;
  const file = showPath(reader, path);
  if (!hasHash(bytes, sha256)) {
    reader.report.error(
      hashAt,
      `${isNewDownload ? source : file} has changed: its sha256 is ${computeSha256(bytes)}, not the pinned ${sha256}.`,
      isUrl(source) && !isNewDownload
        ? 'Delete the file to download it again. To change the schema, use "patches".'
        : `Run ${UPDATE} to see what changed and move the pin.`,
    );
    return undefined;
  }
  reader.files.add(path);
  if (isNewDownload && saveDownload && !saveFile(reader, path, bytes, at))
    return undefined;
  return { path, file, bytes };
}

/** Does not save a download, since `--check` must write nothing. */
export const readPinnedWithoutSaving: typeof readPinned = (
  reader,
  manifest,
  pin,
  pointer,
) => readPinned(reader, manifest, pin, pointer, false);

export function refuseUnpinned(
  { report }: Reader,
  manifest: ManifestFile,
  url: string,
  pointer: string,
): void {
  report.error(
    manifest.locate(pointer),
    "A schema from a URL needs its sha256.",
    `Write { "source": ${JSON.stringify(url)}, "sha256": "" }, then run ${UPDATE} to fill it in.`,
  );
}

/** Writes a file. Returns false if an error was reported. */
export function saveFile(
  reader: Reader,
  path: string,
  content: Uint8Array,
  at: Position,
): boolean {
  try {
    replaceFile(path, content);
    return true;
  } catch (error) {
    const file = showPath(reader, path);
    reader.report.error(at, `Cannot write ${file}: ${describeCause(error)}.`);
    return false;
  }
}
