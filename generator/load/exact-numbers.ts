import {
  extendPointer,
  isJsonObject,
  listChildren,
  type JsonValue,
} from "../model/json.js";
import { parseNumber } from "./number-literals.js";
import { parseJson } from "./parse-json.js";
import type { Document } from "./source.js";
import { findPlace, Tree } from "./tree.js";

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
