import type { Lookup } from "../../model/lookup.js";
import {
  mapSubschemas,
  listSubschemas,
  type Schema,
} from "../../model/schema.js";
import type { Both } from "./finding.js";
import type { Edit, Trail } from "./trace.js";

/** How many members of a long union, or conditions of a long list, are sampled beside those that lead to the edit. */
export const NEIGHBOURS = 6;

/**
 * A copy of some schemas to draw samples from. A union on the way to an edit keeps
 * the members that lead there, and at most `neighbours` others. Sampling all of
 * them for each edit would take time with the cube of the union's size.
 */
export function focusOnEdit(
  schemas: Schema[],
  { finding, trail }: Edit,
  side: keyof Both<unknown>,
  neighbours: number,
  lookup: Lookup,
): Schema[] {
  const compared = new Set<Schema>();
  const parts = new Set<Schema>(finding.forms?.[side]?.parts);
  for (let step: Trail | undefined = trail; step; step = step.outer) {
    for (const schema of step.pair[side]) compared.add(schema);
    for (const part of step.pair.owners?.[side].parts ?? []) parts.add(part);
  }

  function shortenUnion(members: Schema[]): Schema[] {
    const chosen = members.filter((member) => parts.has(member));
    const others = members.filter((member) => !parts.has(member));
    return [
      ...chosen,
      ...others.slice(0, chosen.length > 0 ? neighbours : NEIGHBOURS),
    ];
  }

  function shortenConditions(members: Schema[]): Schema[] {
    const isAside = (member: Schema) =>
      typeof member === "object" &&
      member.if !== undefined &&
      member !== finding.source &&
      !listSubschemas(member).some((inner) => compared.has(inner));
    const dropped = new Set(members.filter(isAside).slice(NEIGHBOURS));
    return members.filter((member) => !dropped.has(member));
  }

  // Each definition is entered once, so that a recursive union can end with another member.
  const entered = new Set<string>();
  function focus(schema: Schema): Schema {
    if (typeof schema === "boolean") return schema;
    const { anyOf, oneOf, allOf } = schema;
    const { $ref, ...copy } = mapSubschemas(
      {
        ...schema,
        ...(anyOf && { anyOf: shortenUnion(anyOf) }),
        ...(oneOf && { oneOf: shortenUnion(oneOf) }),
        ...(allOf && { allOf: shortenConditions(allOf) }),
      },
      focus,
    );
    if ($ref === undefined) return copy;
    if (entered.has($ref) || !(parts.has(schema) || compared.has(schema)))
      return { ...copy, $ref };
    entered.add($ref);
    return {
      ...copy,
      allOf: [focus(lookup($ref).schema), ...(copy.allOf ?? [])],
    };
  }
  return schemas.map(focus);
}
