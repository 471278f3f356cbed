import { append } from "../../../model/collections.js";
import { mapBoth, type Both, type Step } from "./finding.js";
import { extendPointer, toJsonKey } from "../../../model/json.js";
import { findInnerVariants, type NarrowVariant } from "./variants.js";

/** A summary of how a step, and all the steps beneath it, change the accepted values. */
type Outcome = {
  /** Zero if nothing changes. */
  distance: number;
  /** Whether every change only loosens. True if there is none. */
  loosens: boolean;
  tightens: boolean;
};

export type Trial = (step: Step) => Outcome;

/** Up to this many items, each is tried against each. More are first matched by a key, to keep the time linear. */
export const MOST_TRIED_IN_PAIRS = 16;

export type Matches<T> = { kept: Both<T>[]; removed: T[]; added: T[] };

/** Matches the items whose key no other item of either list has, and gives back the rest. */
export function matchUnique<T>(
  lists: Both<T[]>,
  getKey: (item: T) => string | undefined,
  canMatch: (items: Both<T>) => boolean,
): { kept: Both<T>[]; rest: Both<T[]> } {
  const groups = mapBoth(lists, (list) => {
    const byKey = new Map<string | undefined, T[]>();
    for (const item of list) append(byKey, getKey(item), item);
    byKey.delete(undefined);
    return byKey;
  });
  const kept = [...groups.before].flatMap(([key, [before, ...others]]) => {
    const [after, ...rivals] = groups.after.get(key) ?? [];
    const isUnique = others.length + rivals.length === 0;
    return before && after && isUnique && canMatch({ before, after })
      ? [{ before, after }]
      : [];
  });
  const { removed, added } = addLeftovers(lists, kept);
  return { kept, rest: { before: removed, after: added } };
}

/**
 * Matches each old item with one of its candidates, the cheapest matches first. Pricing is
 * slow, so it is skipped where two items are each other's only candidate.
 */
export function matchCheapest<T>(
  lists: Both<T[]>,
  findCandidates: (before: T) => T[],
  price: (items: Both<T>) => number,
): Matches<T> {
  const offers = lists.before.flatMap((before) =>
    findCandidates(before).map((after) => ({ before, after })),
  );
  const counts = { before: new Map<T, number>(), after: new Map<T, number>() };
  for (const side of ["before", "after"] as const) {
    for (const { [side]: item } of offers)
      counts[side].set(item, (counts[side].get(item) ?? 0) + 1);
  }
  const hasRival = ({ before, after }: Both<T>) =>
    counts.before.get(before) !== 1 || counts.after.get(after) !== 1;

  const taken = { before: new Set<T>(), after: new Set<T>() };
  const kept: Both<T>[] = [];
  const isOpen = ({ before, after }: Both<T>) =>
    !taken.before.has(before) && !taken.after.has(after);
  const take = (offer: Both<T>) => {
    taken.before.add(offer.before);
    taken.after.add(offer.after);
    kept.push(offer);
  };

  // Most items are unchanged. Taking those at once spares pricing every pair.
  const priced: [Both<T>, number][] = [];
  for (const offer of offers) {
    if (!isOpen(offer)) continue;
    const cost = hasRival(offer) ? price(offer) : 0;
    if (cost === 0) take(offer);
    else priced.push([offer, cost]);
  }
  for (const [offer] of priced.sort((one, other) => one[1] - other[1])) {
    if (isOpen(offer)) take(offer);
  }
  return addLeftovers(lists, kept);
}

function addLeftovers<T>(lists: Both<T[]>, kept: Both<T>[]): Matches<T> {
  const findLeft = (side: keyof Both<T>) => {
    const taken = new Set(kept.map((both) => both[side]));
    return lists[side].filter((item) => !taken.has(item));
  };
  return { kept, removed: findLeft("before"), added: findLeft("after") };
}

/** The listed values of a variant, as JSON, by the pointer of the place that lists them. */
type Listed = Map<string, string[]>;

function listTags({ tags, constantKey }: NarrowVariant, pointer = ""): Listed {
  const listed: Listed = new Map(
    [...tags].map(([tag, values]) => [
      extendPointer(pointer, tag),
      values.map(toJsonKey).sort(),
    ]),
  );
  return constantKey === undefined
    ? listed
    : listed.set(pointer, [constantKey]);
}

/** A variant's constant and tags, and those of its required fields. */
export function listNestedTags(variant: NarrowVariant): Listed {
  const nested = [...variant.fields].flatMap(([name, { required }]) => {
    const [only, other] = required ? findInnerVariants(variant, name) : [];
    return only && !other ? [...listTags(only, extendPointer("", name))] : [];
  });
  return new Map([...nested, ...listTags(variant)]);
}

/**
 * Gives a function that narrows a list to the variants that may share a value with
 * another variant. It looks at one tag, the one with the most values, so that the
 * members of a large union are not each compared with all the others.
 */
export function indexByTags(
  variants: NarrowVariant[],
  list: (variant: NarrowVariant) => Listed = listTags,
): (variant: NarrowVariant) => NarrowVariant[] {
  if (variants.length < 2) return () => variants;
  const indexes = new Map<string, Map<string, NarrowVariant[]>>();
  for (const variant of variants) {
    for (const [pointer, values] of list(variant)) {
      const byValue =
        indexes.get(pointer) ?? new Map<string, NarrowVariant[]>();
      indexes.set(pointer, byValue);
      for (const value of values) append(byValue, value, variant);
    }
  }
  const [best] = [...indexes].sort(
    ([, one], [, other]) => other.size - one.size,
  );
  if (!best) return () => variants;
  const [pointer, byValue] = best;
  const untagged = variants.filter((variant) => !list(variant).has(pointer));
  return (variant) => {
    const tagged = list(variant)
      .get(pointer)
      ?.flatMap((value) => byValue.get(value) ?? []);
    return tagged ? [...new Set(tagged), ...untagged] : variants;
  };
}
