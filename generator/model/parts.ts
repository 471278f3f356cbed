import { findReachable } from "./collections.js";
import { getOwn, type JsonValue } from "./json.js";
import type { Lookup } from "./lookup.js";
import { matchesPattern } from "./patterns.js";
import { findSizeLimits } from "./ranges.js";
import { listAssertions, type Schema, type SchemaObject } from "./schema.js";

// Several schema objects usually apply to one value, through `$ref` and `allOf`. We call
// them the value's parts, and these functions read them together.

/** A field of an object, gathered from every part that declares or requires it. */
export type DeclaredField = { schemas: Schema[]; required: boolean };

/**
 * The schemas that always apply to a value: bases first, each once. Their
 * `$ref` and `allOf` keys are already accounted for.
 */
export function listParts(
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

/** Lists the parts that are schema objects, leaving out any `false`. */
export function listObjectParts(
  schemas: Schema | Schema[],
  lookup: Lookup,
): SchemaObject[] {
  return listParts(schemas, lookup).filter((part) => part !== false);
}

/** The schemas that a schema object extends directly. */
export function listBases(
  { $ref, allOf = [] }: SchemaObject,
  lookup: Lookup,
): Schema[] {
  return $ref ? [lookup($ref).schema, ...allOf] : allOf;
}

/** The members of a schema's own unions. */
export function listMembers(schema: Schema): Schema[] {
  if (typeof schema === "boolean") return [];
  return [...(schema.anyOf ?? []), ...(schema.oneOf ?? [])];
}

/** The members of a schema's own unions, and the schemas of its conditions other than `not`. */
export function listMembersAndConditions(schema: SchemaObject): Schema[] {
  return [
    ...[schema.if, schema.then, schema.else].flatMap((inner) => inner ?? []),
    ...listMembers(schema),
    ...Object.values(schema.dependentSchemas ?? {}),
  ];
}

/** The parts that may apply to a value: its own, and those of each schema that `enter` leads to. */
export function listPossibleParts(
  schemas: Schema | Schema[],
  lookup: Lookup,
  enter: (part: SchemaObject) => Schema[] = listMembers,
): SchemaObject[] {
  const inside = (part: SchemaObject) => listObjectParts(enter(part), lookup);
  return [...findReachable(listObjectParts(schemas, lookup), inside)];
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
export function keepOwnKeywords(
  part: SchemaObject,
  ...apartFrom: (keyof SchemaObject)[]
): SchemaObject {
  const dropped = [...COMBINERS, ...apartFrom];
  const kept = Object.entries(part).filter(([key]) => !dropped.includes(key));
  return { ...Object.fromEntries(kept), at: part.at };
}

/** Every value that the parts give for a keyword. */
export function listKeywordValues<Keyword extends keyof SchemaObject>(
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
export function findExcludedValues({
  not,
}: SchemaObject): JsonValue[] | undefined {
  return typeof not === "object" && listAssertions(not).length === 1
    ? not.enum
    : undefined;
}

/** Collects the fields that the schemas declare or require. Unions are not entered. */
export function collectFields(
  schemas: Schema | Schema[],
  lookup: Lookup,
): Map<string, DeclaredField> {
  const fields = new Map<string, DeclaredField>();
  const field = (name: string): DeclaredField => {
    const entry = fields.get(name) ?? { schemas: [], required: false };
    fields.set(name, entry);
    return entry;
  };
  for (const part of listObjectParts(schemas, lookup)) {
    for (const [name, schema] of Object.entries(part.properties ?? {})) {
      field(name).schemas.push(schema);
    }
    for (const name of part.required ?? []) field(name).required = true;
  }
  return fields;
}

/** The names under the parts' `properties`, each once. */
export function listDeclaredNames(parts: SchemaObject[]): string[] {
  return [
    ...new Set(listKeywordValues(parts, "properties").flatMap(Object.keys)),
  ];
}

/** The names that a part declares or requires. */
export function listMentionedNames(part: SchemaObject): string[] {
  return [...Object.keys(part.properties ?? {}), ...(part.required ?? [])];
}

/** Collects the names of the fields that a schema declares, itself or in any member of its unions. */
export function collectFieldNames(schema: Schema, lookup: Lookup): Set<string> {
  return new Set(listDeclaredNames(listPossibleParts(schema, lookup)));
}

/** Whether a schema requires a field, or declares it anywhere in its unions. */
export function hasField(
  schema: Schema,
  name: string,
  lookup: Lookup,
): boolean {
  return (
    collectFieldNames(schema, lookup).has(name) ||
    collectFields(schema, lookup).has(name)
  );
}

/** Lists every schema that applies to the field of this name, whether or not it is declared. */
export function listFieldSchemas(
  parts: SchemaObject[],
  name: string,
): Schema[] {
  // These are plain loops because the evaluator calls this for each field of each value.
  const found: Schema[] = [];
  for (const { patternProperties, properties, additionalProperties } of parts) {
    const before = found.length;
    for (const [pattern, matched] of patternProperties
      ? Object.entries(patternProperties)
      : []) {
      if (matchesPattern(pattern, name)) found.push(matched);
    }
    const declared = getOwn(properties, name);
    if (declared !== undefined) found.push(declared);
    if (found.length === before && additionalProperties !== undefined)
      found.push(additionalProperties);
  }
  return found;
}

/** Every schema that applies to the item at this index. */
export function listItemSchemas(
  parts: SchemaObject[],
  index: number,
): Schema[] {
  return parts
    .map((part) => part.prefixItems?.[index] ?? part.items)
    .filter((schema) => schema !== undefined);
}

/** How many items have a schema of their own. */
export function countPrefixItems(parts: SchemaObject[]): number {
  return Math.max(0, ...parts.map((part) => part.prefixItems?.length ?? 0));
}

/**
 * Finds the `maxLength` of a string that also has a pattern. A validator checks it first and
 * stops there, since a pattern may be slow on a long text.
 */
export function findLengthBeforePatterns(
  schema: Schema,
  lookup: Lookup,
): number | undefined {
  const { most } = findSizeLimits(listObjectParts(schema, lookup), "Length");
  return most < Infinity &&
    listPossibleParts(schema, lookup).some(({ pattern }) => pattern)
    ? most
    : undefined;
}
