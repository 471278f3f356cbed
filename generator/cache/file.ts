import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { replaceFile } from "../replace-file.js";
import { computeSha256 } from "../text/sha256.js";

// A cache file is a heading, which holds the hash of the rest, and a JSON value.
// Errors are ignored, since a file that cannot be read or written only costs time.

const MAX_FILES = 32;

const printHeading = (body: string | Uint8Array) =>
  `mcp-extgen cache (format 2) ${computeSha256(body)}`;

/** Gives the file in the user's cache folder for a key, which may be any JSON value. */
export function findCacheFile(key: unknown): string {
  return join(findCacheFolder(), `${computeSha256(JSON.stringify(key))}.cache`);
}

function findCacheFolder(): string {
  const { MCP_EXTGEN_CACHE, XDG_CACHE_HOME = "" } = process.env;
  if (MCP_EXTGEN_CACHE) return resolve(MCP_EXTGEN_CACHE);
  const home = isAbsolute(XDG_CACHE_HOME)
    ? XDG_CACHE_HOME
    : join(homedir(), ".cache");
  return join(home, "mcp-extgen");
}

/** Returns undefined if the file is missing, damaged or of another format. */
export function readCacheFile(file: string): unknown {
  try {
    const bytes = readFileSync(file);
    const end = bytes.indexOf("\n");
    const body = bytes.subarray(end + 1);
    const isWhole = bytes.toString("utf8", 0, end) === printHeading(body);
    return isWhole ? JSON.parse(body.toString()) : undefined;
  } catch {
    return undefined;
  }
}

export function writeCacheFile(file: string, value: unknown): void {
  try {
    const body = JSON.stringify(value);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    replaceFile(file, `${printHeading(body)}\n${body}`);
    removeOldest(dirname(file));
  } catch {
    // The next run does the work again.
  }
}

/** The user may have named a folder that holds other files too, so only names of our own form are removed. */
function removeOldest(folder: string): void {
  const files = readdirSync(folder)
    .filter((name) => /^[\da-f]{64}\.cache\b/.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, time: statSync(path).mtimeMs }))
    .sort((a, b) => b.time - a.time);
  for (const { path } of files.slice(MAX_FILES)) rmSync(path);
}
