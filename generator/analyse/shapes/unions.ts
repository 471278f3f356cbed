import type { Facts } from "../../model/facts.js";
import { keepOwnKeywords } from "../../model/parts.js";
import { NOWHERE } from "../../model/position.js";
import type { Schema } from "../../model/schema.js";
import { ANY, NONE, type Shape, type ShapeOf } from "../../model/shape.js";
import { findDecidingTag } from "../../model/tags.js";
import type { Variant } from "../../model/variants.js";

/** A shape, and the variant that it was made from. */
export type Member = { shape: Shape; variant: Variant };

/**
 * The union of the members' shapes. Nested unions are flattened, and a single
 * member stands for itself.
 */
export function makeUnion(
  given: Member[],
  merged: boolean,
  facts: Facts,
): Shape {
  const members = given
    .flatMap(({ shape, variant }) =>
      shape.kind === "union"
        ? shape.members.map((inner) => ({ shape: inner, variant }))
        : { shape, variant },
    )
    .filter(({ shape }) => shape.kind !== "none");
  if (members.length < 2) return members[0]?.shape ?? NONE;
  if (members.some(({ shape }) => shape.kind === "any")) return ANY;
  const tag = findTag(members, facts);
  return {
    kind: "union",
    members: members.map(({ shape }) => shape),
    merged,
    ...(tag && { tag }),
  };
}

/** The tag that chooses among the members that are objects, with each member's values for it. */
function findTag(members: Member[], facts: Facts): ShapeOf<"union">["tag"] {
  const schemas = members.map(({ shape, variant }): Schema | undefined => {
    const isOther = ["scalar", "array", "tuple"].includes(shape.kind);
    if (isOther || !variant.jsonTypes.includes("object")) return undefined;
    const allOf = [
      ...variant.references.map((id) => facts.lookup(id).schema),
      ...variant.parts.map(({ schema }) => keepOwnKeywords(schema)),
    ];
    return { at: NOWHERE, allOf };
  });
  const objects = schemas.filter((schema) => schema !== undefined);
  const field = findDecidingTag(objects, facts)?.tag;
  if (field === undefined) return undefined;
  const values = schemas.map(
    (schema = false) => facts.fieldConstants(schema, field) ?? [],
  );
  return { field, values };
}
