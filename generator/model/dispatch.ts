import { findReachable } from "./collections.js";
import type { Facts } from "./facts.js";
import {
  DISJOINT_TYPES,
  toDisjointType,
  type DisjointType,
} from "./json-types.js";
import type { JsonValue } from "./json.js";
import type { Definition } from "./model.js";
import { collectFields, listMembers } from "./parts.js";
import {
  findSoleReference,
  listAssertions,
  saysOnly,
  type Schema,
  type SchemaObject,
} from "./schema.js";
import { listOwnValues, rankTags, tabulateTag } from "./tags.js";

// Decides which members of a union generated code tries, and so which one it blames,
// in every language. A member is only ever ruled out for values that it, or the
// schema around it, would reject.

/** What to do with a value of which the type, and perhaps a tag, is known. */
export type Dispatch =
  | { kind: "pass" }
  | { kind: "try"; members: Schema[] }
  | {
      kind: "tag";
      tag: string;
      /** The case of an absent tag has the value `undefined`. */
      cases: { value: JsonValue | undefined; dispatch: Dispatch }[];
      /** For any other value. Without it, the tag itself is the issue. */
      otherwise?: Dispatch;
    };

/** Two tags are enough for a result's kind and then its status. Each further one would multiply the code. */
const MAX_TAGS = 2;

/** Each case repeats every open member. With more repeats than this, a switch costs more code than it is worth. */
const MAX_REPEATS = 500;

/** The dispatch for each JSON type that the union allows. */
export function planUnion(
  parent: SchemaObject,
  keyword: "anyOf" | "oneOf",
  facts: Facts,
): Map<DisjointType, Dispatch> {
  function tryEach(members: Schema[]): Dispatch {
    const isOneEnough = keyword === "anyOf" || members.length === 1;
    return isOneEnough && members.some(isTypeOnly)
      ? { kind: "pass" }
      : { kind: "try", members };
  }

  function switchOnTag(members: Schema[], usedTags: string[]): Dispatch {
    const plain = tryEach(members);
    const table =
      plain.kind === "try" &&
      members.length > 1 &&
      usedTags.length < MAX_TAGS &&
      rankTags(members, facts, parent).find(
        ({ tag, cases, open }) =>
          !usedTags.includes(tag) && cases.size * open.length <= MAX_REPEATS,
      );
    if (!table) return plain;
    const { tag, open } = table;
    const cases = [...table.cases].map(([value, listed]) => ({
      value,
      dispatch: switchOnTag([...listed, ...open], [...usedTags, tag]),
    }));
    return {
      kind: "tag",
      tag,
      cases,
      ...(open.length > 0 && { otherwise: tryEach(open) }),
    };
  }

  const allows = (schema: Schema, type: DisjointType) =>
    facts.jsonTypes([schema]).map(toDisjointType).includes(type);
  return new Map(
    DISJOINT_TYPES.filter((type) => allows(parent, type)).map((type) => {
      const members = (parent[keyword] ?? []).filter((each) =>
        allows(each, type),
      );
      return [
        type,
        type === "object" ? switchOnTag(members, []) : tryEach(members),
      ];
    }),
  );
}

function isTypeOnly(member: Schema): boolean {
  if (typeof member === "boolean") return member;
  return saysOnly(member, "type") && !member.type?.includes("integer");
}

/** A member of an open union that has values of its own for the union's tag. */
export type KnownMember = { schema: Schema; tag: string; values: JsonValue[] };

/**
 * An open union lists the members that are known today, and one more that takes
 * any other value of their tag. Testing the tag does not narrow such a type, so
 * each known member needs a guard.
 */
export function listKnownMembers(
  { schema, shape }: Definition,
  facts: Facts,
): KnownMember[] {
  if (shape.kind !== "union" || shape.tag) return [];
  const members = flattenMembers(schema, facts).filter((member) =>
    facts.jsonTypes([member]).includes("object"),
  );
  const mayHave = (member: Schema, tag: string) => {
    const fields = collectFields(member, facts.lookup);
    return fields.size === 0 || fields.has(tag);
  };
  const tags = new Set(
    members.flatMap((member) => [...facts.tags([member]).keys()]),
  );
  // Result kinds have guards of their own.
  tags.delete("resultType");
  const table = [...tags]
    .map((tag) => tabulateTag(tag, members, facts))
    .find(({ tag, open }) => open.some((member) => mayHave(member, tag)));
  if (!table) return [];
  const { tag } = table;
  return members.flatMap((member) => {
    const values = listOwnValues(table, member, facts);
    return values.length > 0 && facts.requires(member, tag)
      ? { schema: member, tag, values }
      : [];
  });
}

/** The members of a schema's unions. A member that is itself only a union is replaced by its own members. */
function flattenMembers(schema: Schema, { lookup }: Facts): Schema[] {
  const listInner = (member: Schema): Schema[] => {
    const id = findSoleReference(member);
    const body = id ? lookup(id).schema : member;
    const saysOneThing =
      typeof body === "object" && listAssertions(body).length === 1;
    return saysOneThing ? listMembers(body) : [];
  };
  return [...findReachable(listMembers(schema), listInner)].filter(
    (member) => listInner(member).length === 0,
  );
}
