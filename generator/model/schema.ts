import type { JsonType } from "./json-types.js";
import type { JsonObject, JsonValue } from "./json.js";
import type { Position } from "./position.js";

/** `<module name>#<definition name>`, such as `core#Tool`. */
export type DefinitionId = string;

/**
 * A normalised schema: JSON Schema 2020-12 with one spelling for each idea.
 * Every keyword means what that draft says it means.
 */
export type Schema = boolean | SchemaObject;

export type SchemaObject = {
  at: Position;
  /**
   * The exact JSON text of each keyword in which JavaScript has rounded a number. A list has
   * one text for each value.
   */
  exact?: Partial<
    Record<NumberKeyword | "default", string> &
      Record<"enum" | "examples", string[]>
  >;

  title?: string;
  description?: string;
  deprecated?: boolean;
  default?: JsonValue;
  examples?: JsonValue[];
  format?: string;
  /** The annotations that only a published schema repeats, such as `readOnly` and those that start with `x-`. */
  annotations?: JsonObject;

  /** It always names a whole definition. References form a loop only by going into a field or an item. */
  $ref?: DefinitionId;
  /**
   * It is absent beside `enum`, whose values already satisfy it, unless it is needed to say
   * that a value past 2^53 is an integer.
   */
  type?: JsonType[];
  /** Also stands for `const`, and for a union of constants. */
  enum?: JsonValue[];

  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;

  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;

  minLength?: number;
  maxLength?: number;
  /** Compiles with the Unicode flag. */
  pattern?: string;

  prefixItems?: Schema[];
  items?: Schema;
  unevaluatedItems?: Schema;
  contains?: Schema;
  minContains?: number;
  maxContains?: number;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;

  properties?: Record<string, Schema>;
  patternProperties?: Record<string, Schema>;
  /** Present only where the author wrote it. */
  additionalProperties?: Schema;
  unevaluatedProperties?: Schema;
  propertyNames?: Schema;
  required?: string[];
  dependentRequired?: Record<string, string[]>;
  dependentSchemas?: Record<string, Schema>;
  minProperties?: number;
  maxProperties?: number;
};

/** The keywords whose value is one number. */
export const NUMBER_KEYWORDS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "minContains",
  "maxContains",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
] as const;

export type NumberKeyword = (typeof NUMBER_KEYWORDS)[number];

/** The keys of a schema object that accept and reject nothing. */
const ANNOTATIONS: ReadonlySet<string> = new Set([
  "at",
  "exact",
  "title",
  "description",
  "deprecated",
  "default",
  "examples",
  "format",
  "annotations",
]);

export const SINGLE_KEYWORDS = [
  "not",
  "if",
  "then",
  "else",
  "items",
  "unevaluatedItems",
  "contains",
  "additionalProperties",
  "unevaluatedProperties",
  "propertyNames",
] as const;
export const LIST_KEYWORDS = [
  "allOf",
  "anyOf",
  "oneOf",
  "prefixItems",
] as const;
export const MAP_KEYWORDS = [
  "properties",
  "patternProperties",
  "dependentSchemas",
] as const;

/** The keywords of a schema that can reject a value. */
export function listAssertions(schema: SchemaObject): (keyof SchemaObject)[] {
  const keys = Object.keys(schema) as (keyof SchemaObject)[];
  return keys.filter((key) => !ANNOTATIONS.has(key));
}

/** Whether a schema is `true`, or says no more than that. */
export function isAnything(schema: Schema): boolean {
  return typeof schema === "boolean"
    ? schema
    : listAssertions(schema).length === 0;
}

/** The definition that a schema refers to, when it says nothing else. */
export function findSoleReference(schema: Schema): DefinitionId | undefined {
  if (typeof schema === "boolean") return undefined;
  return listAssertions(schema).length === 1 ? schema.$ref : undefined;
}

/** The schemas directly inside a schema. References are not followed. */
export function listSubschemas(schema: Schema): Schema[] {
  if (typeof schema === "boolean") return [];
  // Every reader walks schemas through this, and `flatMap` is several times slower than a loop.
  const inner: Schema[] = [];
  for (const keyword of SINGLE_KEYWORDS) {
    if (schema[keyword] !== undefined) inner.push(schema[keyword]);
  }
  for (const keyword of LIST_KEYWORDS) {
    for (const each of schema[keyword] ?? []) inner.push(each);
  }
  for (const keyword of MAP_KEYWORDS) {
    for (const each of Object.values(schema[keyword] ?? {})) inner.push(each);
  }
  return inner;
}

/** A schema object and all those inside it. References are not followed. */
export function listDescendants(schema: Schema): SchemaObject[] {
  if (typeof schema === "boolean") return [];
  return [schema, ...listSubschemas(schema).flatMap(listDescendants)];
}

/** The definitions that a schema and those inside it refer to. */
export function listReferences(schema: Schema): DefinitionId[] {
  return listDescendants(schema).flatMap(({ $ref }) => $ref ?? []);
}

/** A copy of a schema object in which each schema directly inside is replaced. */
export function mapSubschemas(
  schema: SchemaObject,
  replace: (subschema: Schema) => Schema,
): SchemaObject {
  const copy = { ...schema };
  for (const keyword of SINGLE_KEYWORDS) {
    const subschema = schema[keyword];
    if (subschema !== undefined) copy[keyword] = replace(subschema);
  }
  for (const keyword of LIST_KEYWORDS) {
    const list = schema[keyword];
    if (list) copy[keyword] = list.map((subschema) => replace(subschema));
  }
  for (const keyword of MAP_KEYWORDS) {
    const map = schema[keyword];
    if (!map) continue;
    copy[keyword] = Object.fromEntries(
      Object.entries(map).map(([key, subschema]) => [key, replace(subschema)]),
    );
  }
  return copy;
}

/**
 * Whether a schema has only these keywords, apart from ones that reject nothing, such as the
 * `properties: {}` that exporters write.
 */
export function saysOnly(
  schema: SchemaObject,
  ...keywords: (keyof SchemaObject)[]
): boolean {
  return listAssertions(schema).every((keyword) => {
    if (keywords.includes(keyword)) return true;
    if (keyword === "properties") {
      return Object.keys(schema.properties ?? {}).length === 0;
    }
    const isOpenEnded =
      keyword === "additionalProperties" || keyword === "items";
    return isOpenEnded && isAnything(schema[keyword] ?? true);
  });
}

/** Takes some keywords out of a schema object, with their exact texts, and gives a new one that has them. */
export function takeKeywords(
  schema: SchemaObject,
  keywords: readonly (keyof SchemaObject)[],
): SchemaObject {
  const taken: SchemaObject = { at: schema.at };
  const texts = Object.entries(schema.exact ?? {});
  delete schema.exact;
  for (const keyword of keywords.filter((key) => key in schema)) {
    Object.assign(taken, { [keyword]: schema[keyword] });
    Reflect.deleteProperty(schema, keyword);
  }
  for (const [keyword, text] of texts) {
    const holder = keyword in taken ? taken : schema;
    holder.exact = { ...holder.exact, [keyword]: text };
  }
  return taken;
}
