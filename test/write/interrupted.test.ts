import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { applyPlan } from "../../generator/write/apply.js";
import { planFolder } from "../../generator/write/plan.js";
import { readFiles, scratch } from "../support/folders.js";
import { run } from "../support/processes.js";

const edition = (text, ...paths) => paths.map((path) => ({ path, text }));
const first = edition("first", "kept/a", "first/a");
const second = edition("second".repeat(2000), "kept/a", "second/a", "second/b");
const third = edition("third", "kept/a", "second/b");

const writer = join(scratch(), "writer.mjs");
buildSync({
  entryPoints: [join(import.meta.dirname, "fixtures/writer.ts")],
  outfile: writer,
  bundle: true,
  format: "esm",
  platform: "node",
});

function write(files, cwd = scratch({ "out/mine": "mine" })) {
  applyPlan(planFolder(join(cwd, "out"), files, cwd));
  return cwd;
}

const contents = (cwd) => ({
  files: readFiles(cwd),
  entries: readdirSync(cwd, { recursive: true }).sort(),
});

test("a run killed at any step leaves whole files, and the next run repairs the folder", async () => {
  const clean = contents(write(third));
  let step = 1;
  for (; ; step++) {
    const cwd = write(first);
    const { status } = await run(
      process.execPath,
      [writer, JSON.stringify(second)],
      { cwd, env: { KILL_AT: String(step) } },
    );
    if (status === 0) break;
    expect(status).toBeNull();
    for (const [path, text] of Object.entries(readFiles(join(cwd, "out")))) {
      if (path.startsWith(".")) continue;
      expect([first[0].text, second[0].text, "mine"]).toContain(text);
    }
    expect(contents(write(third, cwd))).toEqual(clean);
  }
  expect(step).toBeGreaterThan(10);
});

test("a run that cannot write names the file and changes nothing", async () => {
  const cwd = write(first);
  const before = contents(cwd);
  const limited = ['ulimit -f 4 && exec "$@"', "sh", process.execPath];
  const { stderr } = await run(
    "sh",
    ["-c", ...limited, writer, JSON.stringify(second)],
    { cwd },
  );
  expect(stderr).toContain("Cannot write out/kept/a: file too large (EFBIG).");
  expect(contents(cwd)).toEqual(before);
});
