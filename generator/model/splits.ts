import { DISJOINT_TYPES } from "./json-types.js";
import { findExcludedValues } from "./parts.js";
import type { Position } from "./position.js";
import {
  isAnything,
  listAssertions,
  type Schema,
  type SchemaObject,
} from "./schema.js";

/** A union or a condition: a keyword that a value can satisfy in several ways, which are its alternatives. */
export type Split = {
  keyword:
    "anyOf" | "oneOf" | "if" | "not" | "dependentRequired" | "dependentSchemas";
  /** The schema object that has the keyword. */
  owner: SchemaObject;
  alternatives: Alternative[];
};

export type Alternative = {
  /** What the author wrote for it: a union's member, a branch of an `if`, or a dependent schema. */
  schema: Schema;
  /** What else is true of a value that takes this alternative. For `then`, that is the schema of the `if`. */
  assumed: Schema;
};

export function isUnion({ keyword }: Split): boolean {
  return keyword === "anyOf" || keyword === "oneOf";
}

/** A schema object's own unions, and then its conditions. */
export function listSplits(owner: SchemaObject): Split[] {
  const { at, anyOf, oneOf, not } = owner;
  const splits: Split[] = [];
  const add = (keyword: Split["keyword"], alternatives: Alternative[]) =>
    splits.push({ keyword, owner, alternatives });
  const dependency = (name: string, schema: Schema, also: string[] = []) => [
    { schema: true, assumed: { at, properties: { [name]: false } } },
    { schema, assumed: requireFields([name, ...also], at) },
  ];

  if (anyOf) {
    add(
      "anyOf",
      anyOf.map((schema) => ({ schema, assumed: true })),
    );
  }
  if (oneOf) add("oneOf", listExclusiveMembers(oneOf, at));
  for (const [name, others] of Object.entries(owner.dependentRequired ?? {})) {
    add("dependentRequired", dependency(name, true, others));
  }
  for (const [name, schema] of Object.entries(owner.dependentSchemas ?? {})) {
    add("dependentSchemas", dependency(name, schema));
  }
  if (owner.if !== undefined) {
    add("if", [
      { schema: owner.else ?? true, assumed: negate(owner.if) },
      { schema: owner.then ?? true, assumed: owner.if },
    ]);
  }
  if (
    not !== undefined &&
    !findExcludedValues(owner) &&
    canSpellNegation(not)
  ) {
    add("not", [{ schema: true, assumed: negate(not) }]);
  }
  return splits;
}

/**
 * If a member of `oneOf` does nothing but require one field, a value of any other member
 * cannot have that field.
 */
function listExclusiveMembers(members: Schema[], at: Position): Alternative[] {
  const names = members.map((member) =>
    typeof member === "object" &&
    listAssertions(member).length === 1 &&
    member.required?.length === 1
      ? member.required
      : [],
  );
  const anyName = names.some((list) => list.length > 0);
  return members.map((schema, index) => {
    const others = anyName ? names.toSpliced(index, 1).flat() : [];
    return { schema, assumed: others.length === 0 || forbidFields(others, at) };
  });
}

function canSpellNegation(schema: Schema): boolean {
  if (typeof schema === "boolean") return true;
  const known = ["type", "enum", "anyOf", "required", "properties"];
  return (
    !schema.type?.includes("integer") &&
    listAssertions(schema).every((keyword) => known.includes(keyword))
  );
}

/**
 * Builds a schema for the values that a schema rejects. It uses types and fields in place of
 * `not` where it can, since a generated type can show those.
 */
function negate(schema: Schema): Schema {
  if (typeof schema === "boolean" || isAnything(schema)) return !schema;
  const { at, type, enum: values, anyOf, required = [], properties } = schema;
  if (!canSpellNegation(schema)) return { at, not: schema };
  const ways: SchemaObject[] = [
    ...required.map((name) => forbidFields([name], at)),
    ...Object.entries(properties ?? {}).map(([name, property]) => ({
      ...requireFields([name], at),
      properties: { [name]: negate(property) },
    })),
  ];
  if (type) {
    ways.push({ at, type: DISJOINT_TYPES.filter((t) => !type.includes(t)) });
  }
  if (values) ways.push({ at, not: { at, enum: values } });
  if (anyOf) ways.push({ at, allOf: anyOf.map(negate) });
  return ways.length < 2 ? (ways[0] ?? false) : { at, anyOf: ways };
}

function requireFields(required: string[], at: Position): SchemaObject {
  return { at, type: ["object"], required };
}

function forbidFields(names: string[], at: Position): SchemaObject {
  const properties = Object.fromEntries(names.map((name) => [name, false]));
  return { at, type: ["object"], properties };
}
