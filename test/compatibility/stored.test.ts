import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate, vectors } from "../../generator/index.js";
import { approvalFiles } from "../../kits/skills/approval-files.js";
import { withSkills } from "../../kits/skills/client.js";
import { savedTaskFiles } from "../../kits/tasks/saved-files.js";
import { served } from "../skills/served.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { runCli, bundleProgram } from "../support/processes.js";
import { listJsonCommands, listJsonKeys } from "./offered.js";

// What users stored with commit 2c73027 still opens. The task databases are in test/tasks/format.test.ts.

const fixtures = join(import.meta.dirname, "fixtures");
const fixture = (name) => readFileSync(join(fixtures, name), "utf8");

function copyFixture(name) {
  const folder = scratch();
  cpSync(join(fixtures, name), folder, { recursive: true });
  return folder;
}

function expectReleasedKeys(name, today) {
  const keys = listJsonKeys(today);
  const released = listJsonKeys(JSON.parse(fixture(name)));
  expect(today.version).toBe(1);
  expect(released.filter((key) => !keys.includes(key))).toEqual([]);
}

test.each([
  ["generate", generate],
  ["vectors", vectors],
])(
  "%s replaces and removes the files that its old list names",
  async (name, command) => {
    const list = fixture(`${name}.mcp-extgen-files`);
    const listed = list.trim().split("\n").slice(1);
    const out = scratch({
      ...Object.fromEntries(listed.map((path) => [path, "stale"])),
      ".mcp-extgen-files": list,
      "mine.txt": "mine",
    });
    const inputs = [{ input: "./old", name: "renamed" }];
    await command({ cwd: fixtures, inputs, out, format: false });
    const files = readFiles(out);
    expect(Object.values(files)).not.toContain("stale");
    expect(Object.keys(files).filter((path) => /^old/.test(path))).toEqual([]);
    expect(files["mine.txt"]).toBe("mine");
  },
);

test.each([
  ["generate", vectors],
  ["vectors", generate],
])("the old list of %s keeps the other command out", async (owner, other) => {
  const out = scratch({
    ".mcp-extgen-files": fixture(`${owner}.mcp-extgen-files`),
  });
  await expect(
    other({ cwd: fixtures, inputs: ["./old"], out, format: false }),
  ).rejects.toThrow(`holds the output of ${owner}`);
});

test("a saved task id is found", async () => {
  expect(await savedTaskFiles(copyFixture("saved-tasks")).list()).toEqual([
    {
      taskId: "00000000-0000-4000-8000-000000000001",
      tool: "build",
      key: "nightly",
    },
  ]);
});

test("an approved skill is still approved", async () => {
  const { client } = await served(readFiles(join(fixtures, "skills")));
  const approvals = approvalFiles(copyFixture("approvals"));
  const [skill] = await withSkills(client, {
    server: "docs",
    approvals,
  }).list();
  expect(await skill.approval()).toBe("approved");
  expect((await skill.load()).allowedTools).toEqual(["Read"]);
});

const server = bundleProgram(join(repository, "test/probe/notes-stdio.ts"));

test.each(Object.entries(listJsonCommands(repository, server)))(
  "%s prints JSON with every key of version 1",
  async (name, args) => {
    const { stdout } = await runCli(args, { cwd: fixtures });
    expectReleasedKeys(`${name}.json`, JSON.parse(stdout));
  },
);

test("vectors writes JSON with every key of version 1", async () => {
  const out = scratch();
  await vectors({ cwd: fixtures, inputs: ["./old"], out });
  expectReleasedKeys("vectors.json", JSON.parse(readFiles(out)["old.json"]));
});
