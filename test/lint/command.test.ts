import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lint } from "../../generator/commands/lint.js";
import { newExtension } from "../../generator/commands/new.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { describeShared, shared } from "../support/availability.js";
import { extractFiles } from "../support/docs.js";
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

async function listErrors(inputs, core?) {
  const { findings } = await lint({ cwd: repository, inputs, core });
  return findings.filter(({ level }) => level === "error");
}

test("the built-ins have no error, even together", async () => {
  expect(await listErrors(listBuiltIns())).toEqual([]);
});

test("the notes example has no finding at all", async () => {
  expect(await lint({ cwd: repository, inputs: ["schemas/notes"] })).toEqual({
    findings: [],
    warnings: [],
  });
});

test("the published Apps schema has no error", async () => {
  const input = "@modelcontextprotocol/ext-apps/schema.json";
  expect(
    await listErrors([{ input, id: "io.modelcontextprotocol/ui" }]),
  ).toEqual([]);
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
    expect(await listErrors([input], core)).toEqual([]);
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

test("the config file's ignore holds for its output, beside the flag's", async () => {
  const rules = async (config, ignore?) => {
    const cwd = scratch({
      ...FILES,
      "mcp-extgen.config.json": { inputs: ["."], ...config },
    });
    return (await lint({ cwd, ignore })).findings.map(({ rule }) => rule);
  };
  const config = { out: "a", ignore: ["unused-definition"] };
  expect(await rules(config)).toEqual(["identifier-grammar"]);
  expect(await rules(config, ["identifier-grammar"])).toEqual([]);
  expect(await rules({ outputs: [{ out: "b" }, config] })).toHaveLength(2);
  await expect(
    rules({ out: "a", ignore: ["unused-definitions"] }),
  ).rejects.toThrow(/config.json:7:5: .* Did you mean "unused-definition"/);
});

test("the README's example has no finding", async () => {
  const readme = readFileSync(join(repository, "README.md"), "utf8");
  const cwd = scratch(extractFiles(readme));
  const inputs = [{ input: "schema.ts", id: "com.example/hello" }];
  expect(await lint({ cwd, inputs })).toEqual({ findings: [], warnings: [] });
});

test("new refuses an identifier that lint would, and writes nothing", async () => {
  const cwd = scratch({});
  await expect(newExtension({ cwd, id: "dev.mcp/a" })).rejects.toThrow(
    "reserved for MCP",
  );
  expect(readdirSync(cwd)).toEqual([]);
  await newExtension({ cwd, id: "io.modelcontextprotocol/a" });
  expect(readdirSync(cwd)).toEqual(["a"]);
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
