import { basename, dirname } from "node:path";
import { createReport } from "../diagnostics/report.js";
import { parseDocument, type Content } from "./document.js";
import { download, isUrl } from "./download.js";
import { runGit } from "./git.js";
import { listSchemaEntries, type ManifestFile, type Pin } from "./manifest.js";
import { hasHash, findPinnedPath, refuseUnpinned } from "./pins.js";
import { readContent, type Reader } from "./reader.js";
import { computeSha256 } from "../text/sha256.js";

/** A pin whose source no longer has the pinned content. */
export type PinMove = {
  /** The entry of `schema`. */
  pointer: string;
  source: string;
  from: string;
  to: string;
  /** Absent if the pinned content is nowhere to be found. */
  before?: Content;
  after: Content;
};

/** Compares each pin of a manifest with its source as that is now. */
export async function findMoves(
  reader: Reader,
  manifest: ManifestFile,
): Promise<PinMove[]> {
  const moves: PinMove[] = [];
  for (const { pin, pointer, isZod } of listSchemaEntries(manifest)) {
    if (isZod) continue;
    const { source, sha256: from } = pin;
    if (from === undefined) {
      if (isUrl(source)) refuseUnpinned(reader, manifest, source, pointer);
      continue;
    }
    const at = manifest.locate(`${pointer}/source`);
    const local = isUrl(source)
      ? undefined
      : readContent(reader, findPinnedPath(manifest, pin), at);
    const bytes = isUrl(source)
      ? await download(source, at, reader.report)
      : local?.bytes;
    if (!bytes || hasHash(bytes, from)) continue;
    const to = computeSha256(bytes);
    const path = findPinnedPath(manifest, { source, sha256: to });
    const before = from && findPinned(reader, manifest, pin);
    const after = local ?? { path, file: source, bytes };
    moves.push({ pointer, source, from, to, ...(before && { before }), after });
  }
  return moves;
}

/** The saved copy of a download, or else the version of the file in git that has the hash. */
function findPinned(
  reader: Reader,
  manifest: ManifestFile,
  pin: Pin,
): Content | undefined {
  const { sha256 = "" } = pin;
  const quiet = { ...reader, report: createReport() };
  const present = readContent(quiet, findPinnedPath(manifest, pin));
  if (!present || hasHash(present.bytes, sha256)) return present;

  const folder = dirname(present.path);
  const name = `./${basename(present.path)}`;
  const log = runGit(
    ["log", "--format=%h", "--max-count=100", "--", name],
    folder,
  );
  for (const commit of log.lines.filter(Boolean)) {
    const { bytes } = runGit(["cat-file", "blob", `${commit}:${name}`], folder);
    if (!hasHash(bytes, sha256)) continue;
    return { path: present.path, file: `${commit}:${present.file}`, bytes };
  }
  return undefined;
}

/**
 * A manifest's text with one hash replaced and every other byte kept. The same
 * digits may stand in a comment or another pin, so each place is tried and read
 * back. Undefined if the hash is not written out in one piece.
 */
export function replaceHash(
  manifest: ManifestFile,
  text: string,
  { pointer, from, to }: PinMove,
): string | undefined {
  const { path } = manifest;
  const written = new RegExp(from || `(?<=["'])(?=["'])`, "g");
  for (const { index } of text.matchAll(written)) {
    const edited = text.slice(0, index) + to + text.slice(index + from.length);
    const content = { path, file: path, bytes: Buffer.from(edited) };
    const value = parseDocument(content, createReport())?.value as
      Partial<ManifestFile["value"]> | undefined;
    const entries = listSchemaEntries({
      ...manifest,
      value: { schema: [], ...value },
    });
    if (
      entries.some(
        (entry) => entry.pointer === pointer && entry.pin.sha256 === to,
      )
    )
      return edited;
  }
  return undefined;
}
