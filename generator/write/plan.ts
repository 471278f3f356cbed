import { lstatSync, readFileSync, statSync, type BigIntStats } from "node:fs";
import { join } from "node:path";
import { createReport, refuse } from "../diagnostics/report.js";
import type { Change, OutputFile } from "../output-file.js";
import { attempt } from "./failure.js";
import {
  FILE_LIST,
  isOutputPath,
  parseFileList,
  printFileList,
  type FileList,
} from "./file-list.js";

/** The files that a command wants a folder to hold. */
export type OutputFolder = {
  folder: string;
  /** The folder as the user would type it. */
  label: string;
  /** The command's name. */
  owner: string;
  files: OutputFile[];
};

/** What it takes to bring a folder up to date. Paths are relative to the folder. */
export type Plan = OutputFolder & {
  oldList: FileList;
  newList: FileList;
  changes: Change[];
};

/** Compares files with a folder, and refuses if one that is not ours is in the way. Writes nothing. */
export function planFolder(output: OutputFolder): Plan {
  const { folder, label, owner, files } = output;
  checkPaths(files, label);
  return attempt(`use ${label} as the output folder`, () => {
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
      throw refuse(`The output folder ${label} is a file.`);
    }
    const oldList = readFileList(output);
    if (oldList.owner !== owner && oldList.paths.length > 0) {
      throw refuse(
        `The folder ${label} holds the output of ${oldList.owner}, so ${owner} cannot write to it.`,
        "Give each command an output folder of its own.",
      );
    }
    const newList = {
      owner,
      crlf: files.some(({ text }) => text.includes("\r\n")),
      paths: files.map(({ path }) => path),
    };
    return { ...output, oldList, newList, changes: compare(output, oldList) };
  });
}

export function isUpToDate({ changes, oldList, newList }: Plan): boolean {
  return (
    changes.length === 0 && printFileList(oldList) === printFileList(newList)
  );
}

function checkPaths(files: OutputFile[], label: string): void {
  const report = createReport();
  // Some file systems ignore case, and the output must work on all of them.
  const taken = new Set<string>();
  for (const { path } of files) {
    if (!isOutputPath(path)) {
      report.error(undefined, `"${path}" is not a path inside ${label}.`);
    } else if (taken.has(path.toLowerCase())) {
      report.error(
        undefined,
        `Two files would be written to ${join(label, path)}.`,
      );
    }
    taken.add(path.toLowerCase());
  }
  for (const folder of files.flatMap(({ path }) => listFoldersAbove(path))) {
    if (!taken.has(folder.toLowerCase())) continue;
    report.error(
      undefined,
      `${join(label, folder)} would be both a file and a folder.`,
    );
  }
  report.stopOnErrors();
}

function readFileList({ folder, label, owner }: OutputFolder): FileList {
  const entry = findEntry(folder, FILE_LIST);
  if (!entry) return { owner, crlf: false, paths: [] };
  const isFile = entry.stats.isFile();
  const text = isFile ? readFileSync(join(folder, FILE_LIST), "utf8") : "";
  return parseFileList(text, join(label, FILE_LIST));
}

function compare(
  { folder, label, files }: OutputFolder,
  list: FileList,
): Change[] {
  const report = createReport();
  const changes: Change[] = [];
  const wanted = new Set(files.map(({ path }) => path));
  const ours = new Set(list.paths);

  // Where the file system ignores case, a new `Notes/types.ts` would find the
  // left-over `notes/types.ts` in its way. So left-overs are recognised by their inodes.
  const leaving = new Set<bigint>();
  for (const path of ours) {
    const entry = wanted.has(path) ? undefined : findEntry(folder, path);
    if (entry?.path !== path || !entry.stats.isFile()) continue;
    changes.push({ path, state: "left-over" });
    if (entry.stats.nlink === 1n) leaving.add(entry.stats.ino);
  }

  for (const { path, text } of files) {
    const entry = findEntry(folder, path);
    const isFile = entry?.path === path && entry.stats.isFile();
    if (!entry || leaving.has(entry.stats.ino)) {
      changes.push({ path, state: "missing" });
    } else if (isFile && holdsText(join(folder, path), text, list)) {
      continue;
    } else if (isFile && ours.has(path)) {
      changes.push({ path, state: "changed" });
    } else {
      const cause = entry.stats.isSymbolicLink()
        ? "it is a link"
        : "mcp-extgen did not write it";
      report.error(
        undefined,
        `${join(label, entry.path)} is in the way, and ${cause}.`,
        "Move it, or choose another output folder.",
      );
    }
  }
  report.stopOnErrors();
  return changes;
}

/** A git checkout may have turned line ends into CRLF, which does not count as a change. If we wrote CRLF ourselves, the text must match exactly. */
function holdsText(file: string, text: string, { crlf }: FileList): boolean {
  const present = readFileSync(file, "utf8");
  return (
    present === text || (!crlf && present.replaceAll("\r\n", "\n") === text)
  );
}

/** What is at a path, or else the file or link that stands where one of its folders should be. */
type Entry = { path: string; stats: BigIntStats };

/** Finds what is at a path. It follows no link, since one could lead out of the folder. */
export function findEntry(folder: string, path: string): Entry | undefined {
  for (const step of [...listFoldersAbove(path), path]) {
    const stats = lstatSync(join(folder, step), {
      bigint: true,
      throwIfNoEntry: false,
    });
    if (!stats) break;
    if (step === path || !stats.isDirectory()) return { path: step, stats };
  }
  return undefined;
}

/** Lists `a` and `a/b` for the path `a/b/c`. */
export function listFoldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
