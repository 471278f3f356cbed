import { makePrintable } from "../../text/display.js";

// All text from a schema passes through here on its way into Rust.

/** What the compiler or Clippy refuses to see in a literal, and what would hide text. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const FENCE = /^\s*(?:(`{3,})[^`]*|(~{3,}).*)$/;

/** Rust's text is Unicode, so half of a surrogate pair becomes U+FFFD, as it does in the embedded schema. */
export function printString(text: string): string {
  const escaped = text
    .replace(/\p{Cs}/gu, "\ufffd")
    .replace(/["\\]/g, "\\$&")
    .replace(
      INVISIBLE,
      (mark) => `\\u{${mark.codePointAt(0)?.toString(16) ?? ""}}`,
    );
  return `"${escaped}"`;
}

/** JSON as a raw string, so that its quotes need no escapes. */
export function printJsonText(json: string): string {
  const text = json.replace(/^.+$/gm, makePrintable);
  if (!/["\\]/.test(text)) return `"${text}"`;
  // A raw string may have only so many marks around it. JSON has a # only in its strings, where it can be escaped.
  return `r##"${text.replace(/"##/g, '"\\u0023#')}"##`;
}

/** Text that can stand on one line of a comment. */
export function escapeComment(text: string): string {
  return makePrintable(text.replaceAll("\t", "  ")).trimEnd();
}

/** A doc comment of whole lines, or nothing for no text. `mark` is `//!` for a module's own. */
export function printDocComment(
  text: string | undefined,
  mark = "///",
): string {
  if (!text?.trim()) return "";
  return disarmCode(
    text
      .trim()
      .split(/\r\n?|\n/)
      .map(escapeComment),
  )
    .map((line) => `${`${mark} ${line}`.trimEnd()}\n`)
    .join("");
}

/** rustdoc compiles each block of code as a test. So a fenced block is marked as text, and no other kind is left. */
function disarmCode(lines: string[]): string[] {
  const printed: string[] = [];
  const rest = lines.values();
  for (const line of rest) {
    const [, ticks, tildes] = FENCE.exec(line) ?? [];
    const opening = ticks ?? tildes;
    if (opening === undefined) {
      printed.push(disarmProse(line));
      continue;
    }
    const code: string[] = [];
    for (const inner of rest) {
      if (inner.trim().startsWith(opening)) break;
      code.push(inner);
    }
    const runs = code.join("\n").match(/`+/g) ?? [];
    const fence = "`".repeat(
      runs.reduce((most, run) => Math.max(most, run.length + 1), 3),
    );
    printed.push(`${fence}text`, ...code, fence);
  }
  return printed;
}

/** Four spaces or a fence could start code inside a list or a quotation, and HTML could hide the start of a fence. */
function disarmProse(line: string): string {
  return line
    .replace(/(?<=\S) {2,}/g, " ")
    .replace(/^ {4,}/, "  ")
    .replace(/`{3,}|~{3,}/g, (run) => run.replace(/./g, "\\$&"))
    .replace(/^( *)</, "$1\\<");
}
