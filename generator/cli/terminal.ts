import { isAbsolute } from "node:path";
import picocolors from "picocolors";
import {
  describePosition,
  InputError,
  type Diagnostic,
} from "../diagnostics/report.js";
import { makePrintable } from "../text/display.js";

// Text from a schema or a server reaches the terminal through these functions and no other way.

type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** A piece of a line, plain or styled. */
export type Part = string | [Style, string];

const ERASE_LINE = "\r\x1b[K";

let isShowingProgress = false;

/** Shows the step that is under way, on a terminal only, until the next line is printed. */
export function showProgress(step: string): void {
  const { isTTY, columns } = process.stderr;
  if (!isTTY || process.env["TERM"] === "dumb") return;
  process.stderr.write(
    ERASE_LINE + makePrintable(step).slice(0, (columns || 80) - 1),
  );
  isShowingProgress = true;
}

function eraseProgress(): void {
  if (isShowingProgress) process.stderr.write(ERASE_LINE);
  isShowingProgress = false;
}

function writeLine(stream: NodeJS.WriteStream, parts: Part[]): void {
  eraseProgress();
  const { NO_COLOR, TERM } = process.env;
  const isPlain = !stream.isTTY || Boolean(NO_COLOR) || TERM === "dumb";
  const styles = picocolors.createColors(!isPlain);
  const texts = parts.map((part) =>
    typeof part === "string"
      ? makePrintable(part)
      : styles[part[0]](makePrintable(part[1])),
  );
  stream.write(`${texts.join("")}\n`);
}

/** Prints one line of results. */
export function print(...parts: Part[]): void {
  writeLine(process.stdout, parts);
}

/** Prints one line about the work itself, to stderr. */
export function log(...parts: Part[]): void {
  writeLine(process.stderr, parts);
}

/** Prints a result of many lines, such as Markdown or JSON. JSON keeps its value. */
export function printText(text: string): void {
  eraseProgress();
  const lines = text.trimEnd().split("\n");
  process.stdout.write(`${lines.map(makePrintable).join("\n")}\n`);
}

/** Prints errors and warnings to stderr, each with its fix on the next line. */
export function printDiagnostics(diagnostics: Diagnostic[]): void {
  for (const { severity, at, message, fix } of diagnostics) {
    writeLine(process.stderr, [
      ["bold", at ? `${describePosition(at)}: ` : ""],
      [severity === "error" ? "red" : "yellow", `${severity}:`],
      ` ${message}`,
    ]);
    if (fix) writeLine(process.stderr, [`  ${fix}`]);
  }
}

/** Prints why a command stopped. Anything but an `InputError` is a bug in mcp-extgen. */
export function printFailure(error: unknown): void {
  if (error instanceof InputError) {
    printDiagnostics(error.diagnostics);
    return;
  }
  printDiagnostics([
    {
      severity: "error",
      message: `mcp-extgen failed unexpectedly. ${String(error)}`,
      fix: "This is a bug. Set MCP_EXTGEN_DEBUG=1 to see where it happened.",
    },
  ]);
  if (process.env["MCP_EXTGEN_DEBUG"]) console.error(error);
}

/** Puts a number before a noun, as in `1 file` and `2 files`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Names a folder in a sentence, where "." would be hard to read. */
export function describeFolder(path: string): string {
  return path === "." ? "this folder" : path;
}

/** Writes a path for a command that the user may paste. It starts with `./`, so that it is never taken for a built-in's name or a flag. */
export function quotePath(path: string): string {
  const explicit =
    isAbsolute(path) || /^\.\.?($|[\\/])/.test(path) ? path : `./${path}`;
  if (/^[\w./-]+$/.test(explicit)) return explicit;
  // cmd.exe knows only double quotes, in which sh would still expand `$`.
  return process.platform === "win32"
    ? `"${explicit}"`
    : `'${explicit.replaceAll("'", `'\\''`)}'`;
}
