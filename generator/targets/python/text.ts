import type { JsonValue } from "../../model/json.js";
import { makePrintable } from "../../text/display.js";

// All text from a schema passes through here on its way into Python.

/** Ruff refuses a zero-width space in source, as it does the other unprintable characters. */
function makeVisible(text: string): string {
  return makePrintable(text).replaceAll("\u200b", "\\u200b");
}

export function printString(text: string): string {
  return makeVisible(JSON.stringify(text));
}

/** A string in which each backslash stands for itself, if the text allows that. */
export function printRawString(text: string): string {
  const isSafe = makeVisible(text) === text && !/["\t\n]|\\$/.test(text);
  return isSafe && text.includes("\\") ? `r"${text}"` : printString(text);
}

export function printValue(value: JsonValue): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(value);
  if (typeof value === "string") return printString(value);
  if (Array.isArray(value)) return printList(value.map(printValue));
  return printDict(
    Object.entries(value).map(([key, each]) => [key, printValue(each)]),
  );
}

/** JSON text as Python, with its numbers as they are written. */
export function printJson(text: string): string {
  return text.replace(/"(?:\\.|[^"\\])*"|true|false|null/g, (token) =>
    printValue(JSON.parse(token) as JsonValue),
  );
}

export function printList(items: string[]): string {
  return `[${items.join(", ")}]`;
}

export function printTuple(items: string[]): string {
  return `(${items.join(", ")}${items.length === 1 ? "," : ""})`;
}

/** A dictionary with strings for keys, and code for values. */
export function printDict(entries: [key: string, code: string][]): string {
  const members = entries.map(([key, code]) => `${printString(key)}: ${code}`);
  return `{${members.join(", ")}}`;
}

/** A call. A keyword argument without a value is left out. */
export function printCall(
  callee: string,
  positional: string[],
  keywords: Record<string, string | false | undefined> = {},
): string {
  const named = Object.entries(keywords).flatMap(([name, code]) =>
    code ? `${name}=${code}` : [],
  );
  return `${callee}(${[...positional, ...named].join(", ")})`;
}

/** Text that can stand on one line of a docstring. */
export function escapeDocText(text: string): string {
  return makeVisible(text)
    .replaceAll("\\", "\\\\")
    .replace(/"(?="")|(?<="")"/g, '\\"');
}

/** A docstring and its line break, or nothing for no text. */
export function printDocBlock(text: string | undefined): string {
  const [first = "", ...others] = (text ?? "")
    .trim()
    .split(/\r\n?|\n/)
    .map((line) => escapeDocText(line.replaceAll("\t", "    ").trimEnd()));
  if (first === "") return "";
  if (others.length > 0) return `"""${[first, ...others].join("\n")}\n"""\n`;
  return `"""${first}${first.endsWith('"') ? " " : ""}"""\n`;
}
