import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { compile } from "../support/compile.js";
import { extractFiles, readDoc } from "../support/docs.js";
import { scratch, writeFiles } from "../support/folders.js";
import { findFreePort } from "../support/postgres.js";
import { bundleProgram, run } from "../support/processes.js";
import { wire } from "./server.js";

/** Compiles the files of a page, and starts its server. */
async function startExample(page, input, files = {}) {
  const port = String(await findFreePort());
  const cwd = scratch(extractFiles(readDoc(page).replace(/\b3000\b/g, port)));
  writeFiles(cwd, files);
  await generate({ cwd, inputs: [input], out: "generated", format: false });
  expect(await compile(cwd)).toBe("");
  const server = spawn(
    process.execPath,
    bundleProgram(join(cwd, "server.ts")),
    {
      cwd,
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  onTestFinished(() => void server.kill("SIGKILL"));
  const [url] = await once(server.stdout, "data");
  return { cwd, url: String(url).trim() };
}

test("the example of tasks.md brews tea", async () => {
  const { cwd } = await startExample("tasks.md", "tasks");
  expect(
    await run(process.execPath, bundleProgram(join(cwd, "client.ts"))),
  ).toEqual({ status: 0, stdout: "White tea\n", stderr: "" });
});

test("the example of hosts.md serves its plugin", async () => {
  const { url } = await startExample("hosts.md", "skills", {
    "skills/tea/SKILL.md": "---\nname: tea\ndescription: Brews.\n---\nBoil.\n",
  });
  const { resources } = await wire(url).rpc("resources/list", {});
  expect(resources).toMatchObject([{ name: "tea" }]);
});
