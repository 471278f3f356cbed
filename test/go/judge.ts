import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { printString } from "../../generator/targets/go/text.js";
import { findDisagreements } from "../support/other-languages.js";
import { writeFiles } from "../support/folders.js";
import { runGo } from "../support/go.js";
import { run } from "../support/processes.js";

/**
 * Builds the judge in the module `cwd`, and gives its path. Each subject has the `key` by which it is
 * asked for, and its package's `folder` under `generated`, `schema` variable, `definition` and `typeName`.
 */
export async function buildJudge(cwd, subjects) {
  const folders = [...new Set(subjects.map(({ folder }) => folder))];
  const entries = subjects.map(
    ({ key, folder, schema, definition, typeName }) => {
      const from = `p${folders.indexOf(folder)}`;
      return `${printString(key)}: {${from}.${schema}.Check(${printString(definition)}).Validate, func() any { return new(${from}.${typeName}) }},`;
    },
  );
  writeFiles(cwd, {
    "judge/subjects.go": `package main
      ${folders.map((folder, index) => `import p${index} "example.com/app/generated/${folder}"`).join("\n")}
      var subjects = map[string]subject{
        ${entries.join("\n")}
      }`,
  });
  cpSync(
    join(import.meta.dirname, "programs/judge.go"),
    join(cwd, "judge/judge.go"),
  );
  // Optimising thousands of small functions would take longer than running them.
  await runGo(
    [
      "build",
      "-gcflags=example.com/app/judge=-N -l",
      "-o",
      "judge/judge",
      "./judge",
    ],
    cwd,
  );
  return join(cwd, "judge/judge");
}

/** Asks the judge about values as JSON text. */
async function askJudge(judge, asked: [key: string, json: string][]) {
  const input = asked
    .map(
      ([key, json]) =>
        `{"definition":${JSON.stringify(key)},"value":${json}}\n`,
    )
    .join("");
  const { stdout, stderr } = await run(judge, [], { input });
  expect(stderr).toBe("");
  return stdout.trimEnd().split("\n");
}

/** The values of each group on which Go and TypeScript disagree. */
export async function compareWithGo(judge, groups) {
  const asked = groups.flatMap(({ key, values }) =>
    values.map((value) => [key, JSON.stringify(value)]),
  );
  const answers = (await askJudge(judge, asked)).map((line) => ({
    issues: [],
    ...JSON.parse(line),
  }));
  return findDisagreements(
    groups,
    groups.map(({ values }) => answers.splice(0, values.length)),
  );
}
