import type { Facts } from "../model/facts.js";
import {
  getOwn,
  isJsonObject,
  toJsonKey,
  type JsonObject,
  type JsonValue,
} from "../model/json.js";
import {
  countPrefixItems,
  listDeclaredNames,
  listFieldSchemas,
  listItemSchemas,
  listKeywordValues,
} from "../model/parts.js";
import { findSizeLimits } from "../model/ranges.js";
import { isAnything, type Schema, type SchemaObject } from "../model/schema.js";
import { evaluate } from "./evaluate.js";
import { proposeNumbers } from "./numbers.js";
import { rotateRandomly, type Random } from "./random.js";
import { keepsFormats, proposeStrings, type Size } from "./strings.js";
import {
  isSameVariant,
  type VariantLister,
  type TypedVariant,
} from "./typed-variants.js";

/** What making a value needs. */
export type Sampling = {
  facts: Facts;
  listVariants: VariantLister;
  random: Random;
  /** Whether even a full object or array is the schema's example, and a boolean is true. */
  isTypical?: boolean;
};

/** The value to make, and where it stands in the one being built. */
type ValueRequest = {
  size: Size;
  /** Values that will not do, by `toJsonKey`. */
  taken?: ReadonlySet<string>;
  /** The objects and arrays around this value.  */
  around?: { variant: TypedVariant; isMinimal: boolean }[];
  /**
   * The variants that already got their optional fields somewhere in the value. Filling each
   * only once keeps a recursive schema's value small.
   */
  filled?: TypedVariant[];
  /** How many of the objects and arrays around this value are being drawn again. */
  redrawn?: number;
};

export const MINIMAL = { size: "minimal" } as const;

/** No array or object is made larger, whatever its bounds say. */
const MAX_CHILDREN = 1025;

/** Deeper than this, a value has only what is required. A long chain of definitions would take minutes to fill. */
const MOST_FILLED_LEVELS = 12;

/** How often a candidate is drawn again at random before a variant is given up. */
const RETRIES = 24;

/**
 * How often an object or an array is drawn again, indexed by how many of those around it are
 * also being drawn again. With the same count at each level, the work would grow
 * exponentially with the depth.
 */
const CONTAINER_RETRIES = [RETRIES, 4, 1];

/** Whether a value is valid for every validator, however it rounds numbers. */
export function accepts(
  { facts }: Sampling,
  schemas: Schema[],
  value: JsonValue,
) {
  const { valid, doubtful } = evaluate(schemas, value, facts.lookup);
  return valid && !doubtful;
}

/** The schemas that a value made for one field must satisfy. */
export function listFieldRules(parts: SchemaObject[], key: string): Schema[] {
  const schemas = listFieldSchemas(parts, key);
  return schemas.length > 0
    ? schemas
    : listKeywordValues(parts, "unevaluatedProperties");
}

/** The schemas that a value made for one item must satisfy. */
export function listItemRules(parts: SchemaObject[], index: number): Schema[] {
  const schemas = listItemSchemas(parts, index);
  return schemas.length > 0
    ? schemas
    : listKeywordValues(parts, "unevaluatedItems");
}

/** A value that all the schemas accept, if one is found. */
export function makeValue(
  sampling: Sampling,
  schemas: Schema[],
  wanted: ValueRequest,
): JsonValue | undefined {
  const variants = sampling.listVariants(schemas);
  const shuffle = wanted.size === "random";
  for (const variant of shuffle
    ? rotateRandomly(variants, sampling.random)
    : variants) {
    const value = makeVariantValue(sampling, variant, wanted);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** Builds candidates from what the keywords plainly ask, and lets the evaluator judge the rest. */
export function makeVariantValue(
  sampling: Sampling,
  variant: TypedVariant,
  wanted: ValueRequest,
): JsonValue | undefined {
  const schemas = [...variant.parts, ...variant.assumed];
  for (const value of proposeValues(sampling, variant, wanted)) {
    if (wanted.taken?.size && wanted.taken.has(toJsonKey(value))) continue;
    if (accepts(sampling, schemas, value)) return value;
  }
  return undefined;
}

function* proposeValues(
  sampling: Sampling,
  variant: TypedVariant,
  wanted: ValueRequest,
): Generator<JsonValue> {
  const { random } = sampling;
  const { allows } = variant;
  const { around = [], filled = [], redrawn = 0 } = wanted;
  const parts = [...variant.parts, ...variant.assumed];
  const container = allows === "object" || allows === "array";
  if (wanted.size === "minimal" || (wanted.size === "full" && !container)) {
    // The parts have their bases first, and the most particular example reads best.
    yield* [
      ...listKeywordValues(parts, "examples").reverse().flat(),
      ...listKeywordValues(parts, "default").reverse(),
    ].filter(
      (value) => typeof value !== "string" || keepsFormats(parts, value),
    );
  }
  if (sampling.isTypical && container) {
    for (const example of listKeywordValues(parts, "examples")
      .reverse()
      .flat()) {
      yield example;
      // An author's example of a result leaves out what the protocol adds, such as `resultType`.
      if (!isJsonObject(example)) continue;
      const inner = [...around, { variant, isMinimal: true }];
      const required = around.some((other) =>
        isSameVariant(variant, other.variant),
      )
        ? undefined
        : makeObject(sampling, parts, { size: "minimal", around: inner });
      yield { ...required, ...example };
    }
  }
  if (Array.isArray(allows)) {
    yield* wanted.size === "minimal" ? allows : rotateRandomly(allows, random);
    return;
  }
  const outer = around.filter((other) => isSameVariant(variant, other.variant));
  // The smallest value of a schema never holds another value of that schema.
  if (outer.some((other) => other.isMinimal)) return;
  const again =
    container &&
    (around.length >= MOST_FILLED_LEVELS ||
      filled.some((other) => isSameVariant(variant, other)));
  if (container && wanted.size !== "minimal") filled.push(variant);

  const allowed = container ? (CONTAINER_RETRIES[redrawn] ?? 0) : RETRIES;
  const retries = outer.length > 0 ? 0 : allowed;
  for (let attempt = 0; attempt <= retries; attempt++) {
    const size = attempt > 0 ? "random" : again ? "minimal" : wanted.size;
    const isMinimal = size === "minimal";
    if (container) {
      const make = allows === "object" ? makeObject : makeArray;
      const inner = [...around, { variant, isMinimal }];
      const value = make(sampling, parts, {
        size,
        around: inner,
        filled,
        redrawn: redrawn + Math.min(attempt, 1),
      });
      if (!value) return;
      yield value;
    } else if (allows === "string") {
      yield* proposeStrings(parts, random, size);
    } else if (allows === "boolean") {
      if (sampling.isTypical) yield true;
      yield isMinimal || random(0, 1) === 1;
    } else if (allows === "null") {
      yield null;
      return;
    } else {
      const fraction = allows === "number" ? 0.5 : 0;
      const spread = 99 + 10 * (wanted.taken?.size ?? 0);
      yield* proposeNumbers(
        parts,
        isMinimal ? 1 : random(0, spread) + fraction,
      );
    }
  }
  // A format rejects nothing, so a text that breaks it is better than none.
  if (allows === "string" && listKeywordValues(parts, "format").length > 0) {
    const unformatted = parts.map(({ format: _, ...others }) => others);
    yield* proposeValues(
      sampling,
      { allows, parts: unformatted, assumed: [] },
      wanted,
    );
  }
}

/**
 * Makes an object with the required fields and the optional ones that the size asks for.
 * With `count`, it has exactly that many fields.
 */
export function makeObject(
  sampling: Sampling,
  parts: SchemaObject[],
  wanted: ValueRequest,
  count?: number,
): JsonObject | undefined {
  const { least, most } =
    count === undefined
      ? findSizeLimits(parts, "Properties")
      : { least: count, most: count };
  if (least > MAX_CHILDREN) return undefined;
  const entries = new Map<string, JsonValue>();
  const add = (key: string): boolean => {
    if (entries.has(key)) return true;
    const value = makeValue(sampling, listFieldRules(parts, key), wanted);
    if (value === undefined) return false;
    entries.set(key, value);
    return listKeywordValues(parts, "dependentRequired")
      .flatMap((dependents) => getOwn(dependents, key) ?? [])
      .every(add);
  };
  if (!listKeywordValues(parts, "required").flat().every(add)) return undefined;

  const wantsOptional = () =>
    wanted.size === "random"
      ? sampling.random(0, 1) === 1
      : wanted.size === "full";
  const declared = listDeclaredNames(parts);
  for (const key of declared) {
    if (entries.size < least || (entries.size < most && wantsOptional()))
      add(key);
  }
  for (const key of makeMapKeys(sampling, parts)) {
    if (entries.size < most && wantsOptional()) add(key);
  }
  while (entries.size < least) {
    const taken = [...declared, ...entries.keys()];
    const key = makeFreshKey(sampling, parts, taken);
    if (key === undefined || !add(key)) return undefined;
  }
  const rank = (key: string) => declared.indexOf(key) >>> 0;
  return Object.fromEntries([...entries].sort(([a], [b]) => rank(a) - rank(b)));
}

/**
 * Makes one key for each of `patternProperties` and `additionalProperties`, so that their
 * schemas are sampled too.
 */
export function makeMapKeys(
  sampling: Sampling,
  parts: SchemaObject[],
): string[] {
  const others = [
    ...listKeywordValues(parts, "additionalProperties"),
    ...listKeywordValues(parts, "unevaluatedProperties"),
  ].some((schema) => schema !== false && !isAnything(schema));
  return [...listKeyPatterns(parts), ...(others ? [true] : [])].flatMap(
    (pattern) =>
      makeKey(sampling, parts, pattern, listDeclaredNames(parts)) ?? [],
  );
}

/** Makes a key that is not taken yet, and that the object may have. */
export function makeFreshKey(
  sampling: Sampling,
  parts: SchemaObject[],
  taken: string[],
) {
  for (const pattern of [...listKeyPatterns(parts), true]) {
    const key = makeKey(sampling, parts, pattern, taken);
    if (key !== undefined) return key;
  }
  return undefined;
}

function listKeyPatterns(parts: SchemaObject[]): Schema[] {
  return parts.flatMap(({ at, patternProperties = {} }) =>
    Object.entries(patternProperties)
      .filter(([, schema]) => schema !== false)
      .map(([pattern]) => ({ at, pattern })),
  );
}

function makeKey(
  sampling: Sampling,
  parts: SchemaObject[],
  pattern: Schema,
  taken: string[],
): string | undefined {
  const schemas = [pattern, ...listKeywordValues(parts, "propertyNames")];
  const wanted = { ...MINIMAL, taken: new Set(taken.map(toJsonKey)) };
  const key = makeValue(sampling, schemas, wanted);
  return typeof key === "string" ? key : undefined;
}

/** An array as long as the size asks, or of `count` items, of which `matches` are made for `contains`. */
export function makeArray(
  sampling: Sampling,
  parts: SchemaObject[],
  wanted: ValueRequest,
  count?: number,
  matches?: number,
): JsonValue[] | undefined {
  const contained = parts.flatMap(({ contains, minContains = 1 }) =>
    contains === undefined
      ? []
      : Array<Schema>(Math.min(matches ?? minContains, MAX_CHILDREN)).fill(
          contains,
        ),
  );
  const least =
    count ??
    Math.max(contained.length, ...listKeywordValues(parts, "minItems"));
  const full = countPrefixItems(parts) + 1;
  const extra = { minimal: 0, full, random: sampling.random(0, full) }[
    wanted.size
  ];
  const length =
    count ??
    Math.max(least, Math.min(extra, ...listKeywordValues(parts, "maxItems")));
  if (length < 0 || length > MAX_CHILDREN) return undefined;

  const unique = listKeywordValues(parts, "uniqueItems").includes(true);
  const special = Math.max(countPrefixItems(parts), contained.length);
  const taken = new Set<string>();
  const items: JsonValue[] = [];
  while (items.length < length) {
    const schemas = [
      ...listItemRules(parts, items.length),
      contained[items.length] ?? true,
    ];
    const item = makeValue(sampling, schemas, { ...wanted, taken });
    if (item === undefined) return items.length < least ? undefined : items;
    if (unique) taken.add(toJsonKey(item));
    items.push(item);
    // Every later item has the same rules, and so the same smallest value.
    if (wanted.size === "minimal" && !unique && items.length > special)
      return [...items, ...Array<JsonValue>(length - items.length).fill(item)];
  }
  return items;
}
