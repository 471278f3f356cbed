import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { once } from "../model/cached.js";
import { replaceFile } from "../replace-file.js";
import { computeSha256 } from "../text/sha256.js";

// Each text is a file in the user's cache folder, named by the hash of all that it depends on.
// Errors are ignored, since a file that cannot be read or written only costs time.

const MAX_FILES = 2000;

/** The heading tells a whole file from a damaged one, and from one of another format. */
const printHeading = (text: string) =>
  `mcp-extgen cache (format 3) ${computeSha256(text)}\n`;

/** Gives the text that is kept for a key, which may be any JSON value. If there is none, it computes and keeps one. */
export type TextCache = (
  key: unknown,
  compute: () => Promise<string>,
) => Promise<string>;

export function openTextCache(): TextCache {
  const folder = findCacheFolder();
  const makeRoom = once(() => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    removeOldest(folder);
  });
  return async (key, compute) => {
    const file = join(folder, `${computeSha256(JSON.stringify(key))}.cache`);
    const kept = readText(file);
    if (kept !== undefined) return kept;
    const text = await compute();
    try {
      makeRoom();
      replaceFile(file, printHeading(text) + text);
    } catch {
      // The next run does the work again.
    }
    return text;
  };
}

function findCacheFolder(): string {
  const { MCP_EXTGEN_CACHE, XDG_CACHE_HOME = "" } = process.env;
  if (MCP_EXTGEN_CACHE) return resolve(MCP_EXTGEN_CACHE);
  const home = isAbsolute(XDG_CACHE_HOME)
    ? XDG_CACHE_HOME
    : join(homedir(), ".cache");
  return join(home, "mcp-extgen");
}

function readText(file: string): string | undefined {
  try {
    const content = readFileSync(file, "utf8");
    const text = content.slice(content.indexOf("\n") + 1);
    return content.startsWith(printHeading(text)) ? text : undefined;
  } catch {
    return undefined;
  }
}

/** The user may have named a folder that holds other files too, so only names of our own form are removed. */
function removeOldest(folder: string): void {
  const names = readdirSync(folder).filter((name) =>
    /^[\da-f]{64}\.cache\b/.test(name),
  );
  if (names.length < MAX_FILES) return;
  const newestFirst = names
    .map((name) => join(folder, name))
    .map((path) => ({ path, time: statSync(path).mtimeMs }))
    .sort((a, b) => b.time - a.time);
  // Half of them go, so that few runs have to look at every file.
  for (const { path } of newestFirst.slice(MAX_FILES / 2)) rmSync(path);
}
