import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  createReport,
  describePosition,
  type Report,
} from "../diagnostics/report.js";
import { checkIdentifier, type IdentifierError } from "../model/meta-keys.js";
import type { ReadOptions } from "../options.js";
import { findFile, findKind } from "./disk.js";
import { isModule, isTypeScript } from "./forms.js";
import {
  findInput,
  findInputs,
  findPath,
  toInputEntry,
  SCHEMAS,
  type FoundInput,
} from "./inputs.js";
import { checkExtras, readKit } from "./kit.js";
import {
  checkManifest,
  isManifest,
  PROTOCOL_KEYS,
  listSchemaEntries,
  type ManifestFile,
} from "./manifest.js";
import { makeDefaultName, checkName, toNameKey } from "./naming.js";
import { readPinned } from "./pins.js";
import { createReader, readDocument, showPath, type Reader } from "./reader.js";
import { followRequires, type LoadedInput } from "./requires.js";
import { readScenarios } from "./scenarios.js";
import {
  listDefinitions,
  readSchemas,
  attachReferences,
} from "./schema-files.js";
import type { Document, Source } from "./source.js";

export type Loaded = {
  core: Source;
  /** The inputs that the user named, followed by the inputs that those require. */
  inputs: Source[];
  /** The absolute path of every file read or looked for. It grows as references are followed. */
  files: Set<string>;
};

export type LoadSettings = {
  /** The set to fill as `Loaded.files`, for a caller that wants it even if a later stage throws. */
  files?: Set<string> | undefined;
  /** Lets a malformed identifier through, to be reported as a finding. */
  anyIdentifier?: boolean;
  /** Supplies the content of each entry of a manifest's `schema`. */
  read?: typeof readPinned;
  /** The core, if it has been read already. */
  core?: Source;
};

/** A reader with the settings of one call of `load`. */
type InputReader = Reader &
  Required<Pick<LoadSettings, "anyIdentifier" | "read">>;

/** An input's file, with the identifier and the name that the user gave it. */
type RequestedInput = FoundInput & { id?: string; name?: string };

/**
 * An input's file. A bare schema in JSON or YAML comes with its `document` and an
 * empty manifest. A bare schema in code gets a manifest that names it.
 */
type OpenedInput = { manifest: ManifestFile; bare?: true; document?: Document };

/**
 * Reads the core and the inputs. It reports every error and does not throw,
 * so that a watcher learns the files of a broken run too. After an error the
 * sources are incomplete.
 */
export async function load(
  options: ReadOptions,
  report: Report,
  {
    files,
    anyIdentifier = false,
    read = readPinned,
    core: given,
  }: LoadSettings = {},
): Promise<Loaded> {
  const start = {
    ...createReader(options.cwd, report, files),
    zod: options.zod === true,
    anyIdentifier,
    read,
  };
  const core = given ?? (await loadCore(start, options.core));
  const reader = { ...start, core: listDefinitions(core) };
  const inputs: LoadedInput[] = [];
  const sources = () => inputs.map(({ source }) => source);
  async function add(requested: RequestedInput) {
    const input = await loadInput(reader, requested);
    if (!input || !isDistinct(input.source, sources(), report))
      return undefined;
    inputs.push(input);
    return input;
  }
  for (const requested of listRequested(reader, options)) await add(requested);
  const named = inputs.length;
  await followRequires(reader, inputs, {
    add,
    async identify(found) {
      const opened = await openInput(reader, found.path);
      return opened && identify(reader, opened, found);
    },
  });
  for (const source of sources().slice(named)) source.onlyRequired = true;
  return { core, inputs: sources(), files: reader.files };
}

/** One entry for each different input, with the extras of all its mentions. */
function listRequested(
  reader: Reader,
  { inputs = [] }: ReadOptions,
): RequestedInput[] {
  const requested = new Map<string, RequestedInput>();
  for (const entry of inputs) {
    const { input, ...given } = toInputEntry(entry);
    for (const found of findInputs(reader, input)) {
      const key = JSON.stringify([realpathSync(found.path), given]);
      const earlier = requested.get(key);
      if (earlier) earlier.extras.push(...found.extras);
      else requested.set(key, { ...found, ...given });
    }
  }
  return [...requested.values()];
}

export async function openInput(
  reader: Reader,
  path: string,
): Promise<OpenedInput | undefined> {
  if (isTypeScript(path) || isModule(path)) {
    const schema = reader.zod && isModule(path) ? { zod: path } : path;
    const locate = () => ({ file: showPath(reader, path), line: 1, column: 1 });
    return { manifest: { path, value: { schema }, locate }, bare: true };
  }
  const document = readDocument(reader, path);
  if (!document) return undefined;
  if (isManifest(path, document)) {
    const manifest = await checkManifest(reader, path, document);
    return manifest && { manifest };
  }
  const locate = () => document.locate("");
  return {
    manifest: { path, value: { schema: [] }, locate },
    bare: true,
    document,
  };
}

async function loadCore(
  reader: InputReader,
  given: string | undefined,
): Promise<Source> {
  const path =
    given === undefined
      ? join(SCHEMAS, "core", "extension.json")
      : findPath(reader, given);
  // The specification is written as types, so a bare core is never run.
  const opened =
    path === undefined
      ? path
      : await openInput({ ...reader, zod: false }, path);
  if (!opened) {
    const at = { file: given ?? "core", line: 1, column: 1 };
    const manifest = { name: "core" };
    return { manifest, locate: () => at, ...attachReferences(reader, []) };
  }
  const { manifest } = opened;
  if (manifest.value.id !== undefined) {
    reader.report.error(
      manifest.locate("/id"),
      'This manifest has an "id", so it describes an extension, not a core.',
      "Give it as an input.",
    );
  }
  const source = await readSource(reader, opened, { name: "core" });
  return given === undefined ? { ...source, builtInCore: true } : source;
}

async function loadInput(
  reader: InputReader,
  requested: RequestedInput,
): Promise<LoadedInput | undefined> {
  const opened = await openInput(reader, requested.path);
  if (!opened) return undefined;
  const { manifest } = opened;
  const { kit } = manifest.value;
  const identity = identify(reader, opened, requested);
  checkExtras(reader, identity.name, kit, requested.extras);

  const source = await readSource(reader, opened, identity);
  if (kit) source.kit = readKit(reader, manifest, kit, requested.extras);
  const scenarios = await readScenarios(reader, manifest);
  if (scenarios) source.scenarios = scenarios;
  return { source, file: manifest };
}

async function readSource(
  reader: InputReader,
  { manifest, document, bare }: OpenedInput,
  identity: { id?: string; name: string },
): Promise<Source> {
  const required = await previewRequired(reader, manifest);
  const documents = document
    ? [document]
    : await readSchemas({ ...reader, required }, manifest, reader.read);
  // `followRequires` puts the sources in place of their names.
  const { requires: _names, ...declared } = manifest.value;
  return {
    manifest: { ...declared, ...identity },
    locate: manifest.locate,
    ...(bare && { bare }),
    ...attachReferences(reader, documents ?? []),
  };
}

/**
 * Finds the names and TypeScript files of the required inputs, which a schema in TypeScript may
 * import. Their errors are reported later, when they are read.
 */
async function previewRequired(
  outer: InputReader,
  { path, value }: ManifestFile,
): Promise<Reader["required"]> {
  const reader = { ...outer, report: createReport() };
  const required: Reader["required"] = [];
  for (const entry of value.requires ?? []) {
    const found = findInput(reader, entry, undefined, dirname(path));
    const opened = found && (await openInput(reader, found.path));
    if (!opened) continue;
    const files = listSchemaEntries(opened.manifest)
      .filter(({ pin, isZod }) => !isZod && isTypeScript(pin.source))
      .map(({ pin }) => findFile(dirname(found.path), pin.source))
      .filter((file) => findKind(file) === "file");
    required.push({ name: identify(reader, opened, found).name, files });
  }
  return required;
}

/** An input's identifier and name, from the flags, its manifest or its file's name. */
function identify(
  reader: InputReader,
  { manifest: { path, value, locate }, bare }: OpenedInput,
  requested: RequestedInput,
): { id?: string; name: string } {
  const refuse = (key: string, error?: IdentifierError) =>
    error && reader.report.error(locate(`/${key}`), error.message, error.fix);
  const id = bare ? requested.id : value.id;
  if (requested.id !== undefined && requested.id !== id) {
    refuse("id", {
      message: `An identifier was given for ${showPath(reader, path)}, which is a manifest.`,
      fix: '--id is for a bare schema. Set "id" in the manifest.',
    });
  }
  if (id !== undefined && !reader.anyIdentifier)
    refuse("id", checkIdentifier(id, value.legacy));
  if (id === undefined && !bare) {
    const key = PROTOCOL_KEYS.find((key) => key in value);
    if (key ?? value.name === undefined) {
      refuse(key ?? "id", {
        message: `The manifest needs the key "id"${key ? `, since it has "${key}"` : ""}.`,
        fix: 'An extension has an "id". A plain document has a "name" and no messages.',
      });
    }
  }
  const stem = basename(path).replace(/(?:\.schema|\.d)?\.[^.]*$/, "");
  const chosen = requested.name ?? value.name;
  const name = chosen ?? makeDefaultName(id?.split("/").at(-1) ?? stem);
  refuse(chosen === undefined ? "id" : "name", checkName(name));
  return { ...(id !== undefined && { id }), name };
}

/** Whether an input differs from the earlier ones in identifier and name. Reports it if not. */
function isDistinct(source: Source, others: Source[], report: Report): boolean {
  const { id, name } = source.manifest;
  const twin = others.find(({ manifest }) => manifest.id === id);
  if (id !== undefined && twin) {
    report.error(
      source.locate("/id"),
      `The identifier "${id}" is also that of ${describePosition(twin.locate("/id"))}.`,
      "Give each extension once.",
    );
    return false;
  }
  const namesake = others.find(
    ({ manifest }) => toNameKey(manifest.name) === toNameKey(name),
  );
  if (namesake) {
    report.error(
      source.locate("/name"),
      `The name "${name}" clashes with "${namesake.manifest.name}", of ${namesake.locate("").file}: each input needs its own folder and export prefix.`,
      'Set another "name" for one of them, in its manifest or in the config file.',
    );
  }
  return !namesake;
}
