import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import type { Row } from "./row.js";

/** The notes definitions that an application would import, and what they use of the core, as Zod would have them. */
const ZOD_NOTES = `
  const NoteId = z.string().min(1).max(64);
  const Note = z.looseObject({
    id: NoteId,
    text: z.string().max(10000),
    tags: z.array(z.string()).refine((tags) => new Set(tags).size === tags.length).optional(),
  });
  const message = (method, params) => z.looseObject({ method: z.literal(method), params });
  const result = (kind, fields) => z.looseObject({ resultType: z.literal(kind), ...fields });
  export const schemas = [
    z.looseObject({ version: z.int().min(1) }),
    z.looseObject({ noteIds: z.array(NoteId).optional() }),
    message("com.example/notes.get", z.looseObject({ id: NoteId })),
    message("com.example/notes.save", z.strictObject({ note: Note })),
    message("notifications/com.example/notes.changed", z.looseObject({ note: Note })),
    result("complete", { note: Note.nullable(), ttlMs: z.int().min(0), cacheScope: z.enum(["private", "public"]) }),
    result("complete", { created: z.boolean() }),
    result("com.example/notes.pending", { noteId: NoteId }),
  ];`;

const ZOD_GUARD = `
  const Pending = z.looseObject({ resultType: z.literal("com.example/notes.pending") });
  export const isPending = (result) => Pending.safeParse(result).success;`;

const BUNDLES = [
  {
    what: "one guard",
    ours: `export { isPendingNoteResult } from "#generated/notes/guards.js";`,
    zod: ZOD_GUARD,
    limit: 1000,
  },
  {
    what: "the notes validators",
    ours: `export * from "#generated/notes/validators.js";`,
    zod: ZOD_NOTES,
    limit: 5000,
  },
];

/** The size of generated code in a browser bundle, beside the same from Zod. */
export async function benchBundle(): Promise<Row[]> {
  const rows = BUNDLES.map(async ({ what, ours, zod, limit }) => {
    const size = await measureGzipped(ours);
    const peer = await measureGzipped(`import * as z from "zod";${zod}`);
    return {
      work: `A gzipped browser bundle of ${what}, against Zod`,
      ours: `${size} bytes`,
      peer: `${peer} bytes`,
      ratio: size / peer,
      target: `under ${limit} bytes`,
      met: size < limit,
    };
  });
  return Promise.all(rows);
}

async function measureGzipped(contents: string): Promise<number> {
  const { outputFiles } = await build({
    stdin: {
      contents,
      resolveDir: fileURLToPath(new URL(".", import.meta.url)),
    },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  return gzipSync(outputFiles.map(({ text }) => text).join("")).length;
}
