import {
  extendPointer,
  isJsonObject,
  listChildren,
  toJsonKey,
  type JsonValue,
} from "./json.js";
import type { NumberKeyword, SchemaObject } from "./schema.js";

// JavaScript rounds 9007199254740993, and other languages do not. A schema's
// keywords hold the rounded numbers, and its `exact` holds what was written.

/** The number `sign` × 0.`digits` × 10^`point`. The digits neither start nor end with 0. */
type Decimal = { sign: number; digits: string; point: number };

/** Reads a number in decimal notation, with or without a sign, a fraction and an exponent. */
export function parseDecimal(text: string): Decimal {
  const [mantissa = "", exponent = "0"] = text.replace(/^[+-]/, "").split(/e/i);
  const [whole = "", fraction = ""] = mantissa.split(".");
  const all = whole + fraction;
  const start = all.search(/[1-9]/);
  if (start < 0) return { sign: 0, digits: "", point: 0 };
  return {
    sign: text.startsWith("-") ? -1 : 1,
    digits: all.slice(start, all.search(/[1-9]0*$/) + 1),
    point: whole.length - start + Number(exponent),
  };
}

/** Compares the texts of two numbers exactly. The result is negative if the first is less, and 0 if they are equal. */
export function compareNumbers(first: string, second: string): number {
  const [a, b] = [parseDecimal(first), parseDecimal(second)];
  if (a.sign !== b.sign) return a.sign - b.sign;
  if (a.point !== b.point) return a.sign * (a.point - b.point);
  if (a.digits === b.digits) return 0;
  return a.digits > b.digits ? a.sign : -a.sign;
}

/** The `toJsonKey` of a value, with the exact text of each number that `numberText` knows. */
export function toExactJsonKey(
  value: JsonValue,
  numberText: (pointer: string) => string | undefined,
  pointer = "",
): string {
  if (typeof value === "number") return numberText(pointer) ?? toJsonKey(value);
  const children = listChildren(value).map(([key, child]) => {
    const text = toExactJsonKey(child, numberText, extendPointer(pointer, key));
    return typeof key === "number" ? text : `${toJsonKey(key)}:${text}`;
  });
  if (Array.isArray(value)) return `[${children.join()}]`;
  return isJsonObject(value) ? `{${children.sort().join()}}` : toJsonKey(value);
}

/** The value of a bound, a size, `multipleOf` or `default` as exact JSON. The schema must have the keyword. */
export function getExactText(
  schema: SchemaObject,
  keyword: NumberKeyword | "default",
): string {
  return schema.exact?.[keyword] ?? JSON.stringify(schema[keyword]);
}

/** The exact `toJsonKey` of each constant or example. Constants that round to the same value each have their own. */
export function listExactKeys(
  schema: SchemaObject,
  keyword: "enum" | "examples",
): string[] {
  const values = schema[keyword];
  return values ? (schema.exact?.[keyword] ?? values.map(toJsonKey)) : [];
}

/** Records the exact keys of a schema's constants or examples, if any of them is rounded. */
export function setExactKeys(
  schema: SchemaObject,
  keyword: "enum" | "examples",
  keys: string[],
): void {
  const { [keyword]: _, ...others } = schema.exact ?? {};
  const isRounded = keys.some((key) => roundKey(key) !== key);
  schema.exact = isRounded ? { ...others, [keyword]: keys } : others;
  if (Object.keys(schema.exact).length === 0) delete schema.exact;
}

/** The `toJsonKey` of the value that JavaScript makes of an exact key. */
export function roundKey(key: string): string {
  return toJsonKey(JSON.parse(key) as JsonValue);
}

/** Whether a value is a number past ±(2^53 − 1), where JavaScript cannot tell an integer from its neighbour. */
export function isUnsafeInteger(value: JsonValue): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

export function holdsUnsafeInteger(value: JsonValue): boolean {
  return (
    isUnsafeInteger(value) ||
    listChildren(value).some(([, child]) => holdsUnsafeInteger(child))
  );
}

/**
 * Finds the constants that no JavaScript value can equal, because JavaScript would round an
 * integer in them. Gives their exact keys.
 */
export function findRoundedConstants(schema: SchemaObject): string[] {
  if (!schema.exact?.enum) return [];
  return listExactKeys(schema, "enum").filter(
    (key) =>
      roundKey(key) !== key && holdsUnsafeInteger(JSON.parse(key) as JsonValue),
  );
}
