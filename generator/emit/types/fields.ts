import { jsonKey, own, type JsonValue } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import {
  patternFlags,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { conjuncts, constantsOf } from "../../model/shape.js";
import { excludedValues } from "./choices.js";

/** The names that a schema declares or requires. */
export function ownFieldNames(schema: SchemaObject): string[] {
  return [...Object.keys(schema.properties ?? {}), ...(schema.required ?? [])];
}

/** Every schema that applies to one field of an object that has these schemas. */
export function fieldSchemas(schemas: SchemaObject[], name: string): Schema[] {
  return schemas.flatMap((schema) => {
    const declared = own(schema.properties, name);
    const found = Object.entries(schema.patternProperties ?? {})
      .filter(([pattern]) =>
        new RegExp(pattern, patternFlags(pattern)).test(name),
      )
      .map(([, matched]) => matched);
    if (declared !== undefined) found.push(declared);
    return found.length > 0 ? found : (schema.additionalProperties ?? []);
  });
}

/** The values that the schemas list and no `not` takes away, if they list any. */
export function listedValues(
  schemas: Schema[],
  lookup: Lookup,
): JsonValue[] | undefined {
  const listed = constantsOf(schemas, lookup);
  if (!listed?.length) return listed;
  const excluded = new Set(
    conjuncts(schemas, lookup)
      .flatMap((schema) => (schema && excludedValues(schema)) || [])
      .map(jsonKey),
  );
  return listed.filter((value) => !excluded.has(jsonKey(value)));
}
