import { cached, createNumbering } from "../../../model/cached.js";
import { listExactKeys } from "../../../model/exact-numbers.js";
import { createFacts } from "../../../model/facts.js";
import {
  getJsonType,
  toDisjointType,
  type DisjointType,
} from "../../../model/json-types.js";
import type { JsonValue } from "../../../model/json.js";
import type { Lookup } from "../../../model/lookup.js";
import {
  collectFields,
  countPrefixItems,
  listDeclaredNames,
  listFieldSchemas,
  listItemSchemas,
  listKeywordValues,
  listMembers,
  listPossibleParts,
  type DeclaredField,
} from "../../../model/parts.js";
import { findRange, toSizes, type Range } from "../../../model/ranges.js";
import {
  listAssertions,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import { isUnion } from "../../../model/splits.js";
import {
  expand,
  listWrittenParts,
  MOST_TRIED,
  type Variant,
} from "../../../model/variants.js";
import { findOwnIssues } from "../../../values/own-issues.js";

/**
 * A variant narrowed to one JSON type, and to one value where it lists its values. `diff`
 * compares these, so schemas that differ only in spelling look the same to it.
 */
export type NarrowVariant = {
  type: DisjointType;
  /** The only value, for `null`, a boolean or a member of an enum. */
  constant?: JsonValue;
  /** That value as JSON, with its numbers as they were written. */
  constantKey?: string;
  /**
   * The schemas that all apply, the innermost first. Their `$ref`, `allOf`, `anyOf` and
   * `oneOf` are already accounted for.
   */
  parts: SchemaObject[];
  /** Those of the parts that are the chosen members of its unions, the innermost first. */
  members: SchemaObject[];
  fields: Map<string, DeclaredField>;
  /** The required fields whose values are listed. */
  tags: Map<string, JsonValue[]>;
  /** Gives the variants of other schemas of the same model. */
  findVariants: VariantFinder;
  lookup: Lookup;
};

/** Gives the same array for the same schemas. */
export type VariantFinder = (schemas: Schema[]) => NarrowVariant[];

const FINITE: Partial<Record<DisjointType, string[]>> = {
  boolean: ["true", "false"],
  null: ["null"],
};

export function createVariantFinder(lookup: Lookup): VariantFinder {
  const facts = createFacts(lookup);
  const getNumber = createNumbering();
  const known = new Map<string, NarrowVariant[]>();
  const collectMembers = cached((union: Schema) => new Set(listMembers(union)));

  function findVariants(schemas: Schema[]): NarrowVariant[] {
    const key = [...new Set(schemas)].map(getNumber).sort().join();
    const variants = known.get(key) ?? expandUnions(schemas).flatMap(narrow);
    known.set(key, variants);
    return variants;
  }

  /** If the unions combine in too many ways, they are left undecided, and each is compared by itself. */
  function expandUnions(schemas: Schema[]): Variant[] {
    const options = { decides: isUnion, writtenOnly: true, limit: MOST_TRIED };
    const all = expand(schemas, facts, options);
    if (all.complete) return all.variants;
    return expand(schemas, facts, { ...options, decides: () => false })
      .variants;
  }

  const acceptsAnything = (schema: Schema) =>
    expandUnions([schema]).some((variant) =>
      listWrittenParts(variant).every(onlyBringsParts),
    );

  function narrow(variant: Variant): NarrowVariant[] {
    const written = variant.parts
      .toSorted((a, b) => b.level - a.level)
      .map(({ schema }) => schema);
    if (listKeywordValues(written, "not").some(acceptsAnything)) return [];
    const parts = [
      ...written,
      ...written.flatMap((part) => restateUnevaluated(part, written, lookup)),
      ...restateUndecided(variant),
    ];
    const listed = listConstants(parts);
    const unions = written
      .filter((part) => part.anyOf ?? part.oneOf)
      .map(collectMembers);
    const members = written.filter((part) =>
      unions.some((list) => list.has(part)),
    );
    return variant.jsonTypes.map(toDisjointType).flatMap((type) => {
      const ofObject = type === "object" ? parts : [];
      const narrowed = {
        type,
        parts,
        members,
        fields: collectFields(ofObject, lookup),
        tags: facts.tags(ofObject),
        findVariants,
        lookup,
      };
      const constants = (listed ?? FINITE[type])
        ?.map((key) => ({
          ...narrowed,
          constant: JSON.parse(key) as JsonValue,
          constantKey: key,
        }))
        .filter(
          ({ constant }) =>
            getJsonType(constant) === type &&
            isWithinLimits(narrowed, constant),
        );
      return constants ?? narrowed;
    });
  }

  return findVariants;
}

/** The constants that every `enum` among the parts lists, as exact JSON. */
function listConstants(parts: SchemaObject[]): string[] | undefined {
  const [first, ...others] = parts
    .filter((part) => part.enum)
    .map((part) => new Set(listExactKeys(part, "enum")));
  return (
    first && [...first].filter((key) => others.every((keys) => keys.has(key)))
  );
}

function onlyBringsParts(part: SchemaObject): boolean {
  return listAssertions(part).every((key) =>
    ["$ref", "allOf", "anyOf"].includes(key),
  );
}

/** Restates each undecided union as an `if` that always holds, so that it is compared as a condition. */
function restateUndecided({ undecided }: Variant): SchemaObject[] {
  return undecided
    .filter(isUnion)
    .map(({ owner: { at }, keyword, alternatives }) => ({
      at,
      if: true,
      then: { at, [keyword]: alternatives.map(({ schema }) => schema) },
    }));
}

/** Within one variant, the `unevaluated` keywords can be said with `additionalProperties` and `items`. */
function restateUnevaluated(
  part: SchemaObject,
  all: SchemaObject[],
  lookup: Lookup,
): SchemaObject[] {
  const { at, unevaluatedProperties, unevaluatedItems } = part;
  if ((unevaluatedProperties ?? unevaluatedItems) === undefined) return [];
  const parts = listPossibleParts(part, lookup).filter((one) =>
    all.includes(one),
  );
  const lacks = (keyword: keyof SchemaObject) =>
    listKeywordValues(parts, keyword).length === 0;
  const allowing = (keys: string[]) =>
    Object.fromEntries(keys.map((key) => [key, true]));
  const restated: SchemaObject[] = [];
  if (unevaluatedProperties !== undefined && lacks("additionalProperties")) {
    restated.push({
      at,
      properties: allowing(listDeclaredNames(parts)),
      patternProperties: allowing(
        listKeywordValues(parts, "patternProperties").flatMap(Object.keys),
      ),
      additionalProperties: unevaluatedProperties,
    });
  }
  if (unevaluatedItems !== undefined && lacks("items")) {
    const prefixItems = Array<Schema>(countPrefixItems(parts)).fill(true);
    restated.push({ at, prefixItems, items: unevaluatedItems });
  }
  return restated;
}

export function isScalar({ type }: NarrowVariant): boolean {
  return type !== "object" && type !== "array";
}

/** The bounds of a number, or those on the size of another value. */
export function findVariantRange({
  type,
  parts,
  findVariants,
}: NarrowVariant): Range {
  const isInteger = type === "number" && findIntegerPart(parts);
  return findRange(
    parts,
    isInteger ? "integer" : type,
    (items) => items !== true && findVariants([items]).length === 0,
  );
}

export function findSizes(variant: NarrowVariant): {
  least: number;
  most: number;
} {
  return toSizes(findVariantRange(variant));
}

/** Among the parts of a number, the one that allows only integers. */
export function findIntegerPart(
  parts: SchemaObject[],
): SchemaObject | undefined {
  return parts.find(({ type }) => type && !type.includes("number"));
}

/** The variants of a field, or of an item. The key `*` stands for those that the schema does not name. */
export function findInnerVariants(
  variant: NarrowVariant,
  key: string,
): NarrowVariant[] {
  return variant.findVariants(
    findInnerSchemas(variant.parts, variant.type, key),
  );
}

export function findInnerSchemas(
  parts: SchemaObject[],
  type: DisjointType,
  key: string,
): Schema[] {
  if (type === "array")
    return listItemSchemas(
      parts,
      key === "*" ? countPrefixItems(parts) : Number(key),
    );
  return key === "*"
    ? listKeywordValues(parts, "additionalProperties")
    : listFieldSchemas(parts, key);
}

/** Whether a value passes those of a variant's keywords that hold no schema. */
export function isWithinLimits(
  { parts }: NarrowVariant,
  value: JsonValue,
): boolean {
  return parts.every((part) => findOwnIssues(part, value).length === 0);
}
