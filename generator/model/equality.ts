import { createNumbering } from "./cached.js";
import { findConstants } from "./facts.js";
import type { JsonType } from "./json-types.js";
import { toJsonKey, type JsonValue } from "./json.js";
import type { Lookup } from "./lookup.js";
import { collectFields, listParts } from "./parts.js";
import { NOWHERE } from "./position.js";
import {
  isAnything,
  LIST_KEYWORDS,
  listAssertions,
  MAP_KEYWORDS,
  mapSubschemas,
  SINGLE_KEYWORDS,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "./schema.js";

/** Every other keyword is compared by its value, as a bound is. */
const STRUCTURAL = new Set<string>([
  "$ref",
  "type",
  "enum",
  "required",
  ...SINGLE_KEYWORDS,
  ...LIST_KEYWORDS,
  ...MAP_KEYWORDS,
]);

/** Compares what two lists of schemas say together. */
type Same = (left: Schema[], right: Schema[]) => boolean;

/** Differences that a comparison ignores. */
export type Tolerance = {
  /** In these definitions of the second schema, `null` and fractions make no difference. */
  looseNumbersAndNull?: DefinitionId[];
  /** The first schema may declare this field without the constant that the second gives it. */
  unsaidConstant?: string;
};

/**
 * Whether two schemas say the same, however they are split into definitions and
 * bases. Prose and order play no part.
 */
export function isSameSchema(
  first: Schema,
  second: Schema,
  lookup: Lookup,
  { looseNumbersAndNull = [], unsaidConstant }: Tolerance = {},
): boolean {
  const getNumber = createNumbering();
  /**
   * The pairs that are known to be the same. A pair that is still being compared counts too,
   * so that recursion ends.
   */
  const assumed: string[] = [];
  const different = new Set<string>();

  function compare(a: Schema[], b: Schema[], inLoose: boolean): boolean {
    const [left, right] = [listParts(a, lookup), listParts(b, lookup)];
    if (!left.every(isObject) || !right.every(isObject)) {
      return left.includes(false) === right.includes(false);
    }
    const pair = `${left.map(getNumber).join()}:${right.map(getNumber).join()}`;
    if (assumed.includes(pair)) return true;
    if (different.has(pair)) return false;

    const mark = assumed.push(pair) - 1;
    const loose =
      inLoose ||
      right.some(({ $ref }) => $ref && looseNumbersAndNull.includes($ref));
    const same: Same = (x, y) => compare(x, y, loose);
    if (
      toValuesKey(left, loose, lookup) === toValuesKey(right, loose, lookup) &&
      toBoundsKey(left) === toBoundsKey(right) &&
      haveSameFields(left, right, same, lookup, unsaidConstant) &&
      haveSameMembers(left, right, same) &&
      haveSameOthers(left, right, same)
    ) {
      return true;
    }
    assumed.length = mark;
    different.add(pair);
    return false;
  }

  return compare([first], [second], false);
}

function isObject(part: SchemaObject | false): part is SchemaObject {
  return part !== false;
}

/** The constants that the parts allow, or else their types. */
function toValuesKey(
  parts: SchemaObject[],
  loose: boolean,
  lookup: Lookup,
): string {
  const constants = findConstants(parts, lookup);
  if (constants) return constants.map(toJsonKey).sort().join();
  const blur = (types: JsonType[]) =>
    types
      .filter((type) => type !== "null")
      .map((type) => (type === "integer" ? "number" : type));
  const lists = parts.flatMap(({ type }) =>
    type ? [(loose ? blur(type) : type).toSorted().join()] : [],
  );
  return [...new Set(lists)].sort().join(";");
}

function toBoundsKey(parts: SchemaObject[]): string {
  const bounds = parts.flatMap((part) =>
    listAssertions(part)
      .filter((keyword) => !STRUCTURAL.has(keyword))
      .map((keyword) => `${keyword} ${toJsonKey(part[keyword] as JsonValue)}`),
  );
  return [...bounds, ...parts.flatMap(listExactRules)].sort().join();
}

/** Lists the exact text of each rule in which JavaScript rounded a number. */
function listExactRules(part: SchemaObject): string[] {
  if (!part.exact) return [];
  const rules: string[] = listAssertions(part);
  return Object.entries(part.exact)
    .filter(([keyword]) => rules.includes(keyword))
    .map(([keyword, texts]) => `${keyword} ${[texts].flat().sort().join()}`);
}

function haveSameFields(
  a: Schema[],
  b: Schema[],
  same: Same,
  lookup: Lookup,
  unsaidConstant: string | undefined,
): boolean {
  const [left, right] = [collectFields(a, lookup), collectFields(b, lookup)];
  return (
    left.size === right.size &&
    [...left].every(([name, { required, schemas }]) => {
      const other = right.get(name);
      const isUnsaid =
        name === unsaidConstant && !findConstants(schemas, lookup);
      return (
        other?.required === required &&
        (isUnsaid || same(schemas, other.schemas))
      );
    })
  );
}

function haveSameMembers(
  a: SchemaObject[],
  b: SchemaObject[],
  same: Same,
): boolean {
  return (["anyOf", "oneOf"] as const).every((keyword) => {
    const left = a.flatMap((part) => part[keyword] ?? []);
    const right = b.flatMap((part) => part[keyword] ?? []);
    return (
      left.every((x) => right.some((y) => same([x], [y]))) &&
      right.every((y) => left.some((x) => same([x], [y])))
    );
  });
}

function haveSameOthers(
  a: SchemaObject[],
  b: SchemaObject[],
  same: Same,
): boolean {
  const [left, right] = [listOtherSubschemas(a), listOtherSubschemas(b)];
  return (
    left.length === right.length &&
    left.every(([place, schema], index) => {
      const other = right[index];
      return other?.[0] === place && same([schema], [other[1]]);
    })
  );
}

/** The schemas inside the parts that are not fields, bases or members, sorted by their place. */
function listOtherSubschemas(parts: SchemaObject[]): [string, Schema][] {
  const found: [string, Schema][] = [];
  for (const part of parts) {
    for (const keyword of SINGLE_KEYWORDS) {
      const schema = part[keyword];
      const isOpenEnded =
        keyword === "additionalProperties" || keyword === "items";
      if (schema === undefined || (isOpenEnded && isAnything(schema))) continue;
      found.push([keyword, schema]);
    }
    for (const keyword of [
      "prefixItems",
      "patternProperties",
      "dependentSchemas",
    ] as const) {
      for (const [key, schema] of Object.entries(part[keyword] ?? {})) {
        found.push([`${keyword}/${key}`, schema]);
      }
    }
  }
  return found.sort(([x], [y]) => Number(x > y) - Number(x < y));
}

/** A text that two schemas share exactly when they are spelt alike, prose and positions aside. */
export function toSpellingKey(schema: Schema): string {
  return toJsonKey(stripAnnotations(schema));
}

function stripAnnotations(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  const copy = mapSubschemas(schema, stripAnnotations);
  const rules = listAssertions(copy).map((key) => [key, copy[key]] as const);
  const exact = listExactRules(copy).map((rule) => [rule, true] as const);
  return { ...Object.fromEntries([...rules, ...exact]), at: NOWHERE };
}
