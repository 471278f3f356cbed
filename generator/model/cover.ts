import type { Lookup } from "./lookup.js";
import {
  listMembersAndConditions,
  listObjectParts,
  listPossibleParts,
} from "./parts.js";
import type { Schema, SchemaObject } from "./schema.js";

// `unevaluatedProperties` and `unevaluatedItems` apply only to the fields and items that no
// schema beside them covers. This file finds those covering schemas.

/** The keywords that cover some fields or items, and the one that covers all of them. */
const COVERING = {
  unevaluatedItems: { some: ["prefixItems", "contains"], all: "items" },
  unevaluatedProperties: {
    some: ["properties", "patternProperties"],
    all: "additionalProperties",
  },
} as const;

export type UnevaluatedKeyword = keyof typeof COVERING;

/** A schema that applies only if the value matches `test`, or only if it does not. */
type Conditional = { schema: Schema; test: Schema; holds: boolean };

/** The schemas that decide which fields or items are covered, or `all` if every one always is. */
export type Cover = { parts: SchemaObject[]; branches: Conditional[] } | "all";

export function findCover(
  schema: Schema,
  keyword: UnevaluatedKeyword,
  lookup: Lookup,
): Cover {
  const { all } = COVERING[keyword];
  const parts = listObjectParts(schema, lookup);
  if (parts.some((part) => all in part || keyword in part)) return "all";
  const branches = parts
    .flatMap(listConditionals)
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

function listConditionals(part: SchemaObject): Conditional[] {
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
