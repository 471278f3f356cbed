import { cached } from "./cached.js";
import { findReachable } from "./collections.js";
import {
  DISJOINT_TYPES,
  getJsonType,
  intersectTypes,
  type JsonType,
} from "./json-types.js";
import { getOwn, toJsonKey, type JsonValue } from "./json.js";
import type { Lookup } from "./lookup.js";
import {
  collectFields,
  findExcludedValues,
  listBases,
  listObjectParts,
} from "./parts.js";
import {
  listReferences,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "./schema.js";

/**
 * What can be told of a schema's values without trying one, through references
 * and unions. A list holds all that the schema allows, and perhaps more.
 */
export type Facts = {
  lookup: Lookup;
  /** The JSON types of the values that satisfy all the schemas. */
  jsonTypes(schemas: Schema[]): JsonType[];
  /** The only values that satisfy all the schemas, when they list them. */
  constants(schemas: Schema[]): JsonValue[] | undefined;
  /** The tags of an object: its required fields whose values are listed. */
  tags(schemas: Schema[]): Map<string, JsonValue[]>;
  /** The only values of a field, in whichever branch of the schema's unions. */
  fieldConstants(schema: Schema, field: string): JsonValue[] | undefined;
  /** Whether every object that satisfies the schema has the field. */
  requires(schema: Schema, field: string): boolean;
  /** Whether references lead from a definition back to it. */
  isRecursive(id: DefinitionId): boolean;
};

/** Values by their `jsonKey`. `undefined` stands for any value. */
type Listed = ReadonlyMap<string, JsonValue> | undefined;

/** Each answer is worked out once, so the schemas must not change afterwards. */
export function createFacts(lookup: Lookup): Facts {
  const unionsOf = ({ anyOf, oneOf }: SchemaObject) =>
    [anyOf, oneOf].filter((branches) => branches !== undefined);

  const typesOf: (schema: Schema) => JsonType[] = cached((schema: Schema) => {
    if (typeof schema === "boolean") return schema ? DISJOINT_TYPES : [];
    return intersectTypes([
      schema.type ?? schema.enum?.map(getJsonType) ?? DISJOINT_TYPES,
      ...listBases(schema, lookup).map(typesOf),
      ...unionsOf(schema).map((branches) => branches.flatMap(typesOf)),
    ]);
  });

  /** Extends what one schema object lists by itself to its bases and unions. */
  function listing(listedBy: (part: SchemaObject) => JsonValue[] | undefined) {
    const of: (schema: Schema) => Listed = cached((schema: Schema) => {
      if (typeof schema === "boolean") return schema ? undefined : new Map();
      const values = listedBy(schema);
      return inAll([
        ...listBases(schema, lookup).map(of),
        values && new Map(values.map((value) => [toJsonKey(value), value])),
        ...unionsOf(schema).map((branches) => inAny(branches.map(of))),
      ]);
    });
    return of;
  }

  const listedValues = listing((part) =>
    part.type?.join() === "null" ? [null] : part.enum,
  );

  function constants(schemas: Schema[]): JsonValue[] | undefined {
    const listed = inAll(schemas.map(listedValues));
    if (!listed) return undefined;
    const excluded = listObjectParts(schemas, lookup)
      .flatMap((part) => findExcludedValues(part) ?? [])
      .map(toJsonKey);
    return [...listed]
      .filter(([key]) => !excluded.includes(key))
      .map(([, value]) => value);
  }

  /** A branch that allows no object puts no demand on fields. */
  const listingOfObjects: typeof listing = (listedBy) =>
    listing((part) => (typesOf(part).includes("object") ? listedBy(part) : []));
  const fieldValues = cached((field: string) =>
    listingOfObjects((part) =>
      constants([getOwn(part.properties, field) ?? true]),
    ),
  );
  /** An empty list if no valid object lacks the field, and otherwise undefined. */
  const objectsWithout = cached((field: string) =>
    listingOfObjects((part) =>
      part.required?.includes(field) ? [] : undefined,
    ),
  );

  const referencesOf = cached((id: DefinitionId) =>
    listReferences(lookup(id).schema),
  );

  return {
    lookup,
    jsonTypes: (schemas) => intersectTypes(schemas.map(typesOf)),
    constants,
    tags: (schemas) =>
      new Map(
        [...collectFields(schemas, lookup)].flatMap(([name, field]) => {
          const values = field.required && constants(field.schemas);
          return values ? [[name, values]] : [];
        }),
      ),
    fieldConstants(schema, field) {
      const listed = fieldValues(field)(schema);
      return listed && [...listed.values()];
    },
    requires: (schema, field) => objectsWithout(field)(schema) !== undefined,
    isRecursive: cached((id: DefinitionId) =>
      findReachable(referencesOf(id), referencesOf).has(id),
    ),
  };
}

/** `Facts.constants`, for schemas that may still change. */
export function findConstants(
  schemas: Schema[],
  lookup: Lookup,
): JsonValue[] | undefined {
  return createFacts(lookup).constants(schemas);
}

/** The one string that a property can hold, such as a `method` or a `resultType`. */
export function findConstantField(
  schema: Schema,
  name: string,
  lookup: Lookup,
): string | undefined {
  const field = collectFields(schema, lookup).get(name);
  const [value, ...others] =
    (field && findConstants(field.schemas, lookup)) ?? [];
  return typeof value === "string" && others.length === 0 ? value : undefined;
}

function inAll(lists: Listed[]): Listed {
  const [shortest, ...others] = lists
    .filter((list) => list !== undefined)
    .sort((a, b) => a.size - b.size);
  if (!shortest || others.length === 0) return shortest;
  return new Map(
    [...shortest].filter(([key]) => others.every((list) => list.has(key))),
  );
}

function inAny(lists: Listed[]): Listed {
  if (lists.includes(undefined)) return undefined;
  return new Map(lists.flatMap((list) => [...(list ?? [])]));
}
