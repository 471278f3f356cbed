import { refuse } from "../diagnostics/report.js";

// Each output folder has a list of the files that we wrote in it: the only ones
// that a later run may replace or delete. It has one path a line, so that
// version control merges it.

export const FILE_LIST = ".mcp-extgen-files";

/** The prefix of a staging folder's name. A run writes each file there in full, and then moves it into place. */
export const STAGING = ".mcp-extgen-staging";

export type FileList = {
  /** The command that wrote the files. No other command may write to the folder. */
  owner: string;
  /** Whether we wrote CRLF line ends ourselves. If we did not, any CRLF on disk was made by a git checkout. */
  crlf: boolean;
  paths: string[];
};

const VERSION = 1;
const HEADING =
  /^# Files written by mcp-extgen \(format (\d+)\)(?: for its (\w+) command)?(, with CRLF)?/;

export function printFileList({ owner, crlf, paths }: FileList): string {
  const lineEnds = crlf ? ", with CRLF line ends" : "";
  const heading = `# Files written by mcp-extgen (format ${VERSION}) for its ${owner} command${lineEnds}. Keep this list with them.`;
  return [heading, ...[...new Set(paths)].sort(), ""].join("\n");
}

export function parseFileList(text: string, file: string): FileList {
  const [heading = "", ...lines] = text.trim().split(/\r?\n/);
  const at = (line: number) => ({ file, line, column: 1 });
  const restore = "Restore the list, or delete it with the generated files.";
  const [, version, owner, crlf] = HEADING.exec(heading) ?? [];
  if (version === undefined) {
    throw refuse("This is not a list of generated files.", restore, at(1));
  }
  if (Number(version) > VERSION) {
    throw refuse(
      `A newer mcp-extgen wrote this folder (format ${version}).`,
      "Upgrade mcp-extgen.",
      at(1),
    );
  }
  lines.forEach((path, index) => {
    if (path === "" || isOutputPath(path)) return;
    const message = `"${path}" is not a path inside the output folder.`;
    throw refuse(message, restore, at(index + 2));
  });
  const paths = lines.filter(Boolean);
  if (owner) return { owner, crlf: crlf !== undefined, paths };

  // The heading of version 0.1.0 names neither the owner nor the line ends, so both are inferred.
  // Only `vectors` writes nothing but JSON files. A checkout that converts line ends converts the list's too.
  const isVectors = paths.every((path) => /^[^/]+\.json$/.test(path));
  return {
    owner: isVectors ? "vectors" : "generate",
    crlf: !text.includes("\r\n"),
    paths,
  };
}

/** Whether a path stays inside the output folder on every system, and clear of our own records. */
export function isOutputPath(path: string): boolean {
  const reserved = ["", ".", "..", FILE_LIST];
  return (
    !/[\\:\p{Cc}]/u.test(path) &&
    !path.startsWith(STAGING) &&
    path.split("/").every((segment) => !reserved.includes(segment))
  );
}
