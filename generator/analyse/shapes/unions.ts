import type { Facts } from "../../model/facts.js";
import { keepOwnKeywords } from "../../model/parts.js";
import { NOWHERE } from "../../model/position.js";
import type { Schema } from "../../model/schema.js";
import { ANY, NONE, type Shape, type ShapeOf } from "../../model/shape.js";
import { findDecidingTag, findOptionalTag } from "../../model/tags.js";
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
  const tags = findTags(members, facts);
  const isUntagged = (index: number) => !tags.tag?.values[index]?.length;
  const hasRivals =
    members.filter(({ shape }, index) => isUntagged(index) && !isNull(shape))
      .length > 1;
  return {
    kind: "union",
    members: members.map((member, index) =>
      hasRivals && isUntagged(index) ? addPicked(member) : member.shape,
    ),
    merged,
    ...tags,
  };
}

function isNull(shape: Shape): boolean {
  return shape.kind === "scalar" && shape.type === "null";
}

/** A bare reference or a list of constants already says which values are its own. */
function addPicked({ shape, variant: { parts } }: Member): Shape {
  const isBare = shape.kind === "reference" || shape.kind === "scalar";
  if ((isBare && !shape.limits) || shape.kind === "enum") return shape;
  // Each member comes last in its level, after the parts that it extends.
  const picked = parts.filter(
    ({ level, assumed }, index) =>
      level > 0 && !assumed && parts[index + 1]?.level !== level,
  );
  return picked.length > 0
    ? { ...shape, picked: picked.map(({ schema }) => schema) }
    : shape;
}

/** The tag that chooses among the members that are objects, with each member's values for it. */
function findTags(
  members: Member[],
  facts: Facts,
): Pick<ShapeOf<"union">, "tag" | "optionalTag"> {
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
  if (field === undefined) {
    const optionalTag = findOptionalTag(objects, facts);
    return optionalTag === undefined ? {} : { optionalTag };
  }
  const values = schemas.map(
    (schema = false) => facts.fieldConstants(schema, field) ?? [],
  );
  return { tag: { field, values } };
}
