import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { didYouMean } from "../diagnostics/suggest.js";
import { toObject } from "../model/json.js";
import type { Position } from "../model/position.js";
import { PACKAGE_INDEX, type Input } from "../options.js";
import { packageRoot } from "../own-package.js";
import { findFile, findKind, listNames, resolvePath } from "./disk.js";
import { isUrl } from "./download.js";
import {
  readContent,
  readDocument,
  showPath,
  suggestFile,
  type Reader,
} from "./reader.js";
import type { Source } from "./source.js";

/** The package's own `schemas` folder. */
export const SCHEMAS = fileURLToPath(new URL("schemas", packageRoot));

export const MANIFEST_NAMES = ["json", "jsonc", "yaml", "yml"].map(
  (ending) => `extension.${ending}`,
);

/** The file behind an input, and the kit extras chosen after its colon. */
export type FoundInput = { path: string; extras: string[] };

/** An entry of `inputs` as an object, even if it was given as a string. */
export function toInputEntry(entry: Input): Exclude<Input, string> {
  return typeof entry === "string" ? { input: entry } : entry;
}

/** The names that stand for an extension that ships with the generator. */
export function listBuiltIns(): string[] {
  return listNames(SCHEMAS)
    .filter((name) => name !== "core" && name !== "notes")
    .filter((name) => findKind(join(SCHEMAS, name, "extension.json")));
}

/**
 * Whether a source is the built-in core or a built-in extension, under its own name. A patched
 * built-in is not one, since its patches are in another manifest.
 */
export function isBuiltIn(source: Source, cwd: string): boolean {
  const { name } = source.manifest;
  return (
    ["core", ...listBuiltIns()].includes(name) &&
    resolve(cwd, source.locate("").file) ===
      join(SCHEMAS, name, "extension.json")
  );
}

/** The inputs that a package carries, or else the one input that is meant. */
export function findInputs(
  reader: Reader,
  input: string,
  at?: Position,
  from = reader.cwd,
): FoundInput[] {
  const index = findPackageIndex(input, from);
  if (index === undefined)
    return [findSingleInput(reader, input, at, from) ?? []].flat();
  return readPackageIndex(reader, index, at).flatMap(
    (entry) => findSingleInput(reader, entry, at, dirname(index)) ?? [],
  );
}

/** Like `findInputs`, where only one input fits. A package that carries several is refused. */
export function findInput(
  reader: Reader,
  input: string,
  at?: Position,
  from = reader.cwd,
): FoundInput | undefined {
  const found = findInputs(reader, input, at, from);
  if (found.length < 2) return found[0];
  const names = found.map(({ path }) => `${input}/${basename(dirname(path))}`);
  reader.report.error(
    at,
    `The package ${input} carries several inputs, and only one fits here.`,
    `Name one of ${names.join(", ")}.`,
  );
  return undefined;
}

/**
 * Finds the index of the package that an input names, by its folder or its installed name. A
 * built-in, a file or a manifest's folder of that name wins.
 */
export function findPackageIndex(
  input: string,
  from: string,
): string | undefined {
  const local = resolvePath(from, input);
  const isTaken =
    listBuiltIns().includes(input) ||
    findKind(local) === "file" ||
    listManifests(local).length > 0;
  if (isTaken) return undefined;
  const index = findFile(from, `${input}/${PACKAGE_INDEX}`);
  return findKind(index) === "file" ? index : undefined;
}

function readPackageIndex(
  reader: Reader,
  path: string,
  at?: Position,
): string[] {
  const document = readDocument(reader, path, at);
  if (!document) return [];
  const { version, inputs } = toObject(document.value);
  const isList =
    Array.isArray(inputs) && inputs.every((each) => typeof each === "string");
  if (version === 1 && isList && inputs.length > 0) return inputs;
  const isNewer = Number(version) > 1;
  reader.report.error(
    document.locate(isNewer ? "/version" : "/inputs"),
    isNewer
      ? "This package has a newer format than this mcp-extgen reads."
      : "This package lists no extension or document.",
    isNewer ? "Upgrade mcp-extgen." : "Generate it again with an input.",
  );
  return [];
}

/** A built-in's name always means the built-in, so that a command means the same in every folder. */
function findSingleInput(
  reader: Reader,
  input: string,
  at: Position | undefined,
  from: string,
): FoundInput | undefined {
  const [, stem = input, chosen] = /^(.+?)((?::[\w,-]*)+)$/.exec(input) ?? [];
  const extras = chosen?.split(/[:,]/).filter(Boolean) ?? [];
  const builtIns = listBuiltIns();
  if (builtIns.includes(stem)) {
    const folder = join(SCHEMAS, stem);
    const local = join(from, stem);
    if (local !== folder && listManifests(local).length > 0) {
      reader.report.warn(
        undefined,
        `"${stem}" means the built-in extension, not the folder of that name here.`,
        `For the folder, write ./${stem}.`,
      );
    }
    return { path: join(folder, "extension.json"), extras };
  }
  // A file whose name has a colon in it is not an input with extras.
  const whole = !chosen || findKind(resolve(from, input));
  const path = findPath(reader, whole ? input : stem, at, builtIns, from);
  return path === undefined ? undefined : { path, extras: whole ? [] : extras };
}

/** The file that a path names: itself, or the manifest in it. */
export function findPath(
  reader: Reader,
  given: string,
  at?: Position,
  builtIns: string[] = [],
  from = reader.cwd,
): string | undefined {
  const path = findFile(from, given);
  const kind = findKind(path);
  if (kind === "file") return path;
  const { report } = reader;
  if (kind === "folder") {
    const manifests = listManifests(path);
    if (manifests.length === 1) return join(path, ...manifests);
    for (const name of MANIFEST_NAMES) reader.files.add(join(path, name));
    const [content, fix] =
      manifests.length > 1
        ? [manifests.join(" and "), "Name the one that you mean."]
        : ["no extension.json", "Name a schema file in it, or add a manifest."];
    report.error(
      at,
      `The folder ${showPath(reader, path)} holds ${content}.`,
      fix,
    );
  } else if (isUrl(given)) {
    report.error(
      at,
      `${given} is a URL, which needs a pin.`,
      `Name it in a manifest, as "schema": { "source": URL, "sha256": HASH }.`,
    );
  } else if (builtIns.length > 0 && !/[\\/]|\.\w/.test(given)) {
    reader.files.add(path);
    report.error(
      at,
      `There is no built-in extension, file or folder named "${given}".`,
      didYouMean(given, builtIns) ??
        suggestFile(path) ??
        `The built-ins are ${builtIns.join(", ")}. A package must be installed here, and made with --package.`,
    );
  } else {
    // Reading the file reports the system's own cause, such as a folder's permissions.
    return readContent(reader, path, at)?.path;
  }
  return undefined;
}

function listManifests(folder: string): string[] {
  return MANIFEST_NAMES.filter((name) => findKind(join(folder, name)));
}
