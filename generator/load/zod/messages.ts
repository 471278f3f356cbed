// What passes between the generator and the process that runs a Zod module.
// Positions hold absolute paths here.
import { writeFileSync } from "node:fs";
import type { Diagnostic } from "../../diagnostics/report.js";
import type { JsonObject } from "../../model/json.js";
import type { Position } from "../../model/position.js";

export type Job = {
  /** A file's URL or a package's module. */
  specifier: string;
  /** The file that names it. */
  from: string;
  /** The names of the core's definitions. */
  core: string[];
};

export type ExportedType = { name: string; at: Position };

export type Message = {
  /** The module's file. */
  entry?: string;
  /** A file that was read or looked for. */
  file?: string;
  /** A file that is not text. */
  unreadable?: string;
  diagnostic?: Diagnostic;
  /** The TypeScript types that the module exports, apart from those inferred from a schema. */
  types?: ExportedType[];
  /** What the module threw. */
  thrown?: { message: string; at?: Position };
  result?: {
    schema: JsonObject;
    /** The places of the schema's parts, by JSON Pointer. */
    places: Record<string, Position>;
    /** The names that a type may have without being lost, because a schema stands for it. */
    described: string[];
  };
};

/** Messages have a pipe of their own, since the module may print. */
export const MESSAGE_PIPE = 3;

/** The global variable by which the author's code reaches the `watcher`. */
export const WATCHER = "__mcpExtgenWatcher";

export function send(message: Message): void {
  writeFileSync(MESSAGE_PIPE, `${JSON.stringify(message)}\n`);
}
