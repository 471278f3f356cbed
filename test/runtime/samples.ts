import { join } from "node:path";
import { generate } from "../../generator/commands/generate.js";
import { repository, scratch } from "../support/folders.js";

/** Generates an extension that uses every key of the manifest, and one with no methods, with a runtime of their own. */
export async function generateSamples(options = {}, files = {}) {
  const folder = scratch(files);
  const inputs = ["test/runtime/fixtures/archive", "examples/locale"].map(
    (path) => join(repository, path),
  );
  const run = await generate({
    cwd: folder,
    out: "out",
    inputs,
    format: false,
    ...options,
  });
  const load = (file: string) => import(join(folder, "out", `${file}.ts`));
  return { folder, run, load };
}

export const ARCHIVE = "com.example/archive";
export const READER = { formats: ["text"] };
export const QUEUED = {
  resultType: "com.example/archive.queued",
  ticket: "t1",
};

export const archiveHandlers = {
  list: () => ({ names: [] }),
  stats: () => ({ count: 2 }),
  open: () => ({ ttlMs: 5 }),
  label: () => {},
  constructor: () => {},
  export: () => ({ count: 0 }),
};

export const notesOptions = {
  settings: { version: 1 },
  handlers: { get: () => ({ note: null }), save: () => ({ created: true }) },
};
