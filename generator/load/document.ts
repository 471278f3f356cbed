import { pathToFileURL } from "node:url";
import type { Report } from "../diagnostics/report.js";
import { pointerKeys } from "../model/json.js";
import type { Position } from "../model/position.js";
import { parseJson } from "./parse-json.js";
import { parseYaml } from "./parse-yaml.js";
import type { Document } from "./source.js";
import { Tree, Unreadable, type Place } from "./tree.js";

/** A file's content. `path` is absolute, and `file` is how messages name it. */
export type Content = { path: string; file: string; bytes: Uint8Array };

export function isYaml(path: string): boolean {
  return /\.ya?ml$/i.test(path);
}

/** The text without its byte-order mark. */
export function decode(
  { file, bytes }: Content,
  report: Report,
): string | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // Reported below, with the place.
  }
  const text = new TextDecoder().decode(bytes);
  report.error(
    positionsIn(file, text)(text.search(/[\0\uFFFD]/)),
    "The file is not UTF-8 text.",
    "Save it as UTF-8, not UTF-16 or a legacy encoding.",
  );
  return undefined;
}

/** Parses YAML or JSON, by the file's name. Undefined if faults were reported. */
export function parseDocument(
  content: Content,
  report: Report,
): Document | undefined {
  const text = decode(content, report);
  if (text === undefined) return undefined;
  const tree = new Tree();
  try {
    if (!text.trim()) throw new Unreadable(0, "The file is empty.");
    (isYaml(content.path) ? parseYaml : parseJson)(text, tree);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    tree.faults.push(error.fault);
  }
  const positionAt = positionsIn(content.file, text);
  for (const { offset, message, fix } of tree.faults) {
    report.error(positionAt(offset), message, fix);
  }
  if (tree.faults.length > 0) return undefined;
  return {
    uri: pathToFileURL(content.path).href,
    value: tree.value,
    locate: (pointer) => positionAt(nearest(tree.place, pointer).offset),
  };
}

function nearest(root: Place, pointer: string): Place {
  let place = root;
  for (const key of pointerKeys(pointer)) {
    const member = place.members?.get(key);
    if (!member) break;
    place = member;
  }
  return place;
}

/** Lines are indexed only as far as asked, since a refused file may have millions. */
function positionsIn(file: string, text: string) {
  const lineBreak = /\r\n?|\n/g;
  const starts = [0];
  const start = (line: number) => starts[line] ?? Infinity;
  return (offset: number): Position => {
    offset = Math.min(offset, text.length);
    while (start(starts.length - 1) <= offset) {
      starts.push(lineBreak.test(text) ? lineBreak.lastIndex : text.length + 1);
    }
    let [low, high] = [0, starts.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if (start(middle) <= offset) low = middle;
      else high = middle;
    }
    return { file, line: low + 1, column: offset - start(low) + 1 };
  };
}
