import { append } from "./collections.js";
import type { Facts } from "./facts.js";
import { isScalar } from "./json-types.js";
import { getOwn, toJsonKey, toObject, type JsonValue } from "./json.js";
import { collectFieldNames } from "./parts.js";
import type { Schema } from "./schema.js";

// A tag is the constant field that tells a union's members apart. This file alone
// decides which field that is, and which members each of its values leads to.

/** The members of a union that each value of one field leads to. */
export type TagTable = {
  tag: string;
  /** The key `undefined` has the members that let the tag be absent. */
  cases: Map<JsonValue | undefined, Schema[]>;
  /** The members that do not list the tag's values, and so may match in every case. */
  open: Schema[];
};

/** Sorts members by their values for a field. `parent` is the schema around them, which may require the field for all. */
export function tabulateTag(
  tag: string,
  members: Schema[],
  facts: Facts,
  parent: Schema = true,
): TagTable {
  const table: TagTable = { tag, cases: new Map(), open: [] };
  for (const member of members) {
    const constants = facts.fieldConstants(member, tag);
    if (!constants?.every(isScalar)) {
      table.open.push(member);
      continue;
    }
    const isRequired =
      facts.requires(parent, tag) || facts.requires(member, tag);
    for (const value of isRequired ? constants : [...constants, undefined]) {
      append(table.cases, value, member);
    }
  }
  return table;
}

/**
 * The table of each field that rules out some members, the best tag first. The
 * best leaves the fewest members open, then the fewest to try, and is required.
 */
export function rankTags(
  members: Schema[],
  facts: Facts,
  parent?: Schema,
): TagTable[] {
  const isOptional = ({ cases }: TagTable) => Number(cases.has(undefined));
  return listCommonFields(members, facts)
    .map((tag) => tabulateTag(tag, members, facts, parent))
    .filter((table) => countMeanTries(table) < members.length)
    .sort(
      (a, b) =>
        a.open.length - b.open.length ||
        countMeanTries(a) - countMeanTries(b) ||
        isOptional(a) - isOptional(b),
    );
}

/** How many members are left to try, on average over the tag's values. */
function countMeanTries({ cases, open }: TagTable): number {
  if (cases.size === 0) return Infinity;
  return [...cases.values()].flat().length / cases.size + open.length;
}

/** The fields that two or more members have, and at least a quarter of them. */
function listCommonFields(members: Schema[], { lookup }: Facts): string[] {
  const owners = new Map<string, Schema[]>();
  for (const member of members) {
    for (const field of collectFieldNames(member, lookup))
      append(owners, field, member);
  }
  return [...owners]
    .filter(([, { length }]) => length >= Math.max(2, members.length / 4))
    .map(([field]) => field);
}

/** A member's values for the tag, or none if another member lists one of them too. */
export function listOwnValues(
  { tag, cases }: TagTable,
  member: Schema,
  facts: Facts,
): JsonValue[] {
  const values = facts.fieldConstants(member, tag) ?? [];
  return values.every((value) => cases.get(value)?.length === 1) ? values : [];
}

/** The best tag, if it chooses the member by itself: every member requires it, and no two share a value. */
export function findDecidingTag(
  members: Schema[],
  facts: Facts,
): TagTable | undefined {
  const [best] = rankTags(members, facts);
  const decides =
    best?.open.length === 0 &&
    !best.cases.has(undefined) &&
    countMeanTries(best) === 1;
  return decides ? best : undefined;
}

/** The best tag, if each of its values chooses one member, although some members may leave it out. */
export function findOptionalTag(
  members: Schema[],
  facts: Facts,
): string | undefined {
  const [best] = rankTags(members, facts);
  const separates =
    best?.open.length === 0 &&
    [...best.cases].every(
      ([value, { length }]) => value === undefined || length === 1,
    );
  return separates ? best.tag : undefined;
}

/** The required fields of one object whose values are listed, as `Facts.tags` gives them. */
export type Tags = ReadonlyMap<string, JsonValue[]>;

/** Whether both objects have this tag, with no value in common. */
export function differInTag(one: Tags, other: Tags, tag: string): boolean {
  const [ours, theirs] = [one, other].map((tags) =>
    tags.get(tag)?.map(toJsonKey),
  );
  return !!ours && !!theirs && !ours.some((key) => theirs.includes(key));
}

/** Whether some tag tells two objects apart, so that no value satisfies both. */
export function differInAnyTag(one: Tags, other: Tags): boolean {
  return [...one.keys()].some((tag) => differInTag(one, other, tag));
}

/** The tags that tell at least two of the objects apart. */
export function listSeparatingTags(objects: Tags[]): string[] {
  // Objects that give a tag the same values need only one comparison between them.
  const byTag = new Map<string, Map<string, Tags>>();
  for (const tags of objects) {
    for (const [tag, values] of tags) {
      const distinct = byTag.get(tag) ?? new Map<string, Tags>();
      byTag.set(tag, distinct.set(toJsonKey(values), tags));
    }
  }
  return [...byTag].flatMap(([tag, distinct]) => {
    const list = [...distinct.values()];
    const differs = list.some((one) =>
      list.some((other) => differInTag(one, other, tag)),
    );
    return differs ? tag : [];
  });
}

/** Whether a value has one of the listed values in each tag. */
export function hasTags(tags: Tags, value: JsonValue): boolean {
  return [...tags].every(([tag, values]) => {
    const field = getOwn(toObject(value), tag);
    return (
      field !== undefined && values.map(toJsonKey).includes(toJsonKey(field))
    );
  });
}
