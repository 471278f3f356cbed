import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { createReport } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { toObject, type JsonValue } from "../model/json.js";
import { readTypes, readZodModule } from "./code.js";
import { findKind, listNames } from "./disk.js";
import { parseDocument } from "./document.js";
import { isModule, isTypeScript, refuseToRun } from "./forms.js";
import {
  isManifest,
  listSchemaEntries,
  type ManifestFile,
  type Pin,
} from "./manifest.js";
import { applyPatches } from "./patches.js";
import { readPinned } from "./pins.js";
import { readDocument, showPath, type Reader } from "./reader.js";
import type { Document, Source } from "./source.js";
import type { Defined } from "./typescript/definitions.js";

/** The files that a manifest's `schema` names, patched. Undefined if an error was reported. */
export async function readSchemas(
  reader: Reader,
  manifest: ManifestFile,
  read = readPinned,
): Promise<Document[] | undefined> {
  const { report } = reader;
  const entries = listSchemaEntries(manifest);
  const sources = entries.map(({ pin }) => pin.source);
  const patches = (manifest.value.patches ?? []).map((patch, index) => ({
    patch,
    file: patch.file ?? (sources.length === 1 ? sources[0] : undefined),
    locate: (pointer: string) => manifest.locate(`/patches/${index}${pointer}`),
    numberText: (pointer: string) =>
      manifest.numberText?.(`/patches/${index}${pointer}`),
  }));
  const withoutFile = patches.filter(
    ({ file = "" }) => !sources.includes(file),
  );
  for (const { file = "", locate } of withoutFile) {
    report.error(
      locate("/file"),
      'This patch does not name one of the files in "schema".',
      didYouMean(file, sources) ?? `Set "file" to ${sources.join(" or ")}.`,
    );
  }

  const defined: Defined = new Map();
  async function readFile(pin: Pin, pointer: string) {
    const content = await read(reader, manifest, pin, pointer);
    if (!content) return undefined;
    if (isTypeScript(content.path)) return readTypes(reader, content, defined);
    if (!isModule(content.path)) return parseDocument(content, report);
    refuseToRun(reader, manifest.locate(pointer), content.file);
    return undefined;
  }

  const documents: Document[] = [];
  for (const { pin, pointer, isZod } of entries) {
    const parsed = isZod
      ? await readZodModule(reader, manifest, pin.source, pointer)
      : await readFile(pin, pointer);
    if (!parsed) continue;
    const at = manifest.locate(pointer);
    const { file } = parsed.locate("");
    if (isManifest(fileURLToPath(parsed.uri), parsed)) {
      report.error(at, `${file} is a manifest, not a schema.`);
    } else if (documents.some(({ uri }) => uri === parsed.uri)) {
      report.error(at, `"schema" lists ${file} twice.`);
    } else {
      const own = patches.filter(({ file }) => file === pin.source);
      const patched = applyPatches(parsed, own, report);
      if (patched) documents.push(patched);
    }
  }
  const sound = documents.length === entries.length && withoutFile.length === 0;
  return sound ? documents : undefined;
}

/** A source's own files, with the functions that open the files that its references lead to. */
export function attachReferences(
  reader: Reader,
  documents: Document[],
): Pick<Source, "documents" | "open" | "neighbours"> {
  const paths = documents.map(({ uri }) => fileURLToPath(uri));
  const opened = new Map<string, Document | "broken">(
    documents.map((document) => [fileURLToPath(document.uri), document]),
  );
  let neighbours: Document[] | undefined;

  function open(uri: string): Document | "broken" | undefined {
    const path = toLocalPath(uri);
    if (path === undefined) return undefined;
    if (!opened.has(path)) {
      reader.files.add(path);
      if (findKind(path) !== "file") return undefined;
      opened.set(path, readReferenced(reader, path) ?? "broken");
    }
    return opened.get(path);
  }

  function readFolder(folder: string): Document[] {
    const quiet = { ...reader, report: createReport() };
    return listNames(folder)
      .filter((name) => /\.(?:jsonc?|ya?ml)$/i.test(name))
      .map((name) => join(folder, name))
      .filter((path) => !paths.includes(path))
      .flatMap((path) => {
        const found = opened.get(path) ?? readDocument(quiet, path);
        if (typeof found !== "object" || isManifest(path, found)) return [];
        opened.set(path, found);
        return [found];
      });
  }

  return {
    documents,
    open,
    neighbours: () =>
      (neighbours ??= paths.slice(0, 1).map(dirname).flatMap(readFolder)),
  };
}

function readReferenced(reader: Reader, path: string): Document | undefined {
  if (!isTypeScript(path) && !isModule(path)) return readDocument(reader, path);
  reader.report.error(
    { file: showPath(reader, path), line: 1, column: 1 },
    "A reference leads to this file, but code is read only if the manifest names it.",
    'Add it to the list in "schema".',
  );
  return undefined;
}

/** The definitions in a source's own files, by name. */
export function listDefinitions({ documents }: Source): Map<string, JsonValue> {
  return new Map(
    documents.flatMap(({ value }) => {
      const { $defs, definitions } = toObject(value);
      return Object.entries(toObject($defs ?? definitions));
    }),
  );
}

/** Undefined for a URL that names a host, since opening it would use the network on Windows. */
function toLocalPath(uri: string): string | undefined {
  try {
    return new URL(uri).host ? undefined : fileURLToPath(uri);
  } catch {
    return undefined;
  }
}
