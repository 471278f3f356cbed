import { makePrintable } from "./display.js";

// Text from a schema reaches Markdown through these functions and no other way.

/** A name in backticks, which is harmless and stays a code span, or else one character of markup. */
const MARKUP = /(?<!`)`[\w./:-]+`(?!`)|[\\`*_[\]<>|#~&${}@]/g;

/** A piece of a line that starts no markup. */
export function escapeInline(text: string): string {
  return makePrintable(text.replace(/\s+/g, " ")).replace(MARKUP, (found) =>
    found.length > 1 ? found : `\\${found}`,
  );
}

/** A whole line that starts no markup, in a paragraph, a heading or a table. */
export function escapeLine(text: string): string {
  return escapeInline(text)
    .trim()
    .replace(/^[-+=:]|(?<=^\d+)[.)]/, "\\$&");
}

/** Text with its paragraphs kept. */
export function escapeParagraphs(text = ""): string {
  return text
    .split(/\n\s*\n/)
    .map(escapeLine)
    .filter(Boolean)
    .join("\n\n");
}

/** A code span, or plain text where a span or a table's cell could not hold it. */
export function printCode(text: string): string {
  const fits = /^[^`|]+$/.test(text) && makePrintable(text) === text;
  return fits ? `\`${text}\`` : escapeLine(text);
}

/** A table, or nothing for no rows. The cells are Markdown already. */
export function printTable(heads: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  return [heads, heads.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

/** A block of JSON. No line of it can start with a backtick, so none can end the block. */
export function printJsonBlock(value: unknown): string {
  const lines = JSON.stringify(value, null, 2).split("\n");
  return ["```json", ...lines.map(makePrintable), "```"].join("\n");
}
