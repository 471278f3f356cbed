import { cached } from "../../../model/cached.js";
import { findChild, listChildren } from "../../../model/json.js";
import {
  countPrefixItems,
  listKeywordValues,
  listPossibleParts,
} from "../../../model/parts.js";
import type { SchemaObject } from "../../../model/schema.js";
import { differInAnyTag } from "../../../model/tags.js";
import { align, quote, type Both } from "./finding.js";
import {
  findInnerVariants,
  findSizes,
  isScalar,
  type NarrowVariant,
} from "./variants.js";

// A receiver reads a required field, or an item of a tuple, without checking that it is
// there. This file finds such guarantees that a new version no longer gives.

/** The fields and items that all the values of some variants have, at any depth. */
export type Guarantees = {
  /** Finds the path to a guaranteed field or item that a value of the other variants may lack. */
  findMissing(others: NarrowVariant[], visited?: Visited): string[] | undefined;
};

/** The variants that a search has compared with a variant, so that it ends in a recursive schema. */
type Visited = (variant: NarrowVariant) => Set<NarrowVariant>;

export function findGuarantees(variants: NarrowVariant[]): Guarantees {
  const ofType = cached((type: NarrowVariant["type"]) => {
    const same = variants.filter((variant) => variant.type === type);
    const [first, ...others] = same.map(
      (variant) => new Set(listRequired(variant)),
    );
    return {
      same,
      required: [...(first ?? [])].filter((key) =>
        others.every((keys) => keys.has(key)),
      ),
      enter: cached((key: string) =>
        findGuarantees([
          ...new Set(
            same.flatMap((variant) => findInnerVariants(variant, key)),
          ),
        ]),
      ),
    };
  });

  function searchVariant(
    other: NarrowVariant,
    visited: Visited,
  ): string[] | undefined {
    const { same, required, enter } = ofType(other.type);
    const [first, second] = same;
    if (!first || isScalar(other) || visited(first).has(other))
      return undefined;
    visited(first).add(other);

    // What optional and conditional fields guarantee is compared only if `other` replaces
    // the only member. A member with a new tag never gave those guarantees.
    const twin =
      second || differInAnyTag(first.tags, other.tags) ? other : first;
    const conditional = align({
      before: listConditionalFields(twin),
      after: listConditionalFields(other),
    }).removed;
    const missing = [...required, ...conditional].find(
      (key) => !alwaysHas(other, key),
    );
    if (missing !== undefined) return [missing];
    for (const key of new Set([other, twin].flatMap(listInnerKeys))) {
      const path = enter(key).findMissing(
        findInnerVariants(other, key),
        visited,
      );
      if (path) return [key, ...path];
    }
    return undefined;
  }

  return {
    findMissing(others, visited = cached(() => new Set())) {
      for (const other of others) {
        const path = searchVariant(other, visited);
        if (path) return path;
      }
      return undefined;
    },
  };
}

/** The names of the fields, or the indices of the items, that a variant requires one by one. */
export function listRequired(variant: NarrowVariant): string[] {
  if (variant.constant !== undefined)
    return listChildren(variant.constant).map(([key]) => String(key));
  if (variant.type !== "array")
    return [...variant.fields].flatMap(([name, { required }]) =>
      required ? name : [],
    );
  const { least, most } = findSizes(variant);
  // A list of a fixed length is a tuple too. Listing its last item is enough, since it
  // cannot be there without the others.
  const tuple = listIndices(Math.min(least, countPrefixItems(variant.parts)));
  return least === most && least > tuple.length
    ? [...tuple, String(least - 1)]
    : tuple;
}

/** The fields that an object must have if a condition holds, or if it has another field. */
function listConditionalFields({
  type,
  parts,
  lookup,
}: NarrowVariant): string[] {
  if (type !== "object") return [];
  const listBranches = (part: SchemaObject) => [
    part.then ?? true,
    part.else ?? true,
    ...Object.values(part.dependentSchemas ?? {}),
  ];
  const branches = listPossibleParts(
    parts.flatMap(listBranches),
    lookup,
    listBranches,
  );
  return [
    ...listKeywordValues(branches, "required").flat(),
    ...listKeywordValues([...parts, ...branches], "dependentRequired").flatMap(
      (needs) => Object.values(needs).flat(),
    ),
  ];
}

function alwaysHas(variant: NarrowVariant, key: string): boolean {
  if (variant.constant !== undefined)
    return findChild(variant.constant, key) !== undefined;
  return variant.type === "array"
    ? Number(key) < findSizes(variant).least
    : variant.fields.get(key)?.required === true;
}

/** A field or an item that all the old values had, which a value of a new type lacks. `null` does not count on either side. */
export function findMissingInNewType(
  old: NarrowVariant[],
  added: NarrowVariant[],
): string[] | undefined {
  const [first, ...others] = old.filter(({ type }) => type !== "null");
  if (!first || added.every(({ type }) => type === "null")) return undefined;
  const key = listRequired(first).find((name) =>
    others.every(
      (other) => other.type === first.type && alwaysHas(other, name),
    ),
  );
  return key === undefined ? undefined : [key];
}

/** The first item of one array's tuple that another array may lack. */
export function findMissingItem(
  tuple: NarrowVariant,
  other: NarrowVariant,
): string[] | undefined {
  const key = listRequired(tuple).find((index) => !alwaysHas(other, index));
  return key === undefined ? undefined : [key];
}

function listInnerKeys({
  type,
  constant,
  fields,
  parts,
}: NarrowVariant): string[] {
  if (constant !== undefined) return [];
  return type === "array"
    ? [...listIndices(countPrefixItems(parts)), "*"]
    : [...fields.keys()];
}

function listIndices(length: number): string[] {
  return Array.from({ length }, (_, index) => String(index));
}

/** A sentence to add to a message, for what may be missing in one version. */
export function describeMissing(
  path: string[] | undefined,
  side: keyof Both<unknown>,
): string {
  if (!path) return "";
  const name = quote(path.join("."));
  const subject =
    path.length === 1 && /^\d+$/.test(path.join())
      ? `Item ${path.join()}`
      : name;
  return side === "after"
    ? ` ${subject} may now be missing.`
    : ` ${subject} is now required.`;
}
