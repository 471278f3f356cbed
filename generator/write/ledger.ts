import { refusal } from "../diagnostics/refusal.js";

// The ledger lists the files that we wrote in a folder: the only ones that a
// later run may replace or delete. One path a line, so that version control merges it.

export const LEDGER = ".mcp-extgen-files";

/** Where files are written in full before they take their place. */
export const STAGING = ".mcp-extgen-staging";

const VERSION = 1;
const HEADING = /^# Files written by mcp-extgen \(format (\d+)\)/;

export function printLedger(paths: Iterable<string>): string {
  const heading = `# Files written by mcp-extgen (format ${VERSION}). Keep this list with them.`;
  return [heading, ...[...new Set(paths)].sort(), ""].join("\n");
}

export function parseLedger(text: string, file: string): string[] {
  const [heading = "", ...lines] = text.trim().split(/\r?\n/);
  const at = (line: number) => ({ file, line, column: 1 });
  const restore = "Restore the list, or delete it with the generated files.";
  const version = HEADING.exec(heading)?.[1];
  if (version === undefined) {
    throw refusal("This is not a list of generated files.", restore, at(1));
  }
  if (Number(version) > VERSION) {
    throw refusal(
      `A newer mcp-extgen wrote this folder (format ${version}).`,
      "Upgrade mcp-extgen.",
      at(1),
    );
  }
  lines.forEach((path, index) => {
    if (path === "" || isOutputPath(path)) return;
    const message = `"${path}" is not a path inside the output folder.`;
    throw refusal(message, restore, at(index + 2));
  });
  return lines.filter(Boolean);
}

/** Whether a path stays inside the output folder on every system, and clear of our own records. */
export function isOutputPath(path: string): boolean {
  const reserved = ["", ".", "..", LEDGER, STAGING];
  return (
    !/[\\:\p{Cc}]/u.test(path) &&
    path.split("/").every((segment) => !reserved.includes(segment))
  );
}
