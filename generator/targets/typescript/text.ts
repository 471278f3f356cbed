import { isJsonObject, type JsonValue } from "../../model/json.js";
import { makePrintable } from "../../text/display.js";

// Text from a schema reaches generated code through these functions and no other way.

export function stringLiteral(text: string): string {
  return makePrintable(JSON.stringify(text));
}

export function isPlainKey(key: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(key);
}

/** A key in an object literal. A plain `__proto__:` would set the prototype. */
export function propertyKey(key: string): string {
  if (key === "__proto__") return `["__proto__"]`;
  return isPlainKey(key) ? key : stringLiteral(key);
}

export function valueLiteral(value: JsonValue): string {
  if (typeof value === "string") return stringLiteral(value);
  if (Array.isArray(value)) return `[${value.map(valueLiteral).join(", ")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(
    ([key, member]) => `${propertyKey(key)}: ${valueLiteral(member)}`,
  );
  return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
}

/** Text that cannot end the block comment that it is put in, or direct a tool from there. */
export function commentText(text: string): string {
  return text
    .trim()
    .split(/\r\n|[\r\n\u2028\u2029]/)
    .map((line) => makePrintable(line.replaceAll("\t", "  ")).trimEnd())
    .join("\n")
    .replaceAll("*/", "*\\/")
    .replace(/@(?=ts-|jsx|internal\b|[_#]_PURE__)/g, "\\@");
}

/** A doc comment and its line break, or nothing for no text. */
export function docComment(text: string | undefined): string {
  const lines = commentText(text ?? "").split("\n");
  if (lines.length === 1) return lines[0] ? `/** ${lines[0]} */\n` : "";
  return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join("\n")}\n */\n`;
}
