import { compareNumbers, parseDecimal } from "../model/exact-numbers.js";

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
