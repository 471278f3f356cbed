import { makePrintable } from "./display.js";

// Text from a schema reaches Markdown through these functions and no other way.

/** Matches one character of markup, or a whole name in backticks. Such a name is harmless, and stays a code span. */
const MARKUP = /(?<!`)`[\w./:-]+`(?!`)|[\\`*_[\]<>|#~&${}@]/g;

/** Escapes a piece of a line, so that it starts no markup. */
export function escapeInline(text: string): string {
  return makePrintable(text.replace(/\s+/g, " ")).replace(MARKUP, (found) => {
    // A bare URL before it would swallow a backslash, and the tag would open after all.
    if (found === "<") return "&lt;";
    return found.length > 1 ? found : `\\${found}`;
  });
}

/** Escapes a whole line of a paragraph, a heading or a table, so that it starts no list or heading either. */
export function escapeLine(text: string): string {
  return escapeInline(text)
    .trim()
    .replace(/^[-+=:]|(?<=^\d+)[.)]/, "\\$&");
}

/** Prints a code span, or plain text where a span or a table's cell could not hold it. */
export function printCode(text: string): string {
  const fits = /^[^`|]+$/.test(text) && makePrintable(text) === text;
  return fits ? `\`${text}\`` : escapeLine(text);
}

/** Prints a table, or nothing if there are no rows. The cells are Markdown already. */
export function printTable(heads: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  return [heads, heads.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

/** Prints a block of JSON. No line of it can start with a backtick, so none can end the block. */
export function printJsonBlock(value: unknown): string {
  const lines = JSON.stringify(value, null, 2).split("\n");
  return ["```json", ...lines.map(makePrintable), "```"].join("\n");
}
