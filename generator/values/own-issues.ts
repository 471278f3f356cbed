import { listExactKeys, getExactText } from "../model/exact-numbers.js";
import { hasType } from "../model/json-types.js";
import {
  isJsonObject,
  toJsonKey,
  type JsonObject,
  type JsonValue,
} from "../model/json.js";
import { matchesPattern } from "../model/patterns.js";
import type { SchemaObject } from "../model/schema.js";
import type { Issue } from "./issues.js";
import { comparisonRounds, divisionRounds, isMultiple } from "./numbers.js";

// The keywords that judge a value without the help of another schema.

type Fail = (
  keyword: keyof SchemaObject,
  message: string,
  field?: string,
) => void;

const NUMBER_BOUNDS = [
  ["minimum", "at least", (a: number, b: number) => a >= b],
  ["exclusiveMinimum", "greater than", (a: number, b: number) => a > b],
  ["maximum", "at most", (a: number, b: number) => a <= b],
  ["exclusiveMaximum", "less than", (a: number, b: number) => a < b],
] as const;

const MOST_CONSTANTS_SHOWN = 20;

/**
 * The issues that a schema object finds by those of its keywords that hold no
 * schema. `doubt` is called if another validator could judge the value otherwise.
 */
export function findOwnIssues(
  schema: SchemaObject,
  value: JsonValue,
  doubt?: () => void,
): Issue[] {
  const issues: Issue[] = [];
  const fail: Fail = (keyword, message, field) => {
    issues.push({
      keyword,
      pointer: "",
      message,
      ...(field !== undefined && { field }),
    });
  };
  const { type, enum: constants } = schema;
  if (type && !type.some((name) => hasType(value, name))) {
    fail("type", `must be ${type.join(" or ")}`);
  }
  if (constants && !isAmong(value, constants)) {
    const shown = listExactKeys(schema, "enum").slice(0, MOST_CONSTANTS_SHOWN);
    if (constants.length > shown.length) shown.push("…");
    fail("enum", `must be ${shown.join(" or ")}`);
  }
  if (typeof value === "number" && dependsOnRounding(schema, value)) doubt?.();
  if (typeof value === "number") checkNumber(schema, value, fail);
  else if (typeof value === "string") checkString(schema, value, fail, doubt);
  else if (Array.isArray(value)) checkArray(schema, value, fail);
  else if (isJsonObject(value)) checkObject(schema, value, fail);
  return issues;
}

/** Whether a validator with other arithmetic could judge this number otherwise. */
function dependsOnRounding(schema: SchemaObject, value: number): boolean {
  const written = [
    ...NUMBER_BOUNDS.map(([keyword]) => schema[keyword]),
    ...(schema.enum ?? []),
  ].filter((number) => typeof number === "number");
  return (
    written.some((number) => comparisonRounds(value, number)) ||
    (schema.multipleOf !== undefined &&
      divisionRounds(value, schema.multipleOf))
  );
}

function isAmong(value: JsonValue, constants: JsonValue[]): boolean {
  return typeof value === "object"
    ? constants.map(toJsonKey).includes(toJsonKey(value))
    : constants.includes(value);
}

function checkNumber(schema: SchemaObject, value: number, fail: Fail): void {
  for (const [keyword, words, holds] of NUMBER_BOUNDS) {
    const bound = schema[keyword];
    if (bound !== undefined && !holds(value, bound)) {
      fail(keyword, `must be ${words} ${getExactText(schema, keyword)}`);
    }
  }
  const { multipleOf } = schema;
  if (multipleOf !== undefined && !isMultiple(value, multipleOf)) {
    fail(
      "multipleOf",
      `must be a multiple of ${getExactText(schema, "multipleOf")}`,
    );
  }
}

function checkString(
  schema: SchemaObject,
  value: string,
  fail: Fail,
  doubt?: () => void,
): void {
  const { pattern, maxLength = Infinity } = schema;
  const measure = () => Array.from(value).length;
  checkSize(schema, "character", measure, fail);
  if (pattern === undefined) return;
  const matches = matchesPattern(pattern, value);
  if (matches) return;
  fail(
    "pattern",
    `must match the pattern ${pattern}${matches === undefined ? ", which takes too long to try" : ""}`,
  );
  if (matches === undefined && measure() <= maxLength) doubt?.();
}

function checkArray(schema: SchemaObject, value: JsonValue[], fail: Fail) {
  checkSize(schema, "item", () => value.length, fail);
  if (schema.uniqueItems && new Set(value.map(toJsonKey)).size < value.length) {
    fail("uniqueItems", "must not repeat an item");
  }
}

function checkObject(schema: SchemaObject, value: JsonObject, fail: Fail) {
  checkSize(schema, "field", () => Object.keys(value).length, fail);
  const missing = (names: string[] = []) =>
    names.filter((name) => !Object.hasOwn(value, name));
  for (const name of missing(schema.required)) {
    fail("required", `must have the field ${toJsonKey(name)}`, name);
  }
  if (!schema.dependentRequired) return;
  for (const [key, names] of Object.entries(schema.dependentRequired)) {
    for (const name of Object.hasOwn(value, key) ? missing(names) : []) {
      fail(
        "dependentRequired",
        `must have ${toJsonKey(name)} beside ${toJsonKey(key)}`,
      );
    }
  }
}

const SIZE_KEYWORDS = {
  character: ["minLength", "maxLength"],
  item: ["minItems", "maxItems"],
  field: ["minProperties", "maxProperties"],
} as const;

function checkSize(
  schema: SchemaObject,
  noun: keyof typeof SIZE_KEYWORDS,
  measure: () => number,
  fail: Fail,
): void {
  const [lower, upper] = SIZE_KEYWORDS[noun];
  const { [lower]: least = 0, [upper]: most = Infinity } = schema;
  if (least === 0 && most === Infinity) return;
  const size = measure();
  const count = (bound: number) => `${bound} ${noun}${bound === 1 ? "" : "s"}`;
  if (size < least) fail(lower, `must have at least ${count(least)}`);
  if (size > most) fail(upper, `must have at most ${count(most)}`);
}
