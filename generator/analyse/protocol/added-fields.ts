import { toTypeName } from "../../model/identifiers.js";
import { getOwn } from "../../model/json.js";
import type {
  AddedFields,
  Definition,
  FieldPlace,
  PlacedFields,
} from "../../model/model.js";
import {
  collectFieldNames,
  collectFields,
  listPossibleParts,
} from "../../model/parts.js";
import type { Schema } from "../../model/schema.js";
import {
  locateInManifest,
  readNamedDefinition,
  type Inference,
  type ManifestPath,
} from "./inference.js";
import { expectObject } from "./objects.js";

/** What the manifest's `fields` adds to each place. */
export function readPlacedFields(inference: Inference): PlacedFields[] {
  const places = Object.entries(inference.source.manifest.fields ?? {});
  return places.flatMap(([place, name]) => {
    const base = inference.definitions.core.get(toTypeName(place));
    const added = readAddedFields(inference, name, base, ["fields", place]);
    return added ? { place: place as FieldPlace, ...added } : [];
  });
}

/** The fields that a named definition has beyond those of `base`, the core's object that it adds to. */
export function readAddedFields(
  inference: Inference,
  name: string | undefined,
  base: Definition | undefined,
  path: ManifestPath,
): AddedFields | undefined {
  const written = readNamedDefinition(inference, name, path);
  if (!written) return undefined;
  expectObject(inference, written, "A definition of added fields");
  const { lookup } = inference.definitions;
  const at = locateInManifest(inference, path);
  const taken = new Set([
    "_meta",
    ...collectFieldNames(base?.schema ?? true, lookup),
  ]);
  const all = [...collectFieldNames(written.schema, lookup)];
  const names = all.filter((field) => !taken.has(field));
  if (names.length === 0) {
    inference.report.error(
      at,
      `${JSON.stringify(written.name)} has no field that the core's ${base?.name ?? "object"} lacks, so it adds nothing.`,
      'Give it the new fields as "properties". Keys of _meta go under "meta".',
    );
    return undefined;
  }
  if (names.length === all.length) return { definition: written.id, names, at };
  const { id } = inference.definitions.add([`${written.name}Additions`], {
    origin: "inferred",
    schema: pickFields(inference, written, names),
    at: written.at,
  });
  return { definition: id, names, written: written.id, at };
}

/** Published schemas describe the whole object, but the core's fields are the core's to check. */
function pickFields(
  { definitions: { lookup } }: Inference,
  { schema, at }: Definition,
  names: string[],
): Schema {
  const fields = collectFields(schema, lookup);
  const mergeFieldSchemas = (name: string): Schema => {
    const allOf = fields.get(name)?.schemas ?? [];
    if (allOf.length > 1) return { at, allOf };
    // Only branches of a union declare the field.
    const anyOf = listPossibleParts(schema, lookup).flatMap(
      ({ properties }) => getOwn(properties, name) ?? [],
    );
    return allOf[0] ?? (anyOf.length === 0 || { at, anyOf });
  };
  const required = names.filter((name) => fields.get(name)?.required);
  return {
    at,
    type: ["object"],
    properties: Object.fromEntries(
      names.map((name) => [name, mergeFieldSchemas(name)]),
    ),
    ...(required.length > 0 && { required }),
  };
}
