import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../support/compile.js";
import { listCodeBlocks, extractFiles } from "../support/docs.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { run, runCli, typescriptArgs } from "../support/processes.js";

const readme = readFileSync(join(repository, "README.md"), "utf8");
const [table] = /<table>.*<\/table>/s.exec(readme);
const args = /^npx mcp-extgen (.*)/m.exec(readme)[1].split(" ");

async function generate(...flags: string[]) {
  const cwd = scratch({
    ...extractFiles(readme),
    "go.mod": "module example.com/hello\n",
  });
  const { status, stderr } = await runCli([...args, ...flags], { cwd });
  expect(status, stderr).toBe(0);
  return cwd;
}

test.each([
  ["typescript", "ts"],
  ["python", "python"],
  ["go", "go"],
  ["rust", "rust"],
])("the README shows real output in %s", async (language, fence) => {
  const cwd = await generate("--language", language);
  const output = Object.values(readFiles(join(cwd, "generated/hello"))).join();
  // A comment with an ellipsis stands for the lines that are left out.
  const [shown] = listCodeBlocks(table, fence)[0].split(/^\s*\/\/ …$/m);
  expect(shown).toMatch(/GreetParams.*\n.*name/);
  expect(output).toContain(shown);
});

test("the README's program compiles and runs", async () => {
  const cwd = await generate();
  expect(await compile(cwd)).toBe("");
  expect(
    await run(process.execPath, typescriptArgs("main.ts"), { cwd }),
  ).toMatchObject({ status: 0, stdout: "Hello, world!\n" });
});
