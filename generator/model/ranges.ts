import { compareNumbers, getExactText } from "./exact-numbers.js";
import type { JsonType } from "./json-types.js";
import type { NumberKeyword, Schema, SchemaObject } from "./schema.js";

// Every range is worked out here: for shapes, warnings, sample values and `diff`.

/** One end of the range of a number, or of the size of a string, an array or an object. */
export type Bound = {
  side: "lower" | "upper";
  /** The schema object that sets it. */
  source: SchemaObject;
  keyword: BoundKeyword;
  /** The exact text of the keyword's number. */
  written: string;
  /** The same number, but for integers the nearest one that is allowed, such as 1 for `exclusiveMinimum: 0`. */
  edge: string;
  exclusive: boolean;
};

export type Range = Partial<Record<Bound["side"], Bound>>;

type BoundKeyword = Exclude<NumberKeyword, "multipleOf">;

export const NUMBER_BOUNDS = [
  "minimum",
  "exclusiveMinimum",
  "maximum",
  "exclusiveMaximum",
] as const;

const SIZES = {
  string: "Length",
  array: "Items",
  object: "Properties",
} as const;

/**
 * The tightest bounds that some parts put on the values of one type. A tuple
 * ends where its `items` allow nothing, which `allowsNothing` decides.
 */
export function findRange(
  parts: SchemaObject[],
  type: JsonType,
  allowsNothing: (items: Schema) => boolean = (items) => items === false,
): Range {
  if (type === "null" || type === "boolean") return {};
  if (type === "number" || type === "integer") {
    const step = findWholeStep(parts, type);
    const bounds = listBounds(parts, NUMBER_BOUNDS);
    return intersectBounds(bounds.map((bound) => moveToStep(bound, step)));
  }
  const ends = parts.flatMap((source) =>
    type === "array" && allowsNothing(source.items ?? true)
      ? createBound(source, "maxItems", String(source.prefixItems?.length ?? 0))
      : [],
  );
  return intersectBounds([...listSizeBounds(parts, SIZES[type]), ...ends]);
}

/** The bounds that the parts give with some keywords, as they are written. */
export function listBounds(
  parts: SchemaObject[],
  keywords: readonly BoundKeyword[],
): Bound[] {
  return parts.flatMap((source) =>
    keywords
      .filter((keyword) => source[keyword] !== undefined)
      .map((keyword) =>
        createBound(source, keyword, getExactText(source, keyword)),
      ),
  );
}

function createBound(
  source: SchemaObject,
  keyword: BoundKeyword,
  written: string,
): Bound {
  const side = /min/i.test(keyword) ? "lower" : "upper";
  const exclusive = keyword.startsWith("exclusive");
  return { side, source, keyword, written, edge: written, exclusive };
}

/** What the keywords for a size end in, as `minItems` and `maxItems` do. */
export type Size = "Length" | "Items" | "Properties" | "Contains";

/** A least size of 0 is left out, since it rejects nothing. */
function listSizeBounds(parts: SchemaObject[], size: Size): Bound[] {
  return listBounds(parts, [`min${size}`, `max${size}`]).filter(
    ({ side, edge }) => side === "upper" || edge !== "0",
  );
}

/** The largest whole number that every value is known to be a multiple of, or 0 if a value may be a fraction. */
export function findWholeStep(parts: SchemaObject[], type: JsonType): number {
  const steps = parts
    .map(({ multipleOf = 0 }) => multipleOf)
    .filter(Number.isInteger);
  return Math.max(...steps, type === "integer" ? 1 : 0);
}

/** Moves a bound inwards to the nearest multiple of a whole step. */
function moveToStep(bound: Bound, step: number): Bound {
  const sign = bound.side === "lower" ? 1 : -1;
  const steps = (sign * Number(bound.written)) / step;
  const last =
    sign * step * (bound.exclusive ? Math.floor(steps) + 1 : Math.ceil(steps));
  // With no step, or past 2^53, there is no neighbour to move the bound to.
  return Number.isSafeInteger(last)
    ? { ...bound, edge: String(last), exclusive: false }
    : bound;
}

/** The tightest of some bounds that are all on one side. */
export function findTightest(bounds: Bound[]): Bound | undefined {
  const { lower, upper } = intersectBounds(bounds);
  return lower ?? upper;
}

/** The range in which all the bounds hold. */
export function intersectBounds(bounds: Bound[]): Range {
  const range: Range = {};
  for (const bound of bounds) {
    const earlier = range[bound.side];
    if (!earlier || isTighter(bound, earlier)) range[bound.side] = bound;
  }
  return range;
}

/** Whether a bound rejects a value that another on the same side allows. */
export function isTighter(bound: Bound, other: Bound): boolean {
  const order = compareNumbers(bound.edge, other.edge);
  if (order === 0) return bound.exclusive && !other.exclusive;
  return bound.side === "lower" ? order > 0 : order < 0;
}

export function isEmptyRange({ lower, upper }: Range): boolean {
  if (!lower || !upper) return false;
  const order = compareNumbers(lower.edge, upper.edge);
  return order > 0 || (order === 0 && (lower.exclusive || upper.exclusive));
}

/** The two ends of a number's range, which are infinite where it has no bound. */
export function toEdges({ lower, upper }: Range): {
  low: number;
  high: number;
} {
  return {
    low: Number(lower?.edge ?? -Infinity),
    high: Number(upper?.edge ?? Infinity),
  };
}

/** The least and the greatest size in the range of a string, an array or an object. */
export function toSizes({ lower, upper }: Range): {
  least: number;
  most: number;
} {
  return {
    least: Number(lower?.edge ?? 0),
    most: Number(upper?.edge ?? Infinity),
  };
}

/** The tightest bounds that the parts put on a size, such as `minItems` and `maxItems`. */
export function findSizeLimits(
  parts: SchemaObject[],
  size: Size,
): { least: number; most: number } {
  return toSizes(intersectBounds(listSizeBounds(parts, size)));
}
