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
 * What is known about a schema's values without trying one, through references and unions.
 * The answers are safe approximations: a list has everything that the schema allows, and
 * perhaps more.
 */
export type Facts = {
  lookup: Lookup;
  /** The JSON types of the values that satisfy all the schemas. */
  jsonTypes(schemas: Schema[]): JsonType[];
  /** The only values that satisfy all the schemas, when they list them. */
  constants(schemas: Schema[]): JsonValue[] | undefined;
  /** The tags of an object: its required fields whose values are listed. */
  tags(schemas: Schema[]): Map<string, JsonValue[]>;
  /** The only values of a field, in whichever member of the schema's unions. */
  fieldConstants(schema: Schema, field: string): JsonValue[] | undefined;
  /** Whether every object that satisfies the schema has the field. */
  requires(schema: Schema, field: string): boolean;
  /** Whether references lead from a definition back to it. */
  isRecursive(id: DefinitionId): boolean;
};

/** Values by their `toJsonKey`. `undefined` stands for any value. */
type Listed = ReadonlyMap<string, JsonValue> | undefined;

/** Each answer is worked out once, so the schemas must not change afterwards. */
export function createFacts(lookup: Lookup): Facts {
  const listUnions = ({ anyOf, oneOf }: SchemaObject) =>
    [anyOf, oneOf].filter((members) => members !== undefined);

  const findTypes: (schema: Schema) => JsonType[] = cached((schema: Schema) => {
    if (typeof schema === "boolean") return schema ? DISJOINT_TYPES : [];
    return intersectTypes([
      schema.type ?? schema.enum?.map(getJsonType) ?? DISJOINT_TYPES,
      ...listBases(schema, lookup).map(findTypes),
      ...listUnions(schema).map((members) => members.flatMap(findTypes)),
    ]);
  });

  /**
   * Creates a function that lists a schema's values through its bases and unions, given what
   * one schema object lists by itself.
   */
  function createLister(
    listedBy: (part: SchemaObject) => JsonValue[] | undefined,
  ) {
    const list: (schema: Schema) => Listed = cached((schema: Schema) => {
      if (typeof schema === "boolean") return schema ? undefined : new Map();
      const values = listedBy(schema);
      return intersectLists([
        ...listBases(schema, lookup).map(list),
        values && new Map(values.map((value) => [toJsonKey(value), value])),
        ...listUnions(schema).map((members) => uniteLists(members.map(list))),
      ]);
    });
    return list;
  }

  const listValues = createLister((part) =>
    part.type?.join() === "null" ? [null] : part.enum,
  );

  function constants(schemas: Schema[]): JsonValue[] | undefined {
    const listed = intersectLists(schemas.map(listValues));
    if (!listed) return undefined;
    const excluded = listObjectParts(schemas, lookup)
      .flatMap((part) => findExcludedValues(part) ?? [])
      .map(toJsonKey);
    return [...listed]
      .filter(([key]) => !excluded.includes(key))
      .map(([, value]) => value);
  }

  /** A member that is never an object lists no values, so it does not widen what its union says of a field. */
  const createObjectLister: typeof createLister = (listedBy) =>
    createLister((part) =>
      findTypes(part).includes("object") ? listedBy(part) : [],
    );
  const createFieldLister = cached((field: string) =>
    createObjectLister((part) =>
      constants([getOwn(part.properties, field) ?? true]),
    ),
  );
  /**
   * Lists the valid objects that lack a field: an empty list if there are none, and
   * otherwise undefined, which means any.
   */
  const createAbsenceLister = cached((field: string) =>
    createObjectLister((part) =>
      part.required?.includes(field) ? [] : undefined,
    ),
  );

  const listTargets = cached((id: DefinitionId) =>
    listReferences(lookup(id).schema),
  );

  return {
    lookup,
    jsonTypes: (schemas) => intersectTypes(schemas.map(findTypes)),
    constants,
    tags: (schemas) =>
      new Map(
        [...collectFields(schemas, lookup)].flatMap(([name, field]) => {
          const values = field.required && constants(field.schemas);
          return values ? [[name, values]] : [];
        }),
      ),
    fieldConstants(schema, field) {
      const listed = createFieldLister(field)(schema);
      return listed && [...listed.values()];
    },
    requires: (schema, field) =>
      createAbsenceLister(field)(schema) !== undefined,
    isRecursive: cached((id: DefinitionId) =>
      findReachable(listTargets(id), listTargets).has(id),
    ),
  };
}

/** Gives the same as `Facts.constants` but remembers nothing, so the schemas may still change. */
export function findConstants(
  schemas: Schema[],
  lookup: Lookup,
): JsonValue[] | undefined {
  return createFacts(lookup).constants(schemas);
}

/** Finds the only string that a field can hold, such as a `method` or a `resultType`. */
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

function intersectLists(lists: Listed[]): Listed {
  const [shortest, ...others] = lists
    .filter((list) => list !== undefined)
    .sort((a, b) => a.size - b.size);
  if (!shortest || others.length === 0) return shortest;
  return new Map(
    [...shortest].filter(([key]) => others.every((list) => list.has(key))),
  );
}

function uniteLists(lists: Listed[]): Listed {
  if (lists.includes(undefined)) return undefined;
  return new Map(lists.flatMap((list) => [...(list ?? [])]));
}
