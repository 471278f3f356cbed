import { toTypeName } from "../../model/identifiers.js";
import { getOwn } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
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
import type { Schema, SchemaObject } from "../../model/schema.js";
import { expectObject } from "./envelope.js";
import {
  locateInManifest,
  readNamedDefinition,
  type Inference,
  type ManifestPath,
} from "./inference.js";

/** What the manifest's `fields` adds to each place. */
export function readPlacedFields(inference: Inference): PlacedFields[] {
  const places = Object.entries(inference.source.manifest.fields ?? {});
  return places.flatMap(([place, name]) => {
    const base = inference.definitions.core.get(toTypeName(place));
    const added = readFields(inference, name, base, ["fields", place]);
    return added ? { place: place as FieldPlace, ...added } : [];
  });
}

/**
 * The fields that a named definition has beyond those of `base`, the core's object that it adds to.
 * If the definition repeats fields of `base`, a rule of it that spans several fields is dropped.
 */
export function readAddedFields(
  inference: Inference,
  name: string | undefined,
  base: Definition | undefined,
  path: ManifestPath,
): AddedFields | undefined {
  const added = readFields(inference, name, base, path);
  if (!added) return undefined;
  const { annotations: _none, ...fields } = added;
  return fields;
}

/** The same, with the keys that it has beyond those of the core's `annotations`, if `base` has that field. */
function readFields(
  inference: Inference,
  name: string | undefined,
  base: Definition | undefined,
  path: ManifestPath,
): Omit<PlacedFields, "place"> | undefined {
  const written = readNamedDefinition(inference, name, path);
  if (!written) return undefined;
  expectObject(inference, written, "A definition of added fields");
  const { lookup } = inference.definitions;
  const at = locateInManifest(inference, path);
  const core = base?.schema ?? true;
  const outer = compareFields(written.schema, core, lookup);
  const findAnnotations = (schema: Schema): Schema =>
    findFieldSchema(schema, "annotations", written.at, lookup) ?? false;
  const coreAnnotations = findAnnotations(core);
  // Where the core has no `annotations`, as on a prompt, it is a field like any other.
  const ownAnnotations = coreAnnotations && findAnnotations(written.schema);
  const inner = compareFields(ownAnnotations, coreAnnotations, lookup);
  const found = { names: outer.added, annotations: inner.added, at };
  if (outer.added.length + inner.added.length === 0) {
    inference.report.error(
      at,
      `${JSON.stringify(written.name)} has no field that the core's ${base?.name ?? "object"} lacks, so it adds nothing.`,
      `Give it the new fields as "properties"${coreAnnotations ? ', at the top or inside "annotations"' : ""}. Keys of _meta go under "meta".`,
    );
    return undefined;
  }
  // To hold new keys, a definition has to repeat `annotations` itself.
  const needed = inner.added.length > 0 ? 1 : 0;
  if (outer.repeated + inner.repeated === needed)
    return { definition: written.id, ...found };

  const schema = pickFields(written.schema, outer.added, written.at, lookup);
  if (inner.added.length > 0) {
    schema.properties = {
      ...schema.properties,
      annotations: pickFields(ownAnnotations, inner.added, written.at, lookup),
    };
  }
  const { id } = inference.definitions.add([`${written.name}Additions`], {
    origin: "inferred",
    schema,
    at: written.at,
  });
  return { definition: id, written: written.id, ...found };
}

/** The fields of a schema that the core's lacks, and the number of those that it repeats. */
function compareFields(
  schema: Schema,
  core: Schema,
  lookup: Lookup,
): { added: string[]; repeated: number } {
  const taken = new Set(["_meta", ...collectFieldNames(core, lookup)]);
  const all = [...collectFieldNames(schema, lookup)];
  const added = all.filter((field) => !taken.has(field));
  return { added, repeated: all.length - added.length };
}

/** The schema of one field, or undefined if no part and no member of a union declares it. */
function findFieldSchema(
  schema: Schema,
  name: string,
  at: Definition["at"],
  lookup: Lookup,
): Schema | undefined {
  const allOf = collectFields(schema, lookup).get(name)?.schemas ?? [];
  if (allOf.length > 0) return allOf.length > 1 ? { at, allOf } : allOf[0];
  const anyOf = listPossibleParts(schema, lookup).flatMap(
    ({ properties }) => getOwn(properties, name) ?? [],
  );
  return anyOf.length > 0 ? { at, anyOf } : undefined;
}

/**
 * A schema of only the added fields. Published schemas describe the whole
 * object, but the core already checks its own fields.
 */
function pickFields(
  schema: Schema,
  names: string[],
  at: Definition["at"],
  lookup: Lookup,
): SchemaObject {
  const fields = collectFields(schema, lookup);
  const required = names.filter((name) => fields.get(name)?.required);
  return {
    at,
    type: ["object"],
    properties: Object.fromEntries(
      names.map((name) => [
        name,
        findFieldSchema(schema, name, at, lookup) ?? true,
      ]),
    ),
    ...(required.length > 0 && { required }),
  };
}
