import { basename, dirname } from "node:path";
import type { LanguageName } from "../languages.js";
import { detectApiFormat } from "../model/api-formats.js";
import { isJsonObject, type JsonValue } from "../model/json.js";
import { checkFormat } from "./conform.js";
import { MANIFEST_NAMES, SCHEMAS } from "./inputs.js";
import type { Reader } from "./reader.js";
import type { Document, Manifest } from "./source.js";

/** An entry of `schema` in its long form. */
export type Pin = { source: string; sha256?: string };

/** An operation of JSON Patch (RFC 6902). `file` picks one of several schema files. */
export type Patch = { path: string; file?: string } & (
  | { op: "add" | "replace" | "test"; value: JsonValue }
  | { op: "move" | "copy"; from: string }
  | { op: "remove" }
);

type KitPart = {
  files?: string[];
  /** In an extra, null removes one of the kit's own dependencies. */
  dependencies?: Record<string, string | null>;
  handlers?: boolean;
};

export type KitEntry = KitPart &
  Partial<Record<LanguageName, string[]>> & {
    extras?: Record<string, KitPart>;
  };

type SchemaEntry = string | Pin | { zod: string };

/** A manifest as its file spells it, once it has passed `schemas/extension.schema.json`. */
export type ManifestFile = Pick<Document, "locate" | "numberText"> & {
  path: string;
  value: Partial<Omit<Manifest, "requires">> & {
    requires?: string[];
    schema: SchemaEntry | SchemaEntry[];
    patches?: Patch[];
    kit?: KitEntry;
    scenarios?: string;
  };
};

/** The keys that only the core or an extension may have. A plain document has none of them. */
export const PROTOCOL_KEYS = [
  "revision",
  "requires",
  "settings",
  "methods",
  "notifications",
  "inputRequests",
  "errors",
  "clientMustDeclare",
  "legacy",
  "capabilities",
  "extends",
  "fields",
  "meta",
  "scenarios",
] as const;

const MANIFEST_KEYS = ["schema", "id", "name", ...PROTOCOL_KEYS];
const SCHEMA_KEYS = [
  "$defs",
  "definitions",
  "$ref",
  "type",
  "properties",
  "items",
  "enum",
  "const",
  "allOf",
  "anyOf",
  "oneOf",
];

/** Tells a manifest from a bare schema, even if the file is not valid. */
export function isManifest(path: string, { value }: Document): boolean {
  const named = MANIFEST_NAMES.includes(basename(path));
  if (!isJsonObject(value)) return named;
  const has = (key: string) => Object.hasOwn(value, key);
  if (has("schema") && (named || has("id"))) return true;
  const draft =
    typeof value["$schema"] === "string" &&
    value["$schema"].includes("//json-schema.org/");
  if (detectApiFormat(value)) return false;
  if (SCHEMA_KEYS.some(has) || (draft && !has("schema"))) return false;
  return named || MANIFEST_KEYS.some(has);
}

export async function checkManifest(
  { report }: Reader,
  path: string,
  document: Document,
): Promise<ManifestFile | undefined> {
  // The test suite checks the built-ins, so a run need not.
  const builtIn = dirname(dirname(path)) === SCHEMAS;
  if (!builtIn && !(await checkFormat(document, "extension", report))) {
    return undefined;
  }
  const value = document.value as ManifestFile["value"];
  return { ...document, path, value };
}

/** The entries of `schema` in their long form, each with its pointer in the manifest. */
export function listSchemaEntries({
  value: { schema },
}: ManifestFile): { pin: Pin; pointer: string; isZod?: true }[] {
  return [schema].flat().map((entry, index) => {
    const pointer = Array.isArray(schema) ? `/schema/${index}` : "/schema";
    if (typeof entry === "string") return { pin: { source: entry }, pointer };
    return "zod" in entry
      ? { pin: { source: entry.zod }, pointer, isZod: true }
      : { pin: entry, pointer };
  });
}
