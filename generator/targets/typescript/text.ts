import { isJsonObject, type JsonValue } from "../../model/json.js";
import { makePrintable } from "../../text/display.js";

// Text from a schema reaches generated code through these functions and no other way.

export function printString(text: string): string {
  return makePrintable(JSON.stringify(text));
}

export function isPlainKey(key: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(key);
}

/** A key in an object literal. A plain `__proto__:` would set the prototype. */
export function printKey(key: string): string {
  if (key === "__proto__") return `["__proto__"]`;
  return isPlainKey(key) ? key : printString(key);
}

export function printValue(value: JsonValue): string {
  if (typeof value === "string") return printString(value);
  if (Array.isArray(value)) return `[${value.map(printValue).join(", ")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(
    ([key, member]) => `${printKey(key)}: ${printValue(member)}`,
  );
  return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
}

/** Text that cannot end the block comment that it is put in, or direct a tool from there. */
export function escapeComment(text: string): string {
  return text
    .trim()
    .split(/\r\n|[\r\n\u2028\u2029]/)
    .map((line) => makePrintable(line.replaceAll("\t", "  ")).trimEnd())
    .join("\n")
    .replaceAll("*/", "*\\/")
    .replace(/@(?=ts-|jsx|internal\b|[_#]_PURE__)/g, "\\@");
}

/** A doc comment and its line break, or nothing for no text. */
export function printDocComment(text: string | undefined): string {
  const lines = escapeComment(text ?? "").split("\n");
  if (lines.length === 1) return lines[0] ? `/** ${lines[0]} */\n` : "";
  return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join("\n")}\n */\n`;
}
