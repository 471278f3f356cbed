import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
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
  const outcomes = JSON.parse(stdout);
  const counts = { valid: 0, invalid: 0 };
  const found = groups.flatMap(
    ({ values, validator, definition, label }, group) =>
      JSON.parse(JSON.stringify(values)).flatMap((value, index) => {
        const { issues = [] } = validator["~standard"].validate(value);
        counts[issues.length > 0 ? "invalid" : "valid"]++;
        const python = outcomes[group][index];
        const listPaths = (list) =>
          list.map(({ path }) => JSON.stringify(path)).sort();
        // With several mistakes, the languages may list different ones.
        const hasSameIssues =
          issues.length > 1
            ? python.issues.length > 0
            : isDeepStrictEqual(listPaths(python.issues), listPaths(issues));
        const agrees =
          hasSameIssues &&
          (issues.length > 0 ||
            [python.value, python.dumped ?? value].every((each) =>
              isDeepStrictEqual(each, value),
            ));
        return agrees
          ? []
          : JSON.stringify({ value, issues, python, in: label ?? definition });
      }),
  );
  return { found: found.slice(0, 5), ...counts };
}
