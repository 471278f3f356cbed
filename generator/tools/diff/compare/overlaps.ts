import { toSpellingKey } from "../../../model/equality.js";
import { listKeywordValues } from "../../../model/parts.js";
import type { Schema, SchemaObject } from "../../../model/schema.js";
import {
  createStep,
  mapBoth,
  nestGuards,
  type Both,
  type Finding,
  type Guard,
  type Pair,
  type Step,
} from "./finding.js";
import {
  findInnerVariants,
  findSizes,
  isWithinLimits,
  type NarrowVariant,
} from "./variants.js";
import { boundsExclude } from "./limits.js";
import {
  indexByTags,
  listNestedTags,
  MOST_TRIED_IN_PAIRS,
  type Trial,
} from "./matching.js";
import { findText } from "./patterns.js";

/**
 * A change inside an overlapping `oneOf` can go either way. A member that accepts more may
 * make a value match two members, which rejects it.
 */
const OVERLAP: Guard = { kind: "interacts", sign: 0 };

/**
 * Corrects a step for `oneOf`. The step treated each one as an `anyOf`, which is exact
 * unless a value can match two members. Where one can, no change inside those members is
 * safe.
 */
export function guardOverlaps(
  step: Step,
  variants: Both<NarrowVariant[]>,
  trial: Trial,
  addsRedundant = false,
): Step {
  const unions = mapBoth(variants, findOverlappingUnions);
  if (unions.before.length + unions.after.length === 0) return step;
  const differs = (candidate: Step) => trial(candidate).distance > 0;
  const unchanged = pairUnions(
    unions,
    (pair) => !differs(createStep([], [pair])),
  );
  // Members that look alike may still lead back to a definition that changed.
  if (unchanged) return { ...step, pairs: [...step.pairs, ...unchanged] };

  if (unions.after.length === 0) {
    const loosened: Finding = {
      rule: "constraint-loosened",
      message: `No longer rejects a value for matching several members of a "oneOf".`,
      source: unions.before[0],
    };
    return { ...step, findings: [...step.findings, loosened] };
  }
  const unexplained: Finding = {
    rule: "unclassified",
    message: `A "oneOf" changed, and a value may match several of its members.`,
    source: unions.after[0],
  };
  const addGuard = <T extends Finding | Pair>(item: T): T => ({
    ...item,
    guard: nestGuards(OVERLAP, item.guard),
  });
  // The step already reports an edit inside a member. It does not report a new `oneOf`, or a
  // new member whose values the others accept.
  const counts = mapBoth(variants, (list) => listUnions(list).length);
  const isExplained =
    differs(step) && !addsRedundant && counts.after <= counts.before;
  return {
    ...step,
    findings: [
      ...step.findings.map(addGuard),
      ...(isExplained ? [] : [unexplained]),
    ],
    pairs: step.pairs.map(addGuard),
  };
}

/**
 * Pairs each old member with a new one that accepts the same values. Gives nothing if some
 * member has no such partner.
 */
function pairUnions(
  unions: Both<SchemaObject[]>,
  isSame: (pair: Pair) => boolean,
): Pair[] | undefined {
  const lists = mapBoth(unions, (list) => listKeywordValues(list, "oneOf"));
  return pairAll(lists, (members) =>
    pairAll(mapBoth(members, sortBySpelling), ({ before, after }) => {
      const pair = { before: [before], after: [after], guard: OVERLAP };
      return isSame(pair) ? [pair] : undefined;
    }),
  );
}

/** Sorts members so that `pairAll` finds most partners at its first try. */
function sortBySpelling(members: Schema[]): Schema[] {
  return members
    .map((member) => ({ member, key: toSpellingKey(member) }))
    .sort(
      (one, other) => Number(one.key > other.key) - Number(one.key < other.key),
    )
    .map(({ member }) => member);
}

/** Gives each item a partner of its own, and stops at the first that has none. */
function pairAll<T>(
  lists: Both<T[]>,
  tryPair: (items: Both<T>) => Pair[] | undefined,
): Pair[] | undefined {
  if (lists.before.length !== lists.after.length) return undefined;
  const free = [...lists.after];
  const pairs: Pair[] = [];
  for (const before of lists.before) {
    const index = free.findIndex((after) => {
      const found = tryPair({ before, after });
      pairs.push(...(found ?? []));
      return found;
    });
    if (index < 0) return undefined;
    free.splice(index, 1);
  }
  return pairs;
}

function listUnions(variants: NarrowVariant[]): SchemaObject[] {
  return [
    ...new Set(
      variants.flatMap(({ parts }) => parts.filter((part) => part.oneOf)),
    ),
  ];
}

function findOverlappingUnions(variants: NarrowVariant[]): SchemaObject[] {
  return listUnions(variants).filter(({ oneOf = [] }) => {
    if (oneOf.length > 1 && oneOf.includes(true)) return true;
    const members = new Set(oneOf);
    const chosen = new Map(
      variants.map((variant) => [
        variant,
        variant.members.find((part) => members.has(part)),
      ]),
    );
    const inUnion = variants.filter((variant) => chosen.get(variant));
    const findPeers = indexByTags(inUnion, listNestedTags);
    return inUnion.some((one) =>
      findPeers(one).some(
        (other) =>
          chosen.get(one) !== chosen.get(other) &&
          !excludes(one, other, TAG_DEPTH) &&
          !(oneOf.length <= MOST_TRIED_IN_PAIRS && patternsExclude(one, other)),
      ),
    );
  });
}

/** How far into nested objects to look for what tells two members apart. */
const TAG_DEPTH = 2;

/** True only if no value can be in both. */
export function areDisjoint(
  left: NarrowVariant[],
  right: NarrowVariant[],
  depth = TAG_DEPTH,
): boolean {
  const findPeers = indexByTags(right);
  return left.every((one) =>
    findPeers(one).every((other) => excludes(one, other, depth)),
  );
}

function excludes(
  one: NarrowVariant,
  other: NarrowVariant,
  depth: number,
): boolean {
  if (one.type !== other.type || boundsExclude(one, other)) return true;
  if (one.constant !== undefined && other.constant !== undefined)
    return one.constantKey !== other.constantKey;
  if (one.constant !== undefined) return !isWithinLimits(other, one.constant);
  if (other.constant !== undefined) return !isWithinLimits(one, other.constant);
  if (depth === 0) return false;
  // The first item tells tuples apart, as a tag does objects.
  const hasItem =
    one.type === "array" && findSizes(one).least + findSizes(other).least > 0;
  const keys = hasItem
    ? ["0"]
    : [...one.fields, ...other.fields].flatMap(([name, { required }]) =>
        required ? name : [],
      );
  return keys.some((key) =>
    areDisjoint(
      findInnerVariants(one, key),
      findInnerVariants(other, key),
      depth - 1,
    ),
  );
}

function patternsExclude(one: NarrowVariant, other: NarrowVariant): boolean {
  const all = listKeywordValues([...one.parts, ...other.parts], "pattern");
  return (
    one.type === "string" && all.length > 1 && findText({ all }) === "none"
  );
}
