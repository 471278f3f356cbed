import { countPrefixItems, listItemSchemas } from "../../model/parts.js";
import { findSizeLimits } from "../../model/ranges.js";
import { NONE, type Shape } from "../../model/shape.js";
import type { Variant } from "../../model/variants.js";
import {
  listConditionalParts,
  findUnevaluatedSchema,
  type ShapeContext,
} from "./context.js";

/** An array of a fixed length is a tuple up to this length. */
const LONGEST_TUPLE = 8;

/** The arrays that a variant allows, or nothing if it says nothing of them. */
export function makeArrayShape(
  variant: Variant,
  { facts, makeShape }: ShapeContext,
): Shape | undefined {
  // An undecided condition may declare more fields for the items.
  const conditional = listConditionalParts(variant, facts);
  if (conditional.some((part) => part.items ?? part.prefixItems))
    return undefined;

  const parts = variant.parts.map(({ schema }) => schema);
  const { least, most } = findSizeLimits(parts, "Items");
  const prefix = countPrefixItems(parts);
  const leftovers = parts.flatMap(
    (part) =>
      findUnevaluatedSchema(part, "unevaluatedItems", variant, facts) ?? [],
  );
  const makeItemShape = (index: number) =>
    makeShape([
      ...listItemSchemas(parts, index),
      ...(index < prefix ? [] : leftovers),
    ]);

  const isFixed = least === most && most <= LONGEST_TUPLE;
  const length = isFixed ? most : Math.min(prefix, most);
  const leading = Array.from({ length }, (_, index) => makeItemShape(index));
  const rest = length < most ? makeItemShape(length) : NONE;
  const end = [...leading, rest].findIndex(({ kind }) => kind === "none");
  if (least > most || (end >= 0 && end < least)) return NONE;
  if (length === 0 && end < 0) return { kind: "array", items: rest };
  const items = end < 0 ? leading : leading.slice(0, end);
  const required = Math.min(least, items.length);
  return { kind: "tuple", items, required, rest: end < 0 ? rest : NONE };
}
