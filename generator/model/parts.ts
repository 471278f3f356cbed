import { own, type JsonValue } from "./json.js";
import type { Lookup } from "./lookup.js";
import { matchesPattern } from "./patterns.js";
import {
  intersectBounds,
  listSizeBounds,
  toSizes,
  type Size,
} from "./ranges.js";
import { reachable } from "./reachable.js";
import { assertions, type Schema, type SchemaObject } from "./schema.js";

// Several schema objects usually apply to one value, through `$ref` and
// `allOf`. They are the value's parts, and these functions read them together.

/** A property of an object, gathered from every part that declares or requires it. */
export type DeclaredField = { schemas: Schema[]; required: boolean };

/**
 * The schemas that always apply to a value: bases first, each once. Their
 * `$ref` and `allOf` keys are already accounted for.
 */
export function partsOf(
  schemas: Schema | Schema[],
  lookup: Lookup,
): (SchemaObject | false)[] {
  const found: (SchemaObject | false)[] = [];
  const seen = new Set<Schema>();
  const visit = (schema: Schema): void => {
    if (schema === true || seen.has(schema)) return;
    seen.add(schema);
    if (schema) {
      if (schema.$ref) visit(lookup(schema.$ref).schema);
      schema.allOf?.forEach(visit);
    }
    found.push(schema);
  };
  [schemas].flat().forEach(visit);
  return found;
}

/** The parts apart from `false`. */
export function objectPartsOf(
  schemas: Schema | Schema[],
  lookup: Lookup,
): SchemaObject[] {
  return partsOf(schemas, lookup).filter((part) => part !== false);
}

/** The schemas that a schema object extends directly. */
export function basesOf(
  { $ref, allOf = [] }: SchemaObject,
  lookup: Lookup,
): Schema[] {
  return $ref ? [lookup($ref).schema, ...allOf] : allOf;
}

/** The branches of a schema's own unions. */
export function branchesOf(schema: Schema): Schema[] {
  if (typeof schema === "boolean") return [];
  return [...(schema.anyOf ?? []), ...(schema.oneOf ?? [])];
}

/** The branches of a schema's own unions, and the schemas of its conditions other than `not`. */
export function branchesAndConditions(schema: SchemaObject): Schema[] {
  return [
    ...[schema.if, schema.then, schema.else].flatMap((inner) => inner ?? []),
    ...branchesOf(schema),
    ...Object.values(schema.dependentSchemas ?? {}),
  ];
}

/** The parts that may apply to a value: its own, and those of each schema that `enter` leads to. */
export function possibleParts(
  schemas: Schema | Schema[],
  lookup: Lookup,
  enter: (part: SchemaObject) => Schema[] = branchesOf,
): SchemaObject[] {
  const inside = (part: SchemaObject) => objectPartsOf(enter(part), lookup);
  return [...reachable(objectPartsOf(schemas, lookup), inside)];
}

const COMBINERS = [
  "$ref",
  "allOf",
  "anyOf",
  "oneOf",
  "if",
  "then",
  "else",
  "dependentSchemas",
  "unevaluatedItems",
  "unevaluatedProperties",
];

/** What a part says by itself, without the keywords that bring in other parts or depend on them. */
export function ownKeywords(
  part: SchemaObject,
  ...apartFrom: (keyof SchemaObject)[]
): SchemaObject {
  const dropped = [...COMBINERS, ...apartFrom];
  const kept = Object.entries(part).filter(([key]) => !dropped.includes(key));
  return { ...Object.fromEntries(kept), at: part.at };
}

/** Every value that the parts give for a keyword. */
export function valuesOf<Keyword extends keyof SchemaObject>(
  parts: SchemaObject[],
  keyword: Keyword,
): Exclude<SchemaObject[Keyword], undefined>[] {
  return parts
    .map((part) => part[keyword])
    .filter(
      (value): value is Exclude<typeof value, undefined> => value !== undefined,
    );
}

/** The values that a `not` lists, when it does nothing else. */
export function excludedValues({ not }: SchemaObject): JsonValue[] | undefined {
  return typeof not === "object" && assertions(not).length === 1
    ? not.enum
    : undefined;
}

/** The properties that a value always has or may have. Unions are not entered. */
export function fieldsOf(
  schemas: Schema | Schema[],
  lookup: Lookup,
): Map<string, DeclaredField> {
  const fields = new Map<string, DeclaredField>();
  const field = (name: string): DeclaredField => {
    const entry = fields.get(name) ?? { schemas: [], required: false };
    fields.set(name, entry);
    return entry;
  };
  for (const part of objectPartsOf(schemas, lookup)) {
    for (const [name, schema] of Object.entries(part.properties ?? {})) {
      field(name).schemas.push(schema);
    }
    for (const name of part.required ?? []) field(name).required = true;
  }
  return fields;
}

/** The names under the parts' `properties`, each once. */
export function declaredNames(parts: SchemaObject[]): string[] {
  return [...new Set(valuesOf(parts, "properties").flatMap(Object.keys))];
}

/** The names that a part declares or requires. */
export function mentionedNames(part: SchemaObject): string[] {
  return [...Object.keys(part.properties ?? {}), ...(part.required ?? [])];
}

/** The properties that a schema declares, itself or in any branch of its unions. */
export function fieldNames(schema: Schema, lookup: Lookup): Set<string> {
  return new Set(declaredNames(possibleParts(schema, lookup)));
}

/** Whether a schema requires a property, or declares it anywhere in its unions. */
export function hasField(
  schema: Schema,
  name: string,
  lookup: Lookup,
): boolean {
  return (
    fieldNames(schema, lookup).has(name) || fieldsOf(schema, lookup).has(name)
  );
}

/** Every schema that applies to the property of this name, declared or not. */
export function fieldSchemas(parts: SchemaObject[], name: string): Schema[] {
  // The evaluator calls this for each property of each value.
  const found: Schema[] = [];
  for (const { patternProperties, properties, additionalProperties } of parts) {
    const before = found.length;
    for (const [pattern, matched] of patternProperties
      ? Object.entries(patternProperties)
      : []) {
      if (matchesPattern(pattern, name)) found.push(matched);
    }
    const declared = own(properties, name);
    if (declared !== undefined) found.push(declared);
    if (found.length === before && additionalProperties !== undefined)
      found.push(additionalProperties);
  }
  return found;
}

/** Every schema that applies to the item at this index. */
export function itemSchemas(parts: SchemaObject[], index: number): Schema[] {
  return parts.flatMap((part) => part.prefixItems?.[index] ?? part.items ?? []);
}

/** How many items have a schema of their own. */
export function prefixLength(parts: SchemaObject[]): number {
  return Math.max(0, ...parts.map((part) => part.prefixItems?.length ?? 0));
}

/** The tightest bounds that the parts put on a size, such as `minItems` and `maxItems`. */
export function sizeBounds(
  parts: SchemaObject[],
  size: Size,
): { least: number; most: number } {
  return toSizes(intersectBounds(listSizeBounds(parts, size)));
}

/** A pattern may be slow, so a text that is longer than this ends the check before any that applies to it. */
export function lengthBeforePatterns(
  schema: Schema,
  lookup: Lookup,
): number | undefined {
  const { most } = sizeBounds(objectPartsOf(schema, lookup), "Length");
  return most < Infinity &&
    possibleParts(schema, lookup).some(({ pattern }) => pattern)
    ? most
    : undefined;
}

/** The tightest value that the parts give for each keyword, or else an infinite one. `findRange` says what they allow together. */
export function numberBounds(parts: SchemaObject[]) {
  return {
    minimum: Math.max(...valuesOf(parts, "minimum")),
    exclusiveMinimum: Math.max(...valuesOf(parts, "exclusiveMinimum")),
    maximum: Math.min(...valuesOf(parts, "maximum")),
    exclusiveMaximum: Math.min(...valuesOf(parts, "exclusiveMaximum")),
  };
}
