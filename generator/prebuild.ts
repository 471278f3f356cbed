// The last step of the package's build. It fills the cache that ships, so that
// a first run emits and formats only what is the user's own.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "./commands/build.js";
import { PREBUILT, writeEntries } from "./commands/cache-files.js";
import { createCache, type Entries } from "./commands/cache.js";
import { createReport } from "./diagnostics/report.js";
import { builtInNames } from "./load/inputs.js";

// Outside the package, Prettier has its default options.
const cwd = mkdtempSync(join(tmpdir(), "mcp-extgen-"));
const entries: Entries = new Map();
await build(
  { cwd, inputs: builtInNames(), out: "out" },
  { report: createReport(), cache: createCache(entries) },
);
rmSync(cwd, { recursive: true });
// The names hold this machine's paths, and only the keys are looked up.
writeEntries(
  PREBUILT,
  new Map([...entries.values()].map((entry) => [entry.key, entry])),
);
