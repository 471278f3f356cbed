import type { Lookup } from "./lookup.js";
import {
  listMembersAndConditions,
  listObjectParts,
  listPossibleParts,
} from "./parts.js";
import type { Schema, SchemaObject } from "./schema.js";

// Finds the members of a value that the schemas beside an `unevaluated*` keyword cover.

/** The keywords that cover some members, and the one that covers all. */
const COVERING = {
  unevaluatedItems: { some: ["prefixItems", "contains"], all: "items" },
  unevaluatedProperties: {
    some: ["properties", "patternProperties"],
    all: "additionalProperties",
  },
} as const;

export type UnevaluatedKeyword = keyof typeof COVERING;

/** A schema that applies only if the value matches `test`, or only if it does not. */
type Branch = { schema: Schema; test: Schema; holds: boolean };

/** The schemas that decide which members are covered, unless all of them always are. */
export type Cover = { parts: SchemaObject[]; branches: Branch[] } | "all";

export function findCover(
  schema: Schema,
  keyword: UnevaluatedKeyword,
  lookup: Lookup,
): Cover {
  const { all } = COVERING[keyword];
  const parts = listObjectParts(schema, lookup);
  if (parts.some((part) => all in part || keyword in part)) return "all";
  const branches = parts
    .flatMap(conditionalBranches)
    .filter((branch) => coversAny(branch.schema, keyword, lookup));
  return { parts, branches };
}

function coversAny(
  schema: Schema,
  keyword: UnevaluatedKeyword,
  lookup: Lookup,
): boolean {
  const { some, all } = COVERING[keyword];
  const keywords = [...some, all, keyword];
  return listPossibleParts(schema, lookup, listMembersAndConditions).some(
    (part) => keywords.some((key) => key in part),
  );
}

function conditionalBranches(part: SchemaObject): Branch[] {
  const { at, anyOf = [], oneOf = [], if: test } = part;
  const branches = [...anyOf, ...oneOf, test ?? []]
    .flat()
    .map((schema) => ({ schema, test: schema, holds: true }));
  if (test !== undefined) {
    branches.push(
      { schema: part.then ?? true, test, holds: true },
      { schema: part.else ?? true, test, holds: false },
    );
  }
  for (const [key, schema] of Object.entries(part.dependentSchemas ?? {})) {
    const test: Schema = { at, type: ["object"], required: [key] };
    branches.push({ schema, test, holds: true });
  }
  return branches;
}
