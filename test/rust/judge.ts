import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { printString } from "../../generator/targets/rust/text.js";
import { writeFiles } from "../support/folders.js";
import { findDisagreements } from "../support/other-languages.js";
import { run } from "../support/processes.js";
import { addCrate, buildProgram } from "../support/rust.js";

/**
 * Builds the judge in `cwd`, and gives its path. Each subject has the `key` by which it is asked
 * for, and its module's `folder` under `src/generated`, `definition` and `typeName`.
 */
export function buildJudge(cwd, subjects) {
  const entries = subjects.map(
    ({ key, folder, definition, typeName }) =>
      `(${printString(key)}, ${printString(definition)}, generated::${folder}::validate, round_trip::<generated::${folder}::${typeName}>),\n`,
  );
  writeFiles(cwd, { "src/subjects.rs": `[${entries.join("")}]` });
  cpSync(
    join(import.meta.dirname, "programs/judge.rs"),
    join(cwd, "src/main.rs"),
  );
  return buildProgram(addCrate(cwd));
}

/** The values of each group on which Rust and TypeScript disagree. */
export async function compareWithRust(judge, groups) {
  const input = groups
    .flatMap(({ key, values }) =>
      values.map((value) => `${JSON.stringify({ definition: key, value })}\n`),
    )
    .join("");
  const { stdout, stderr } = await run(judge, [], { input });
  expect(stderr).toBe("");
  const answers = stdout
    .trimEnd()
    .split("\n")
    .map((line) => ({ issues: [], ...JSON.parse(line) }));
  return findDisagreements(
    groups,
    groups.map(({ values }) => answers.splice(0, values.length)),
  );
}
