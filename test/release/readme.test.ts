import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../support/compile.js";
import { listCodeBlocks, extractFiles } from "../support/docs.js";
import { repository, scratch } from "../support/folders.js";
import { run, runCli, typescriptArgs } from "../support/processes.js";

const read = (path: string) => readFileSync(join(repository, path), "utf8");

test("the README's schema and commands give the code that it shows, which runs", async () => {
  const readme = read("README.md");
  const [, types] = listCodeBlocks(readme, "ts");
  const cwd = scratch(extractFiles(readme));
  for (const command of listCodeBlocks(readme, "sh")[0].trim().split("\n")) {
    const { status, stderr } = await runCli(command.split(" ").slice(2), {
      cwd,
    });
    expect(status, stderr).toBe(0);
  }
  for (const block of [types, listCodeBlocks(readme, "python")[0]]) {
    const [, path, excerpt] = / From (\S+)\n(.*)/s.exec(block);
    expect(readFileSync(join(cwd, path), "utf8")).toContain(excerpt);
  }
  expect(await compile(cwd)).toBe("");
  expect(
    await run(process.execPath, typescriptArgs("main.ts"), { cwd }),
  ).toMatchObject({ status: 0, stdout: "Hello, world!\n" });
});
