import { findReachable } from "./collections.js";
import type { Facts } from "./facts.js";
import { isScalar } from "./json-types.js";
import { toJsonKey, type JsonValue } from "./json.js";
import type { Definition } from "./model.js";
import { listMembers, collectFields } from "./parts.js";
import { listAssertions, findSoleReference, type Schema } from "./schema.js";

/** A member of an open union that has values of its own for the union's tag. */
export type KnownMember = { schema: Schema; tag: string; values: JsonValue[] };

/**
 * An open union lists the members that are known today, and one more that takes
 * any other value of their tag. A test of the tag alone narrows no such type.
 */
export function listKnownMembers(
  { schema, shape }: Definition,
  facts: Facts,
): KnownMember[] {
  if (shape.kind !== "union" || shape.tag) return [];
  const members = leavesOf(schema, facts)
    .filter((member) => facts.jsonTypes([member]).includes("object"))
    .map((member) => ({ member, tags: facts.tags([member]) }));
  const isOpenAt = (tag: string) =>
    members.some(({ member }) => {
      const fields = collectFields(member, facts.lookup);
      const mayHold = fields.size === 0 || fields.has(tag);
      return mayHold && !facts.fieldConstants(member, tag);
    });
  // Result kinds have guards of their own.
  const tag = members
    .flatMap(({ tags }) => [...tags.keys()])
    .find((name) => name !== "resultType" && isOpenAt(name));
  if (tag === undefined) return [];
  const all = members.flatMap(({ tags }) => tags.get(tag) ?? []).map(toJsonKey);
  const isOwn = (value: JsonValue) =>
    isScalar(value) &&
    all.indexOf(toJsonKey(value)) === all.lastIndexOf(toJsonKey(value));
  return members.flatMap(({ member, tags }) => {
    const values = tags.get(tag) ?? [];
    return values.length > 0 && values.every(isOwn)
      ? { schema: member, tag, values }
      : [];
  });
}

/** The members of a schema's unions, with those of each member that is only a union in its place. */
function leavesOf(schema: Schema, { lookup }: Facts): Schema[] {
  const inside = (member: Schema): Schema[] => {
    const id = findSoleReference(member);
    const body = id ? lookup(id).schema : member;
    const saysOneThing =
      typeof body === "object" && listAssertions(body).length === 1;
    return saysOneThing ? listMembers(body) : [];
  };
  return [...findReachable(listMembers(schema), inside)].filter(
    (member) => inside(member).length === 0,
  );
}
