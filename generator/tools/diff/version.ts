import { extendPointer } from "../../model/json.js";
import { createLookup, type Lookup } from "../../model/lookup.js";
import type { Definition, Model, Module } from "../../model/model.js";
import {
  listSubschemas,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";

/** A module, and the model that its references lead into. */
export type Version = { module: Module; model: Model };

/** Where a schema object stands in a definition of the module. */
export type Site = { definition: Definition; pointer: string };

export type IndexedVersion = Version & {
  lookup: Lookup;
  byName: Map<string, Definition>;
  sites: Map<Schema, Site>;
};

export function indexVersion(version: Version): IndexedVersion {
  const { definitions } = version.module;
  const sites = new Map<Schema, Site>();
  const visit = (schema: Schema, definition: Definition, pointer: string) => {
    if (typeof schema === "boolean") return;
    sites.set(schema, { definition, pointer });
    const keys = mapSubschemaKeys(schema);
    for (const inner of listSubschemas(schema)) {
      const key = keys.get(inner);
      visit(
        inner,
        definition,
        key === undefined ? pointer : extendPointer(pointer, key),
      );
    }
  };
  for (const definition of definitions)
    visit(definition.schema, definition, "");
  return {
    ...version,
    lookup: createLookup(version.model),
    byName: new Map(definitions.map((entry) => [entry.name, entry])),
    sites,
  };
}

/** The subschemas that describe a part of the value, and which part. */
function mapSubschemaKeys(
  schema: SchemaObject,
): Map<Schema | undefined, string> {
  const others = [
    schema.items,
    schema.contains,
    schema.unevaluatedItems,
    schema.additionalProperties,
    schema.unevaluatedProperties,
    ...Object.values(schema.patternProperties ?? {}),
  ];
  const named = [
    ...Object.entries(schema.prefixItems ?? []),
    ...Object.entries(schema.properties ?? {}),
  ];
  return new Map([
    [schema.propertyNames, "(names)"],
    ...others.map((inner) => [inner, "*"] as const),
    ...named.map(([key, inner]) => [inner, key] as const),
  ]);
}
