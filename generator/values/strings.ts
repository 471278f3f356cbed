import RandExp from "randexp";
import { listKeywordValues } from "../model/parts.js";
import { matchesPattern } from "../model/patterns.js";
import { findSizeLimits } from "../model/ranges.js";
import type { SchemaObject } from "../model/schema.js";
import { findFormat, hasFormat } from "./formats.js";
import type { Random } from "./random.js";

/** How much of what a schema allows a value has. */
export type Size = "minimal" | "full" | "random";

/** No string is made longer, whatever its bounds say. */
const MAX_LENGTH = 65_537;

/** A text is edited only within this many characters of its start or end. */
const MOST_PLACES = 40;

/** How many texts that match some of a string's patterns are tried with the next one. */
const MOST_KEPT = 4;

const WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove"];

/** Whether a text has every format that the parts name. */
export function keepsFormats(parts: SchemaObject[], text: string): boolean {
  return listKeywordValues(parts, "format").every((name) =>
    hasFormat(name, text),
  );
}

/**
 * Strings that have the parts' formats and may suit their other rules, the most
 * readable first. The caller validates them.
 */
export function* proposeStrings(
  parts: SchemaObject[],
  random: Random,
  size: Size,
): Generator<string> {
  for (const text of draftStrings(parts, random, size)) {
    if (keepsFormats(parts, text)) yield text;
  }
}

function* draftStrings(
  parts: SchemaObject[],
  random: Random,
  size: Size,
): Generator<string> {
  const { least, most } = findSizeLimits(parts, "Length");
  const nearestLength = (text: string) =>
    Math.min(Math.max(Array.from(text).length, least), most);
  const fitted = (text: string) => resizeText(text, nearestLength(text));
  const formats = listKeywordValues(parts, "format").flatMap(
    (name) => findFormat(name) ?? [],
  );
  const patterns = listKeywordValues(parts, "pattern");

  const samples = formats.flatMap((format) => format.samples);
  // A random value must vary, or objects that hold it could not be made unique.
  if (size !== "random") yield* samples.slice(0, 1).flatMap(fitted);
  const formatted = [
    ...formats.map(({ others }) => makeMatchingText(others, 0, random)),
    ...samples,
  ];
  yield* formatted.slice(0, formats.length).flatMap(fitted);
  const word = WORDS[random(0, WORDS.length - 1)] ?? "";
  const plain = size === "minimal" ? "example" : `${word}${random(1, 9999)}`;
  if (formats.length === 0) yield* fitted(plain);
  for (const pattern of patterns) {
    for (const repeats of [4, 4, 16, 64]) {
      yield* fitted(makeMatchingText(pattern, repeats, random));
    }
  }
  // A narrow `maxLength` leaves the words too few spellings for unique items.
  if (formats.length === 0)
    yield* fitted(makeMatchingText("[a-zA-Z0-9]{8}", 0, random));
  const isBounded = least > 0 || most < Infinity;
  if (formats.length + patterns.length + Number(isBounded) < 2) return;

  // Each text so far was made for one rule. These are edited to suit the others too.
  const pieces = patterns.map((pattern) =>
    makeMatchingText(pattern, 0, random),
  );
  for (const base of formats.length > 0 ? formatted : [plain, ...pieces]) {
    for (const text of splicePieces(base, pieces, parts)) {
      // Base64 comes in fours, so the nearest length may not do.
      for (const more of [0, 1, 2, 3]) {
        const length = nearestLength(text) + more;
        if (length <= most) yield* resizeAnywhere(text, length);
      }
    }
  }
}

/**
 * Texts that match all the parts' patterns. Each is the base, with a pattern's
 * own piece put in wherever that pattern did not match: `report-` and `.csv`
 * around a word, or `@example.org` over the end of an address.
 */
function splicePieces(
  base: string,
  pieces: string[],
  parts: SchemaObject[],
): string[] {
  const patterns = listKeywordValues(parts, "pattern");
  let texts = [base];
  for (const [index, piece] of pieces.entries()) {
    const wanted = patterns.slice(0, index + 1);
    const kept = new Set<string>();
    for (const text of texts.flatMap((each) => listSplices(each, piece))) {
      if (kept.size === MOST_KEPT) break;
      if (!keepsFormats(parts, text)) continue;
      if (wanted.every((one) => matchesPattern(one, text))) kept.add(text);
    }
    texts = [...kept];
  }
  return texts;
}

/** The text itself, and then with a piece around it, inside it, or in place of some of it. */
function listSplices(text: string, piece: string): string[] {
  const splice = (start: number, end: number) =>
    text.slice(0, start) + piece + text.slice(end);
  const edits = listPlaces(text.length).flatMap((place) => [
    splice(0, place),
    splice(text.length - place, text.length),
    splice(place, place),
    splice(place, place + piece.length),
  ]);
  return [...new Set([text, ...edits])];
}

function listPlaces(length: number): number[] {
  return Array.from({ length: length + 1 }, (_, place) => place).filter(
    (place) => Math.min(place, length - place) < MOST_PLACES,
  );
}

/**
 * Makes a text that should match a pattern. A repetition such as `*` or `+` runs at most
 * `repeats` more times than it must.
 */
export function makeMatchingText(
  pattern: string,
  repeats: number,
  random: Random,
): string {
  try {
    const generator = new RandExp(replaceUnicodeClasses(pattern));
    generator.max = repeats;
    generator.randInt = random;
    return generator.gen();
  } catch {
    // RandExp cannot read every pattern. Another candidate may still match.
    return "";
  }
}

/** RandExp does not know classes such as `\p{Lu}`, so each gives way to one of its characters. */
function replaceUnicodeClasses(pattern: string): string {
  return pattern.replace(/\\[pP]\{[^}]*\}|\\./gs, (escape) => {
    if (escape.length === 2) return escape;
    const [found = "a"] =
      new RegExp(escape, "u").exec("aA1 .-_$+αяあ中☀") ?? [];
    return `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** The text at a length in code points, cut or stretched at its end, middle and start in turn. */
export function resizeText(text: string, length: number): string[] {
  const kept = Math.min(length, Array.from(text || "a").length);
  return [...new Set(resizeAtPlaces(text, length, [kept, kept >> 1, 0]))];
}

/**
 * Cuts or stretches the text at each place in turn, from the end, since a format or a
 * pattern may allow that in only one place.
 */
function* resizeAnywhere(text: string, length: number): Generator<string> {
  const present = Array.from(text).length;
  if (present === length) yield text;
  else {
    const places = listPlaces(Math.min(length, present)).reverse();
    yield* resizeAtPlaces(text, length, places);
  }
}

function* resizeAtPlaces(
  text: string,
  length: number,
  places: number[],
): Generator<string> {
  if (length < 0 || length > MAX_LENGTH) return;
  const letters = Array.from(text || "a");
  const change = length - letters.length;
  for (const place of places) {
    const filler = letters[Math.min(place, letters.length - 1)] ?? "";
    yield letters
      .toSpliced(place, -change, filler.repeat(Math.max(change, 0)))
      .join("");
  }
}
