import { join } from "node:path";
import { expect } from "vitest";
import { findDisagreements } from "../support/other-languages.js";
import { writeFiles } from "../support/folders.js";
import { runPython } from "../support/python.js";

export type Group = {
  /** The folder under `bindings`. */
  folder: string;
  definition: string;
  typeName: string;
  values: unknown[];
  /** The TypeScript validator of the same definition. */
  validator;
  label?: string;
};

/**
 * The values for which Python's issues are not TypeScript's, or which are valid
 * and come back changed from their type. `cwd` holds the package `bindings`.
 */
export async function disagreements(cwd: string, groups: Group[]) {
  writeFiles(cwd, {
    "groups.json": JSON.stringify(
      groups.map(({ folder, definition, typeName, values }) => [
        folder,
        definition,
        typeName,
        values,
      ]),
    ),
  });
  const program = join(import.meta.dirname, "programs/judge.py");
  const { stdout, stderr } = await runPython([program, "groups.json"], { cwd });
  expect(stderr).toBe("");
  return findDisagreements(groups, JSON.parse(stdout));
}
