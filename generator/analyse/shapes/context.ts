import type { Facts } from "../../model/facts.js";
import {
  listMembersAndConditions,
  listPossibleParts,
} from "../../model/parts.js";
import type { Schema, SchemaObject } from "../../model/schema.js";
import type { Shape } from "../../model/shape.js";
import type { Variant } from "../../model/variants.js";

/** What finding the shape of a variant needs. */
export type ShapeContext = {
  facts: Facts;
  /** The shape of a field or an item that has all these schemas. */
  makeShape: (schemas: Schema[]) => Shape;
};

/** The parts that a variant's undecided conditions may or may not apply. */
export function listConditionalParts(
  { undecided }: Variant,
  { lookup }: Facts,
): SchemaObject[] {
  const schemas = undecided
    .flatMap(({ alternatives }) => alternatives)
    .flatMap(({ schema, assumed }) => [schema, assumed]);
  return listPossibleParts(schemas, lookup, listMembersAndConditions);
}

const ALTERNATIVES = ["anyOf", "oneOf", "if", "dependentSchemas"] as const;

/** The keywords that evaluate keys or items which no `properties`, pattern or `prefixItems` names. */
const EVALUATING = {
  unevaluatedProperties: ["additionalProperties"],
  unevaluatedItems: ["items", "contains"],
} as const;

/**
 * A part's `unevaluated` schema, if it certainly applies to every field or item
 * that the variant does not name.
 */
export function findUnevaluatedSchema(
  part: SchemaObject,
  keyword: keyof typeof EVALUATING,
  { references }: Variant,
  { lookup }: Facts,
): Schema | undefined {
  if (part[keyword] === undefined || references.length > 0) return undefined;
  const unsure = listPossibleParts(part, lookup, listMembersAndConditions).some(
    (inner) =>
      (inner !== part && keyword in inner) ||
      [...ALTERNATIVES, ...EVALUATING[keyword]].some((other) => other in inner),
  );
  return unsure ? undefined : part[keyword];
}
