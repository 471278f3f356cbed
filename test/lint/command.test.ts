import { expect, test } from "vitest";
import { lint } from "../../generator/commands/lint.js";
import { builtInNames } from "../../generator/load/inputs.js";
import { describeShared, shared } from "../support/availability.js";
import { repository, scratch } from "../support/folders.js";
import { runCli } from "../support/processes.js";

const FILES = {
  "extension.json": {
    id: "sample",
    schema: "s.json",
    settings: { server: "Settings" },
  },
  "s.json": { $defs: { Settings: { type: "object" }, Spare: {} } },
};

async function errorsOf(inputs, core?) {
  const { findings } = await lint({ cwd: repository, inputs, core });
  return findings.filter(({ level }) => level === "error");
}

test("the built-ins have no error, even together", async () => {
  expect(await errorsOf(builtInNames())).toEqual([]);
});

test("the notes example has no finding at all", async () => {
  expect(await lint({ cwd: repository, inputs: ["schemas/notes"] })).toEqual({
    findings: [],
    warnings: [],
  });
});

test("the published Apps schema has no error", async () => {
  const input = "@modelcontextprotocol/ext-apps/schema.json";
  expect(await errorsOf([{ input, id: "io.modelcontextprotocol/ui" }])).toEqual(
    [],
  );
});

describeShared("the published Tasks schema", () => {
  const bare = {
    input: shared("published/tasks/current/schema.json"),
    id: "io.modelcontextprotocol/tasks",
  };
  const core = shared("published/core/2026-07-28/schema.json");

  test.each([
    ["with a manifest", shared("examples/published-tasks"), undefined],
    ["on the published core", shared("examples/published-tasks"), core],
    ["bare", bare, undefined],
  ])("has no error %s", async (_, input, core) => {
    expect(await errorsOf([input], core)).toEqual([]);
  });
});

test("with no input, the config file's are checked once each", async () => {
  const cwd = scratch({
    ...FILES,
    "mcp-extgen.config.json": {
      inputs: ["."],
      outputs: [{ out: "a" }, { out: "b" }],
    },
  });
  const { findings } = await lint({ cwd });
  expect(findings.map(({ rule }) => rule)).toEqual([
    "identifier-grammar",
    "unused-definition",
  ]);
});

test("a mistyped rule gets a suggestion", async () => {
  await expect(lint({ ignore: ["unused-definitions"] })).rejects.toThrow(
    'Did you mean "unused-definition"?',
  );
});

test("an error exits 1, with its position, rule and fix", async () => {
  const { status, stdout } = await runCli(["lint", "."], {
    cwd: scratch(FILES),
  });
  expect(status).toBe(1);
  expect(stdout.split("\n")).toEqual([
    'extension.json:2:3: error: "sample" is not an extension identifier: it has no prefix. [identifier-grammar]',
    expect.stringMatching(/^ {2}Write a reversed domain/),
    's.json:6:5: warning: Nothing in the extension uses "Spare". [unused-definition]',
    expect.stringMatching(/^ {2}Refer to it/),
    "1 error, 1 warning.",
    "",
  ]);
});

test("warnings alone exit 0, and --json prints them as data", async () => {
  const args = ["lint", "--ignore", "identifier-grammar", ".", "--json"];
  const { status, stdout } = await runCli(args, { cwd: scratch(FILES) });
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    version: 1,
    findings: [
      {
        rule: "unused-definition",
        level: "warning",
        at: { file: "s.json", line: 6, column: 5 },
      },
    ],
  });
});
