import { once } from "../../model/cached.js";
import {
  isJsonObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import {
  countPrefixItems,
  keepOwnKeywords,
  listKeywordValues,
} from "../../model/parts.js";
import {
  findSizeLimits,
  findTightest,
  listBounds,
  NUMBER_BOUNDS,
} from "../../model/ranges.js";
import {
  listAssertions,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { evaluate, evaluateStandard } from "../evaluate.js";
import { findFormat } from "../formats.js";
import {
  listFieldRules,
  listItemRules,
  makeArray,
  makeObject,
  makeValue,
  makeVariantValue,
  MINIMAL,
  type Sampling,
} from "../make-value.js";
import { listNearbyNumbers } from "../numbers.js";
import { keepsFormats, makeMatchingText, resizeText } from "../strings.js";
import type { TypedVariant } from "../typed-variants.js";

/** A rule on one value, with candidates on either side of it. The caller finds which are which. */
export type Trial = {
  keyword: string;
  /** The field that the rule is about, for a keyword such as `required` that gives several trials. */
  key?: string;
  /** Each list gives one value that only just passes. */
  edges?: (JsonValue | undefined)[][];
  breaks: (JsonValue | undefined)[];
};

const OTHER_TYPES: JsonValue[] = [42, "text", true, [], {}, null, 0.5];
const ODD_TEXTS = ["!", " ", "0", "a", "A", ""];

/** A trial for each rule that a variant puts on a value itself, not on what it holds. `base` satisfies them all. */
export function listTrials(
  sampling: Sampling,
  variant: TypedVariant,
  base: JsonValue,
): Trial[] {
  const { parts, allows } = variant;
  if (Array.isArray(allows)) {
    return [{ keyword: "enum", breaks: allows.flatMap(listNearMisses) }];
  }
  const trials = [
    ...listTypeTrials(parts, base),
    ...listLogicTrials(sampling, parts),
  ];
  if (typeof base === "number")
    trials.push(...listNumberTrials(sampling, parts, base));
  else if (typeof base === "string")
    trials.push(...listStringTrials(sampling, parts, base));
  else if (Array.isArray(base))
    trials.push(...listArrayTrials(sampling, parts, base));
  else if (isJsonObject(base))
    trials.push(...listObjectTrials(sampling, parts, base));
  return trials;
}

function listTypeTrials(parts: SchemaObject[], base: JsonValue): Trial[] {
  const fraction = typeof base === "number" ? [base + 0.5, base - 0.5] : [];
  return listKeywordValues(parts, "type").length > 0
    ? [{ keyword: "type", breaks: [...fraction, ...OTHER_TYPES] }]
    : [];
}

function listNearMisses(constant: JsonValue): JsonValue[] {
  if (typeof constant === "string") return [`${constant}-unknown`];
  if (typeof constant === "number") return [constant + 1, constant - 1];
  if (typeof constant === "boolean") return [!constant];
  if (Array.isArray(constant)) return [[...constant, null]];
  return constant ? [{ ...constant, unexpected: true }] : OTHER_TYPES;
}

function listNumberTrials(
  { facts }: Sampling,
  parts: SchemaObject[],
  base: number,
): Trial[] {
  const trials = NUMBER_BOUNDS.flatMap((keyword): Trial[] => {
    const bound = findTightest(listBounds(parts, [keyword]));
    if (!bound) return [];
    const near = listNearbyNumbers(parts, Number(bound.edge));
    // If rounding decides whether the edge is valid, there is no boundary case. A number
    // further in would not test the bound.
    const edge = near.find(
      (value) => evaluateStandard(parts, value, facts.lookup).valid,
    );
    const isDoubtful =
      edge !== undefined && evaluate(parts, edge, facts.lookup).doubtful;
    const edges = isDoubtful ? [] : [near];
    return [{ keyword, edges, breaks: near }];
  });
  const steps = listKeywordValues(parts, "multipleOf");
  const offsets = [1, -1, ...steps.flatMap((step) => [step / 2, -step / 2])];
  const breaks = offsets.map((offset) => base + offset);
  return steps.length > 0
    ? [...trials, { keyword: "multipleOf", breaks }]
    : trials;
}

/** The trials of a pair of size bounds, given the values of any one size. */
function listSizeTrials(
  parts: SchemaObject[],
  noun: "Length" | "Items" | "Properties" | "Contains",
  ofSize: (size: number) => (JsonValue | undefined)[],
): Trial[] {
  const { least, most } = findSizeLimits(parts, noun);
  const trial = (keyword: string, edge: number, past: number): Trial => ({
    keyword,
    edges: [ofSize(edge)],
    breaks: ofSize(past),
  });
  return [
    ...(least > 0 ? [trial(`min${noun}`, least, least - 1)] : []),
    ...(most < Infinity ? [trial(`max${noun}`, most, most + 1)] : []),
  ];
}

/** A text of this size that keeps the parts' format and patterns. */
function makeSized(sampling: Sampling, parts: SchemaObject[], size: number) {
  const sized = parts.map((part) => ({
    ...keepOwnKeywords(part),
    minLength: size,
    maxLength: size,
  }));
  return makeVariantValue(
    sampling,
    { allows: "string", parts: sized, assumed: [] },
    MINIMAL,
  );
}

function listStringTrials(
  sampling: Sampling,
  parts: SchemaObject[],
  base: string,
): Trial[] {
  const matches = listKeywordValues(parts, "pattern").map((pattern) =>
    makeMatchingText(pattern, 0, sampling.random),
  );
  const isPlain = !listKeywordValues(parts, "format").some(findFormat);
  const trials = listSizeTrials(parts, "Length", (size) => [
    ...(isPlain ? [] : [makeSized(sampling, parts, size)]),
    ...[base, ...matches].flatMap((text) => resizeText(text, size)),
  ]);
  // A peer that parses a format would refuse a text that was only cut to size.
  const isFit = (text: JsonValue | undefined) =>
    typeof text === "string" && keepsFormats(parts, text);
  for (const trial of isFit(base) ? trials : [])
    trial.edges = (trial.edges ?? []).map((texts) => texts.filter(isFit));
  if (matches.length > 0) {
    const rest = Array.from(base).slice(1).join("");
    const texts = ODD_TEXTS.flatMap((odd) => [
      odd + rest,
      ...(odd ? resizeText(odd, Array.from(base).length) : []),
      base + odd,
      odd,
    ]);
    trials.push({ keyword: "pattern", breaks: texts });
  } else if (listKeywordValues(parts, "format").length === 0) {
    // Lengths count code points, so this catches an SDK that counts bytes or UTF-16 units.
    trials
      .find(({ keyword }) => keyword === "maxLength")
      ?.edges?.push(
        resizeText("𝄞", Math.min(...listKeywordValues(parts, "maxLength"))),
      );
  }
  return trials;
}

function listArrayTrials(
  sampling: Sampling,
  parts: SchemaObject[],
  base: JsonValue[],
): Trial[] {
  const sized = (count?: number, matches?: number) =>
    makeArray(sampling, parts, MINIMAL, count, matches);
  // An item is added by hand, so that an array can be longer than `items: false` allows.
  const padded = (count: number) =>
    sized(count) ?? sized(count - 1)?.concat([null]);
  const trials = listSizeTrials(parts, "Items", (size) => [padded(size)]);
  if (listKeywordValues(parts, "uniqueItems").includes(true)) {
    const items = sized(Math.max(base.length - 1, 1));
    const breaks = [items && [...items, ...items.slice(-1)]];
    trials.push({ keyword: "uniqueItems", breaks });
  }
  const end = countPrefixItems(parts);
  if (listItemRules(parts, end).includes(false)) {
    const closed = listKeywordValues(parts, "items").includes(false);
    const keyword = closed ? "items" : "unevaluatedItems";
    trials.push({ keyword, breaks: [padded(end + 1)] });
  }
  const contains = listKeywordValues(parts, "contains");
  if (contains.length > 0) {
    const matching = (count: number) => [
      sized(undefined, count),
      [...base.slice(0, count), ...base.slice(count).map(() => null)],
    ];
    const counted = listSizeTrials(parts, "Contains", matching);
    const single = listKeywordValues(parts, "minContains").length === 0;
    trials.push(...counted);
    if (single) trials.push({ keyword: "contains", breaks: matching(0) });
  }
  return trials;
}

function listObjectTrials(
  sampling: Sampling,
  parts: SchemaObject[],
  base: JsonObject,
): Trial[] {
  const full = once(
    () => makeObject(sampling, parts, { size: "full" }) ?? base,
  );
  // Taking a field out of the smallest object may also break `minProperties`, so the full
  // object is tried too.
  const isCounted = findSizeLimits(parts, "Properties").least > 0;
  const lacking = (key: string, objects: JsonObject[]) =>
    objects.map((object) =>
      Object.fromEntries(
        Object.entries(object).filter(([name]) => name !== key),
      ),
    );
  const trials = listSizeTrials(parts, "Properties", (size) => [
    makeObject(sampling, parts, MINIMAL, size),
  ]);
  const required = new Set(listKeywordValues(parts, "required").flat());
  for (const key of required) {
    trials.push({
      keyword: "required",
      key,
      breaks: lacking(key, isCounted ? [base, full()] : [base]),
    });
  }
  for (const dependents of listKeywordValues(parts, "dependentRequired")) {
    for (const key of Object.values(dependents).flat()) {
      const breaks = lacking(key, [full()]);
      trials.push({ keyword: "dependentRequired", key, breaks });
    }
  }
  for (const keyword of [
    "additionalProperties",
    "unevaluatedProperties",
  ] as const) {
    if (!listKeywordValues(parts, keyword).includes(false)) continue;
    const keys = ["unexpected", ...ODD_TEXTS];
    trials.push({
      keyword,
      breaks: keys.map((key) => ({ ...base, [key]: true })),
    });
  }
  const names = listKeywordValues(parts, "propertyNames");
  if (names.some((schema) => !isAnyString(schema))) {
    const breaks = ["unexpected", ...ODD_TEXTS, "k".repeat(300)].map((key) => {
      const value = makeValue(sampling, listFieldRules(parts, key), MINIMAL);
      return value === undefined ? value : { ...base, [key]: value };
    });
    trials.push({ keyword: "propertyNames", breaks });
  }
  return trials;
}

/** Exporters write `propertyNames: { type: "string" }`, which no key can break. */
function isAnyString(schema: Schema): boolean {
  return (
    schema &&
    (schema === true || listAssertions(schema).every((key) => key === "type"))
  );
}

function listLogicTrials(sampling: Sampling, parts: SchemaObject[]): Trial[] {
  const satisfying = (...schemas: Schema[]) => {
    const others = parts.map((part) => keepOwnKeywords(part, "not"));
    return makeValue(sampling, [...others, ...schemas], MINIMAL);
  };
  const trials = listKeywordValues(parts, "not").map((schema): Trial => ({
    keyword: "not",
    breaks: [satisfying(schema)],
  }));
  for (const members of listKeywordValues(parts, "oneOf")) {
    const breaks = members
      .filter((member) => !parts.some((part) => part === member))
      .flatMap((member) => satisfying(member) ?? []);
    // The members of most unions exclude each other, and then there is no such rule to break.
    if (breaks.length > 0) trials.push({ keyword: "oneOf", breaks });
  }
  return trials;
}
