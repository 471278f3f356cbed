import {
  extendPointer,
  getOwn,
  isJsonObject,
  listChildren,
  toJsonKey,
  type JsonValue,
} from "../model/json.js";
import { preview } from "../text/display.js";

// A string in a scenario may hold `$name` or `${name}`, and writes a dollar sign before a letter as `$$`.

/** The values that earlier steps kept, and `unique`. */
export type Kept = ReadonlyMap<string, JsonValue>;

/** A text that is new in each run of a scenario. */
export const UNIQUE = "unique";
/** Matches any value, or any part of a text. */
export const ANY = "any";
/** In place of a field's value, says that there is no such field. */
export const ABSENT = "absent";
/** As an item of a list, allows more items and any order. */
export const MORE = "more";

export const BUILT_IN_NAMES = [UNIQUE, ANY, ABSENT, MORE];

const NAME = /[A-Za-z]\w*/.source;
const PLACEHOLDER = new RegExp(`\\$(?:\\$|(${NAME})|\\{(${NAME})\\})`, "g");

export function isName(text: string): boolean {
  return new RegExp(`^${NAME}$`).test(text);
}

/** Splits a text into its literal pieces and its placeholders. */
function splitText(text: string): (string | { name: string })[] {
  const pieces = [];
  let start = 0;
  for (const match of text.matchAll(PLACEHOLDER)) {
    const name = match[1] ?? match[2];
    pieces.push(text.slice(start, match.index), name ? { name } : "$");
    start = match.index + match[0].length;
  }
  return [...pieces, text.slice(start)].filter((piece) => piece !== "");
}

/** The name of the placeholder, if a value is one and nothing else. */
function readPlaceholder(value: JsonValue): string | undefined {
  const [piece, more] = typeof value === "string" ? splitText(value) : [];
  return typeof piece === "object" && !more ? piece.name : undefined;
}

/** A placeholder, and what it stands in for. */
export type Use = { name: string; as: "field" | "item" | "text" };

export function listUses(value: JsonValue, as: Use["as"] = "text"): Use[] {
  if (typeof value !== "string") {
    const role = Array.isArray(value) ? "item" : "field";
    return listChildren(value).flatMap(([, inner]) => listUses(inner, role));
  }
  const role = readPlaceholder(value) ? as : "text";
  return splitText(value).flatMap((piece) =>
    typeof piece === "string" ? [] : { name: piece.name, as: role },
  );
}

function fillPiece(piece: string | { name: string }, kept: Kept): string {
  if (typeof piece === "string") return piece;
  const value = kept.get(piece.name);
  if (value === undefined) return `\${${piece.name}}`;
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function fillText(text: string, kept: Kept): string {
  return splitText(text)
    .map((piece) => fillPiece(piece, kept))
    .join("");
}

/** Puts the kept values in. Other placeholders stay. */
export function fillValue(value: JsonValue, kept: Kept): JsonValue {
  if (typeof value === "string") {
    const name = readPlaceholder(value);
    if (!name) return fillText(value, kept);
    const whole = kept.get(name);
    return whole === undefined ? value : whole;
  }
  if (Array.isArray(value)) return value.map((item) => fillValue(item, kept));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key, fillValue(inner, kept)]),
  );
}

/**
 * The first place where a value is not what a step expects, as a clause such as
 * `/note/text is "coffee", not "tea"`. An object may have more fields, at any depth.
 */
export function findDifference(
  expected: JsonValue,
  actual: JsonValue | undefined,
  kept: Kept,
  pointer = "",
): string | undefined {
  const place = pointer || "it";
  const name = readPlaceholder(expected);
  if (actual === undefined)
    return name === ABSENT ? undefined : `${place} is missing`;
  if (name === ANY) return undefined;
  const differ = (wanted: string) =>
    `${place} is ${preview(actual)}, ${wanted}`;
  if (name === ABSENT) return differ("and must be absent");
  const describe = (value: JsonValue) => preview(fillValue(value, kept));

  if (isJsonObject(expected) && isJsonObject(actual)) {
    return Object.entries(expected)
      .map(([key, inner]) =>
        findDifference(
          inner,
          getOwn(actual, key),
          kept,
          extendPointer(pointer, key),
        ),
      )
      .find(Boolean);
  }
  if (Array.isArray(expected) && Array.isArray(actual)) {
    const items = expected.filter((item) => readPlaceholder(item) !== MORE);
    if (items.length < expected.length) {
      const fitting = items.map((item) =>
        actual.flatMap((other, index) =>
          findDifference(item, other, kept) ? [] : index,
        ),
      );
      const index = findUnpaired(fitting);
      const lacking = items[index];
      if (lacking === undefined) return undefined;
      const other = fitting[index]?.length ? "further " : "";
      return `${place} has no ${other}item like ${describe(lacking)}`;
    }
    if (items.length !== actual.length)
      return `${place} has a length of ${actual.length}, not ${items.length}`;
    return items
      .map((item, index) =>
        findDifference(
          item,
          actual[index],
          kept,
          extendPointer(pointer, index),
        ),
      )
      .find(Boolean);
  }
  const isSame =
    typeof expected === "string" && !name
      ? typeof actual === "string" && matchesText(expected, actual, kept)
      : toJsonKey(fillValue(expected, kept)) === toJsonKey(actual);
  return isSame ? undefined : differ(`not ${describe(expected)}`);
}

/**
 * Pairs each expected item with an actual one of its own, given the indexes of those
 * that fit it. Returns the index of the first that is left without one, or -1.
 */
function findUnpaired(fitting: number[][]): number {
  const owners = new Map<number, number>();
  // An earlier item gives way if another actual one fits it too.
  const pair = (item: number, tried: Set<number>): boolean =>
    (fitting[item] ?? []).some((index) => {
      if (tried.has(index)) return false;
      tried.add(index);
      const owner = owners.get(index);
      if (owner !== undefined && !pair(owner, tried)) return false;
      owners.set(index, item);
      return true;
    });
  return fitting.findIndex((_, item) => !pair(item, new Set()));
}

/** Whether a text has the expected parts in their order, with anything in place of each `$any`. */
function matchesText(expected: string, actual: string, kept: Kept): boolean {
  const parts: string[] = [];
  let last = "";
  for (const piece of splitText(expected)) {
    if (typeof piece === "object" && piece.name === ANY) {
      parts.push(last);
      last = "";
    } else last += fillPiece(piece, kept);
  }
  const [first, ...middle] = parts;
  if (first === undefined) return actual === last;
  if (!actual.startsWith(first)) return false;
  let end = first.length;
  for (const part of middle) {
    const start = actual.indexOf(part, end);
    if (start < 0) return false;
    end = start + part.length;
  }
  return actual.slice(end).endsWith(last);
}
