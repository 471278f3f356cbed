import { randomUUID } from "node:crypto";
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { createCache, type Cache, type Entries } from "./cache.js";
import { sha256Of } from "../load/sha256.js";

// A cache file is a heading, which holds the hash of the rest, and the entries
// as JSON. One that cannot be read or written only costs time.

/** The built-ins' finished output, which the package's build makes. */
export const PREBUILT = fileURLToPath(
  new URL("../prebuilt.cache", import.meta.url),
);

const MOST_FILES = 32;

const headingFor = (body: string | Uint8Array) =>
  `mcp-extgen cache (format 1) ${sha256Of(body)}`;

/** The user's cache for one command, which `identity` tells from others, over the prebuilt one. */
export function openCache(identity: unknown): {
  cache: Cache;
  save: () => void;
} {
  const file = join(
    cacheFolder(),
    `${sha256Of(JSON.stringify(identity))}.cache`,
  );
  const entries = readEntries(file);
  const saved = new Map(entries);
  let prebuilt: Map<string, unknown> | undefined;
  return {
    cache: createCache(entries, (key) => {
      prebuilt ??= new Map(
        [...readEntries(PREBUILT).values()].map((entry) => [
          entry.key,
          entry.value,
        ]),
      );
      return prebuilt.get(key);
    }),
    save() {
      if ([...entries].every(([name, entry]) => saved.get(name) === entry))
        return;
      try {
        writeEntries(file, entries);
        removeOldest(dirname(file));
      } catch {
        // The next run does the work again.
      }
    },
  };
}

function cacheFolder(): string {
  const { XDG_CACHE_HOME = "" } = process.env;
  const home = isAbsolute(XDG_CACHE_HOME)
    ? XDG_CACHE_HOME
    : join(homedir(), ".cache");
  return join(home, "mcp-extgen");
}

function readEntries(file: string): Entries {
  try {
    const bytes = readFileSync(file);
    const end = bytes.indexOf("\n");
    const body = bytes.subarray(end + 1);
    if (bytes.toString("utf8", 0, end) !== headingFor(body)) return new Map();
    return new Map(JSON.parse(body.toString()) as Entries);
  } catch {
    return new Map();
  }
}

export function writeEntries(file: string, entries: Entries): void {
  const body = JSON.stringify([...entries]);
  const partial = `${file}.${randomUUID()}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(partial, `${headingFor(body)}\n${body}`);
  renameSync(partial, file);
}

function removeOldest(folder: string): void {
  const files = readdirSync(folder)
    .map((name) => join(folder, name))
    .map((path) => ({ path, time: statSync(path).mtimeMs }))
    .sort((a, b) => b.time - a.time);
  for (const { path } of files.slice(MOST_FILES)) rmSync(path);
}
