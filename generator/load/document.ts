import { pathToFileURL } from "node:url";
import type { Report } from "../diagnostics/report.js";
import type { Position } from "../model/position.js";
import { parseJson } from "./parse-json.js";
import { parseYaml } from "./parse-yaml.js";
import type { Document } from "./source.js";
import { findPlace, Tree, Unreadable, type TextDiagnostic } from "./tree.js";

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
    // The invalid byte is reported below, with its position.
  }
  const text = new TextDecoder().decode(bytes);
  report.error(
    indexPositions(file, text)(text.search(/[\0\uFFFD]/)),
    "The file is not UTF-8 text.",
    "Save it as UTF-8, not UTF-16 or a legacy encoding.",
  );
  return undefined;
}

/** Parses YAML or JSON, by the file's name. Undefined if errors were reported. */
export function parseDocument(
  content: Content,
  report: Report,
): Document | undefined {
  if (/\.pyi?$/i.test(content.path)) {
    report.error(
      { file: content.file, line: 1, column: 1 },
      "A Python file cannot be read, but the JSON Schema that pydantic exports can.",
      `Save the output of json.dumps(pydantic.json_schema.models_json_schema([(Model, "validation"), ...])[1]) as schema.json, and give that file.`,
    );
    return undefined;
  }
  const text = decode(content, report);
  if (text === undefined) return undefined;
  const tree = new Tree();
  try {
    if (!text.trim()) throw new Unreadable(0, "The file is empty.");
    (isYaml(content.path) ? parseYaml : parseJson)(text, tree);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    tree.diagnostics.push(findFence(text) ?? error.diagnostic);
  }
  const positionAt = indexPositions(content.file, text);
  for (const { offset, message, fix } of tree.diagnostics) {
    report.error(positionAt(offset), message, fix);
  }
  if (tree.diagnostics.length > 0) return undefined;
  return {
    uri: pathToFileURL(content.path).href,
    value: tree.value,
    locate: (pointer) => positionAt(findPlace(tree.place, pointer).offset),
    ...(tree.hasRoundedNumbers && {
      numberText: (pointer) => findPlace(tree.place, pointer).exact,
    }),
  };
}

/** Text that is copied from a chat or a page often comes with its Markdown code fence. */
function findFence(text: string): TextDiagnostic | undefined {
  const offset = text.search(/^(?:```|~~~)/m);
  if (offset < 0) return undefined;
  return {
    offset,
    message: "This line is a Markdown code fence.",
    fix: "Keep only what stands between the fences.",
  };
}

const MARK_SPACING = 64;

/**
 * Gives a function from an offset to its line and column. It keeps a mark at regular
 * offsets, since an entry for every line of a huge file would not fit in memory.
 */
function indexPositions(file: string, text: string) {
  type Mark = { line: number; lineStart: number };
  function advance({ line, lineStart }: Mark, from: number, to: number): Mark {
    for (let offset = from; offset < to; offset++) {
      const character = text[offset];
      if (
        character === "\n" ||
        (character === "\r" && text[offset + 1] !== "\n")
      ) {
        line++;
        lineStart = offset + 1;
      }
    }
    return { line, lineStart };
  }
  let last = { line: 1, lineStart: 0 };
  const marks = [last];
  return (offset: number): Position => {
    const index = Math.floor(offset / MARK_SPACING);
    while (marks.length <= index) {
      const end = marks.length * MARK_SPACING;
      marks.push((last = advance(last, end - MARK_SPACING, end)));
    }
    const mark = advance(marks[index] ?? last, index * MARK_SPACING, offset);
    return { file, line: mark.line, column: offset - mark.lineStart + 1 };
  };
}
