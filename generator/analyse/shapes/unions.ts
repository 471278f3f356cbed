import type { Facts } from "../../model/facts.js";
import { isScalar } from "../../model/json-types.js";
import { toJsonKey } from "../../model/json.js";
import { ANY, NONE, type Shape, type ShapeOf } from "../../model/shape.js";
import type { Variant } from "../../model/variants.js";

/** A shape, and the variant that it was made from. */
export type Member = { shape: Shape; variant: Variant };

/** The shape that any of the members has. */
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

/** The first field whose values tell two or more objects apart. */
function findTag(members: Member[], facts: Facts): ShapeOf<"union">["tag"] {
  const tags = members.map(({ shape, variant }) => {
    const isOther = ["scalar", "array", "tuple"].includes(shape.kind);
    if (isOther || !variant.jsonTypes.includes("object")) return undefined;
    return facts.tags([
      ...variant.references.map((id) => facts.lookup(id).schema),
      ...variant.parts.map(({ schema }) => schema),
    ]);
  });
  const objects = tags.filter((each) => each !== undefined);
  if (objects.length < 2) return undefined;
  for (const field of objects[0]?.keys() ?? []) {
    const values = tags.map((each) => each?.get(field) ?? []);
    const all = values.flat();
    if (
      objects.every((each) => each.has(field)) &&
      all.every(isScalar) &&
      new Set(all.map(toJsonKey)).size === all.length
    ) {
      return { field, values };
    }
  }
  return undefined;
}
