import { compareNumbers, getExactText } from "./exact-numbers.js";
import type { JsonType } from "./json-types.js";
import type { Schema, SchemaObject } from "./schema.js";

/** One end of the range of a number, or of the size of a string, an array or an object. */
export type Bound = {
  side: "lower" | "upper";
  /** The schema object that sets it. */
  source: SchemaObject;
  keyword: string;
  /** The exact text of the keyword's number. */
  written: string;
  /** The same, or for integers the last one allowed, such as 1 for `exclusiveMinimum: 0`. */
  edge: string;
  exclusive: boolean;
};

export type Range = Partial<Record<Bound["side"], Bound>>;

const NUMBER_KEYWORDS = [
  ["lower", "minimum"],
  ["lower", "exclusiveMinimum"],
  ["upper", "maximum"],
  ["upper", "exclusiveMaximum"],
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
    return intersectBounds(
      parts.flatMap((part) => listNumberBounds(part, step)),
    );
  }
  const ends = parts.flatMap((source) =>
    type === "array" && allowsNothing(source.items ?? true)
      ? createSizeBound(
          "upper",
          source,
          "maxItems",
          String(source.prefixItems?.length ?? 0),
        )
      : [],
  );
  return intersectBounds([...listSizeBounds(parts, SIZES[type]), ...ends]);
}

/** What the keywords for a size end in, as `minItems` and `maxItems` do. */
export type Size = "Length" | "Items" | "Properties" | "Contains";

export function listSizeBounds(parts: SchemaObject[], size: Size): Bound[] {
  const [min, max] = [`min${size}`, `max${size}`] as const;
  return parts.flatMap((source) => [
    ...(source[min]
      ? [createSizeBound("lower", source, min, getExactText(source, min))]
      : []),
    ...(source[max] === undefined
      ? []
      : [createSizeBound("upper", source, max, getExactText(source, max))]),
  ]);
}

function createSizeBound(
  side: Bound["side"],
  source: SchemaObject,
  keyword: string,
  edge: string,
): Bound {
  return { side, source, keyword, written: edge, edge, exclusive: false };
}

/** The largest whole number that every value is known to be a multiple of, or 0 if a value may be a fraction. */
export function findWholeStep(parts: SchemaObject[], type: JsonType): number {
  const steps = parts
    .map(({ multipleOf = 0 }) => multipleOf)
    .filter(Number.isInteger);
  return Math.max(...steps, type === "integer" ? 1 : 0);
}

function listNumberBounds(source: SchemaObject, step: number): Bound[] {
  return NUMBER_KEYWORDS.flatMap(([side, keyword]) => {
    const value = source[keyword];
    if (value === undefined) return [];
    const edge = getExactText(source, keyword);
    const exclusive = keyword.startsWith("exclusive");
    const bound = { side, source, keyword, written: edge, edge, exclusive };
    const sign = side === "lower" ? 1 : -1;
    const steps = (sign * value) / step;
    const last =
      sign * step * (exclusive ? Math.floor(steps) + 1 : Math.ceil(steps));
    // With no step, or past 2^53, there is no neighbour to move the bound to.
    return Number.isSafeInteger(last)
      ? { ...bound, edge: String(last), exclusive: false }
      : bound;
  });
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
