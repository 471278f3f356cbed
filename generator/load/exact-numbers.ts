import {
  extendPointer,
  isJsonObject,
  listChildren,
  type JsonValue,
} from "../model/json.js";
import { parseJson } from "./parse-json.js";
import type { Document } from "./source.js";
import { findPlace, Tree } from "./tree.js";
import { compareNumbers, parseDecimal } from "../model/exact-numbers.js";

// A reader of code builds its document from pieces, and so does not know at
// which pointer a number will end up. It puts a placeholder there instead.

/** Stands for a number that JavaScript would round. */
class Placeholder {
  [key: string]: JsonValue;
  readonly exact: string;

  constructor(exact: string) {
    this.exact = exact;
  }
}

/** The value of a number literal, for a document that will pass through `settleNumbers`. */
export function readNumber(literal: string): JsonValue {
  const { value, exact } = parseNumber(literal);
  return exact === undefined ? value : new Placeholder(exact);
}

/** `JSON.parse`, for a document that will pass through `settleNumbers`. */
export function parseExactJson(text: string): JsonValue {
  const parsed = JSON.parse(text) as JsonValue;
  const tree = new Tree();
  parseJson(text, tree);
  return replaceLeaves(parsed, "", (leaf, pointer) => {
    const { exact } = findPlace(tree.place, pointer);
    return exact === undefined ? leaf : new Placeholder(exact);
  });
}

/** Gives the document with each placeholder rounded, and with a `numberText` that knows what was written there. */
export function settleNumbers(document: Document): Document {
  const texts = new Map<string, string>();
  const value = replaceLeaves(document.value, "", (leaf, pointer) => {
    if (!(leaf instanceof Placeholder)) return leaf;
    texts.set(pointer, leaf.exact);
    return Number(leaf.exact);
  });
  if (texts.size === 0) return document;
  return { ...document, value, numberText: (pointer) => texts.get(pointer) };
}

/** Copies a value, since one object may stand at several pointers. */
function replaceLeaves(
  value: JsonValue,
  pointer: string,
  replace: (leaf: JsonValue, pointer: string) => JsonValue,
): JsonValue {
  const isContainer = Array.isArray(value) || isJsonObject(value);
  if (!isContainer || value instanceof Placeholder)
    return replace(value, pointer);
  const entries = listChildren(value).map(
    ([key, member]) =>
      [
        key,
        replaceLeaves(member, extendPointer(pointer, key), replace),
      ] as const,
  );
  return Array.isArray(value)
    ? entries.map(([, item]) => item)
    : Object.fromEntries(entries);
}

/** A number as JavaScript holds it. `exact` is its JSON text, present only where printing `value` would give another number. */
export type NumberLiteral = { value: number; exact?: string };

/** JavaScript prints a number with an exponent once it has more whole digits than this. */
const MOST_WHOLE_DIGITS = 21;

/** Reads a number as JSON, YAML or TypeScript spells it, such as `-1.5e3`, `+.5`, `1_000` or `0xFF`. */
export function parseNumber(literal: string): NumberLiteral {
  const sign = literal.startsWith("-") ? "-" : "";
  const unsigned = literal.replace(/^[+-]\s*|_/g, "");
  const size = Number(unsigned);
  const value = sign ? -size : size;
  if (!Number.isFinite(size) || String(size) === unsigned) return { value };
  const text = /^0[box]/i.test(unsigned) ? `${BigInt(unsigned)}` : unsigned;
  // Other languages read 1e+23 as a float, so a long integer keeps its digits.
  const isLongInteger = size >= 10 ** MOST_WHOLE_DIGITS && /^\d+$/.test(text);
  if (isLongInteger) return { value, exact: sign + text.replace(/^0+/, "") };
  return compareNumbers(text, String(size)) === 0
    ? { value }
    : { value, exact: sign + printDecimal(text) };
}

/** Gives equal numbers one spelling, so that their texts can be compared. */
function printDecimal(unsigned: string): string {
  const { digits, point } = parseDecimal(unsigned);
  const split = (whole: number) =>
    whole < digits.length
      ? `${digits.slice(0, whole)}.${digits.slice(whole)}`
      : digits.padEnd(whole, "0");
  if (point > MOST_WHOLE_DIGITS) return `${split(1)}e+${point - 1}`;
  if (point > 0) return split(point);
  return point > -6
    ? `0.${"0".repeat(-point)}${digits}`
    : `${split(1)}e${point - 1}`;
}
