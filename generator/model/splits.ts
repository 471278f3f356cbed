import { DISJOINT_TYPES } from "./json-types.js";
import { findExcludedValues } from "./parts.js";
import type { Position } from "./position.js";
import {
  listAssertions,
  isAnything,
  type Schema,
  type SchemaObject,
} from "./schema.js";

/** A keyword that a value can satisfy in several ways. */
export type Split = {
  keyword:
    "anyOf" | "oneOf" | "if" | "not" | "dependentRequired" | "dependentSchemas";
  /** The schema object that has the keyword. */
  owner: SchemaObject;
  alternatives: Alternative[];
};

export type Alternative = {
  /** What the author wrote for this branch. */
  schema: Schema;
  /** What else holds of a value that takes this branch, such as the outcome of an `if`. */
  assumed: Schema;
};

export function isUnion({ keyword }: Split): boolean {
  return keyword === "anyOf" || keyword === "oneOf";
}

/** A schema object's own unions, and then its conditions. */
export function listSplits(owner: SchemaObject): Split[] {
  const { at, anyOf, oneOf, not } = owner;
  const forks: Split[] = [];
  const add = (keyword: Split["keyword"], alternatives: Alternative[]) =>
    forks.push({ keyword, owner, alternatives });
  const dependency = (name: string, schema: Schema, also: string[] = []) => [
    { schema: true, assumed: { at, properties: { [name]: false } } },
    { schema, assumed: having([name, ...also], at) },
  ];

  if (anyOf) {
    add(
      "anyOf",
      anyOf.map((schema) => ({ schema, assumed: true })),
    );
  }
  if (oneOf) add("oneOf", exclusiveBranches(oneOf, at));
  for (const [name, others] of Object.entries(owner.dependentRequired ?? {})) {
    add("dependentRequired", dependency(name, true, others));
  }
  for (const [name, schema] of Object.entries(owner.dependentSchemas ?? {})) {
    add("dependentSchemas", dependency(name, schema));
  }
  if (owner.if !== undefined) {
    add("if", [
      { schema: owner.else ?? true, assumed: negation(owner.if) },
      { schema: owner.then ?? true, assumed: owner.if },
    ]);
  }
  if (
    not !== undefined &&
    !findExcludedValues(owner) &&
    canSpellNegation(not)
  ) {
    add("not", [{ schema: true, assumed: negation(not) }]);
  }
  return forks;
}

/** A branch of `oneOf` that only requires one field forbids it in all the others. */
function exclusiveBranches(branches: Schema[], at: Position): Alternative[] {
  const names = branches.map((branch) =>
    typeof branch === "object" &&
    listAssertions(branch).length === 1 &&
    branch.required?.length === 1
      ? branch.required
      : [],
  );
  const anyName = names.some((list) => list.length > 0);
  return branches.map((schema, index) => {
    const others = anyName ? names.toSpliced(index, 1).flat() : [];
    return { schema, assumed: others.length === 0 || lacking(others, at) };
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

/** The values that a schema rejects. Where it can, it says so by types and fields, which a target's types can show. */
function negation(schema: Schema): Schema {
  if (typeof schema === "boolean" || isAnything(schema)) return !schema;
  const { at, type, enum: values, anyOf, required = [], properties } = schema;
  if (!canSpellNegation(schema)) return { at, not: schema };
  const ways: SchemaObject[] = [
    ...required.map((name) => lacking([name], at)),
    ...Object.entries(properties ?? {}).map(([name, property]) => ({
      ...having([name], at),
      properties: { [name]: negation(property) },
    })),
  ];
  if (type) {
    ways.push({ at, type: DISJOINT_TYPES.filter((t) => !type.includes(t)) });
  }
  if (values) ways.push({ at, not: { at, enum: values } });
  if (anyOf) ways.push({ at, allOf: anyOf.map(negation) });
  return ways.length < 2 ? (ways[0] ?? false) : { at, anyOf: ways };
}

function having(required: string[], at: Position): SchemaObject {
  return { at, type: ["object"], required };
}

function lacking(names: string[], at: Position): SchemaObject {
  const properties = Object.fromEntries(names.map((name) => [name, false]));
  return { at, type: ["object"], properties };
}
