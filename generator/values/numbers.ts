import { listKeywordValues } from "../model/parts.js";
import {
  intersectBounds,
  listBounds,
  NUMBER_BOUNDS,
  toEdges,
} from "../model/ranges.js";
import type { SchemaObject } from "../model/schema.js";

/**
 * Divides the decimals that JSON would write, since in binary 19.99 is no
 * multiple of 0.01. Generated validators follow the same rule.
 */
export function isMultiple(value: number, divisor: number): boolean {
  const [top, bottom] = [toDecimal(value), toDecimal(divisor)];
  const exponent = Math.min(top.exponent, bottom.exponent);
  const scaled = (part: typeof top) =>
    part.digits * 10n ** BigInt(part.exponent - exponent);
  return scaled(top) % scaled(bottom) === 0n;
}

function toDecimal(value: number): { digits: bigint; exponent: number } {
  const [mantissa = "", exponent] = value.toExponential().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return {
    digits: BigInt(whole + fraction),
    exponent: Number(exponent) - fraction.length,
  };
}

/** Whether a validator that divides in binary would answer otherwise than `isMultiple`. */
export function divisionRounds(value: number, divisor: number): boolean {
  return Number.isInteger(value / divisor) !== isMultiple(value, divisor);
}

/**
 * Whether comparing a value with a number in a schema depends on rounding. Past
 * 2^53, reading the schema may have changed that number, as it does an int64's bounds.
 */
export function comparisonRounds(value: number, written: number): boolean {
  return (
    Math.abs(written) > Number.MAX_SAFE_INTEGER &&
    Math.abs(value / written - 1) < 1e-9
  );
}

/** Numbers that may suit the parts, starting near the one preferred. The caller validates them. */
export function proposeNumbers(
  parts: SchemaObject[],
  preferred: number,
): number[] {
  const { low, high } = toEdges(
    intersectBounds(listBounds(parts, NUMBER_BOUNDS)),
  );
  const inside = preferred >= low && preferred <= high;
  const folded = Number.isFinite(low)
    ? low + (preferred % (high - low + 1))
    : high - preferred;
  return [inside ? preferred : folded, low, high, (low + high) / 2].flatMap(
    (target) => listNearbyNumbers(parts, target),
  );
}

/** A number and its neighbours on each grid that the parts could ask for, the closest first. */
export function listNearbyNumbers(
  parts: SchemaObject[],
  target: number,
): number[] {
  const multiples = listKeywordValues(parts, "multipleOf");
  const common = multiples.reduce((product, step) => product * step, 1);
  const steps = [...multiples, common, 1, 0.001, Math.abs(target) / 2];
  const neighbours = steps.flatMap((step) =>
    [0, 1, -1, 2, -2, 3, -3].map((offset) => {
      const value = (Math.round(target / step) + offset) * step;
      return Number.isInteger(value) ? value + 0 : +value.toPrecision(15);
    }),
  );
  return [...new Set([target, ...neighbours])]
    .filter(Number.isFinite)
    .sort((a, b) => Math.abs(a - target) - Math.abs(b - target));
}
