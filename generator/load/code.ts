// The ways into the readers of TypeScript and Zod. They are loaded only when a
// source needs them, since the compiler takes longer to load than a small run.
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { findKind, resolvePath } from "./disk.js";
import type { Content } from "./document.js";
import { isDownload, refuseToRun } from "./forms.js";
import type { ManifestFile } from "./manifest.js";
import { isUrl } from "./download.js";
import { readContent, showPath, type Reader } from "./reader.js";
import type { Document } from "./source.js";
import type { Defined } from "./typescript/definitions.js";

export async function readTypes(
  reader: Reader,
  content: Content,
  defined: Defined,
): Promise<Document | undefined> {
  const { readTypeScript } = await import("./typescript/read.js");
  return readTypeScript(reader, content, defined);
}

/** Runs the module that an entry of `schema` names, if the user allows it. Undefined if an error was reported. */
export async function readZodModule(
  reader: Reader,
  manifest: ManifestFile,
  source: string,
  pointer: string,
): Promise<Document | undefined> {
  const at = manifest.locate(`${pointer}/zod`);
  const path = resolvePath(dirname(manifest.path), source);
  const isFile = findKind(path) === "file";
  if (isUrl(source) || (isFile && isDownload(realpathSync(path)))) {
    reader.report.error(
      at,
      "A downloaded file is never run, so it cannot be a Zod module.",
      "Read the file, and keep a copy of your own or install its package.",
    );
    return undefined;
  }
  if (!reader.zod) {
    refuseToRun(reader, at, isFile ? showPath(reader, path) : source);
    return undefined;
  }
  // This also keeps out a `data:` URL, which would be code inside the manifest.
  const isPackage = /^(?:@[\w.-]+\/)?\w[\w.-]*(?:\/[\w./-]+)?$/.test(source);
  if (!isFile && (!isPackage || /^[^/]*\.[cm]?[jt]s$/.test(source))) {
    // Reading the missing file reports the cause, and suggests a similar name.
    readContent(reader, path, at);
    return undefined;
  }
  const { readZod } = await import("./zod/read.js");
  const specifier = isFile ? pathToFileURL(path).href : source;
  const core = [...reader.core.keys()];
  return readZod(reader, { specifier, from: manifest.path, core }, at);
}
