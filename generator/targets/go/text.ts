import { makePrintable } from "../../text/display.js";

// All text from a schema passes through here on its way into Go.

/** Go refuses a byte-order mark anywhere but at the start of a file. */
function makeVisible(text: string): string {
  return makePrintable(text).replaceAll("\ufeff", "\\ufeff");
}

/** Half of a surrogate pair is written as the three bytes in which `wire` keeps it. */
export function printString(text: string): string {
  const escaped = text.replace(/["\\]/g, "\\$&").replace(/\p{Cs}/gu, (half) => {
    const unit = half.charCodeAt(0);
    return [0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)]
      .map((byte) => `\\x${byte.toString(16)}`)
      .join("");
  });
  return `"${makeVisible(escaped)}"`;
}

/** JSON in a raw string, which has no escape for a backtick. JSON has one, and holds a backtick only in its strings. */
export function printJsonText(json: string): string {
  return `\`${json.replaceAll("`", "\\u0060").replace(/^.+$/gm, makeVisible)}\``;
}

/** A struct tag, from those of its entries that have a value. */
export function printTag(entries: Record<string, string | undefined>): string {
  const parts = Object.entries(entries).flatMap(([name, value]) =>
    value === undefined
      ? []
      : `${name}:${printString(value).replaceAll("`", "\\x60")}`,
  );
  return `\`${parts.join(" ")}\``;
}

/** Text that can stand on one line of a comment. */
export function escapeComment(text: string): string {
  return makeVisible(text.replaceAll("\t", "  ")).trimEnd();
}

/** A comment of whole lines, or nothing for no text. No line of it directs the compiler or a linter. */
export function printComment(text: string | undefined): string {
  if (!text?.trim()) return "";
  return text
    .trim()
    .split(/\r\n?|\n/)
    .map((line) =>
      escapeComment(line).replace(/^(\s*)(?=\+build|go:|lint:)/, "$1\\"),
    )
    .map((line) => `${`// ${line}`.trimEnd()}\n`)
    .join("");
}
