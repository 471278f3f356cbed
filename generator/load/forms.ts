import { basename } from "node:path";
import type { Position } from "../model/position.js";
import type { Reader } from "./reader.js";

/** The forms that a schema can be written in, each with the usual name of its file. */
export const SCHEMA_FILES = {
  typescript: "schema.ts",
  zod: "schema.ts",
  json: "schema.json",
  yaml: "schema.yaml",
};

export type SourceForm = keyof typeof SCHEMA_FILES;

export function isTypeScript(path: string): boolean {
  return /\.[cm]?ts$/i.test(path);
}

/** Whether a file is code that could be run, which a declaration file is not. */
export function isModule(path: string): boolean {
  return /\.[cm]?js$|(?<!\.d)\.[cm]?ts$/i.test(path);
}

/** Whether a file is the saved copy of a download, as `findPinnedPath` names it. */
export function isDownload(path: string): boolean {
  return /^pinned-[0-9a-f]{12}\./i.test(basename(path));
}

/** Says that a Zod module was not read, since the user has not allowed running it or the manifest does not name it as one. */
export function refuseToRun(
  { report, zod }: Reader,
  at: Position,
  file: string,
): void {
  report.error(
    at,
    `${file} is a Zod module, which can be read only by running it.`,
    zod
      ? 'Name it in the manifest as "schema": { "zod": PATH }.'
      : 'If you trust it, pass --zod, or set "zod": true in the config file. A manifest names it as "schema": { "zod": PATH }.',
  );
}

/**
 * Whether a schema with these definitions is a revision of the core. An extension may copy from
 * the core, but does not copy its list of requests.
 */
export function isCore(names: { has(name: string): boolean }): boolean {
  return ["ClientRequest", "ServerCapabilities"].every((name) =>
    names.has(name),
  );
}
