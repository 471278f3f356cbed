// The process that runs a Zod module. Whatever the module prints, starts or
// caches ends with it, so each run of a watcher sees the files as they are.
import { register } from "node:module";
import { fileURLToPath } from "node:url";
import type { Position } from "../../model/position.js";
import { watcher } from "./calls.js";
import { exportSchemas } from "./export.js";
import { send, WATCHER, type Job } from "./messages.js";

const job = JSON.parse(process.argv[2] ?? "") as Job;
Object.assign(globalThis, { [WATCHER]: watcher });
register(new URL("hooks.js", import.meta.url), {
  data: { ...job, runner: import.meta.url },
});
process.setSourceMapsEnabled(true);

try {
  const importAsAuthor = (specifier: string) => import(specifier);
  await exportSchemas(job, importAsAuthor);
} catch (error) {
  const { message = String(error), stack = "" } = Object(
    error,
  ) as Partial<Error>;
  const at = findPlace(stack);
  send({ thrown: { message, ...(at && { at }) } });
}
process.exit();

/** The innermost place of a stack trace that is in the author's own files. */
function findPlace(stack: string): Position | undefined {
  const ours = fileURLToPath(new URL(".", import.meta.url));
  const frames = stack.matchAll(
    /^\s+at (?:.*? \(|async )?(.+):(\d+):(\d+)\)?$/gm,
  );
  for (const [, where = "", line, column] of frames) {
    const file = where.startsWith("file:") ? fileURLToPath(where) : where;
    if (file.startsWith(ours) || /^node:|node_modules/.test(file)) continue;
    return { file, line: Number(line), column: Number(column) };
  }
  return undefined;
}
