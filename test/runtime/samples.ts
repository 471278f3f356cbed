import { join } from "node:path";
import { inject } from "vitest";

/** The folder that generate-samples.ts wrote. */
export const samples = inject("samples");

export const load = (file: string) => import(join(samples, `${file}.ts`));

export const ARCHIVE = "com.example/archive";
export const READER = { formats: ["text"] };
export const QUEUED = {
  resultType: "com.example/archive.queued",
  ticket: "t1",
};

export const archiveHandlers = {
  list: () => ({ names: [] }),
  find: () => ({ count: 0 }),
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
