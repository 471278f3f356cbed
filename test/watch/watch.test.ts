import { spawn } from "node:child_process";
import { once } from "node:events";
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { card, shop } from "../generate/sample.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";
import { cliArgs } from "../support/processes.js";
import { eventually, start } from "./watching.js";

const CONFIG = "mcp-extgen.config.json";
const config = (inputs, more) => ({
  [CONFIG]: { inputs, out: "out", format: false, ...more },
});

test("a save causes one run, which gives what a fresh run would", async () => {
  const { cwd, outcomes, writes } = start({
    ...shop(),
    ...card,
    ...config(["shop", "card.json"]),
  });
  await writes("shop/types.ts", "shop.buy");
  writeFiles(cwd, { "shop/next": shop(["sell"])["shop/schema.json"] });
  renameSync(join(cwd, "shop/next"), join(cwd, "shop/schema.json"));
  await writes("shop/types.ts", "shop.sell");

  expect(outcomes).toHaveLength(2);
  expect((await generate({ cwd, check: true, cache: false })).changes).toEqual(
    [],
  );
});

test("a broken save or a deleted file leaves the output, and the next save is taken", async () => {
  const { cwd, fails, writes } = start({ ...shop(), ...config(["shop"]) });
  await writes("shop/types.ts", "shop.buy");
  writeFiles(cwd, { "shop/schema.json": "{" });
  await fails("shop/schema.json:1:");
  rmSync(join(cwd, "shop"), { recursive: true });
  await fails(CONFIG);
  await writes("shop/types.ts", "shop.buy");
  writeFiles(cwd, shop(["sell"]));
  await writes("shop/types.ts", "shop.sell");
});

test("it waits for a missing config file, and for a missing file that a $ref names", async () => {
  const { cwd, fails, writes } = start({
    // This ends the search, which would otherwise find the config file of this repository.
    ".git/HEAD": "",
    "a.json": { $ref: "deep/er/b.json" },
  });
  await fails(CONFIG);
  writeFiles(cwd, config(["a.json"]));
  await fails("b.json");
  writeFiles(cwd, { "deep/er/b.json": { const: "arrived" } });
  await writes("a/types.ts", "arrived");
});

test("it follows the Prettier configuration and the user's templates", async () => {
  const templates = [{ template: "t.hbs", path: "t.txt" }];
  const { cwd, writes } = start({
    ".prettierrc": {},
    "t.hbs": "one",
    ...config([], { format: true, templates }),
  });
  await writes("t.txt", "one");
  writeFiles(cwd, { "t.hbs": "two" });
  await writes("t.txt", "two");
  writeFiles(cwd, { ".prettierrc": { singleQuote: true } });
  await writes("core/types.ts", "'tools/call'");
});

test("a file that is added to a kit's folder is copied", async () => {
  const { cwd, writes } = start({
    ...shop(["buy"], { kit: { files: ["kit"] } }),
    "shop/kit/a.txt": "first",
    ...config(["shop"]),
  });
  await writes("shop/kit/a.txt", "first");
  writeFiles(cwd, { "shop/kit/b.txt": "second" });
  await writes("shop/kit/b.txt", "second");
});

test("writing the output causes no second run", async () => {
  const { outcomes, writes } = start({
    ...shop(),
    ...config(["shop"], { out: "out/deep" }),
  });
  await writes("deep/shop/types.ts", "shop.buy");
  await setTimeout(1000);
  expect(outcomes).toHaveLength(1);
});

test("it follows a schema that is a link to a file in another folder", async () => {
  const { cwd, fails, writes } = start({
    "elsewhere/real.json": { const: "first" },
    ...config(["a.json"]),
  });
  await fails("a.json");
  symlinkSync("elsewhere/real.json", join(cwd, "a.json"));
  await writes("a/types.ts", "first");
  writeFiles(cwd, { "elsewhere/real.json": { const: "second" } });
  await writes("a/types.ts", "second");
});

test("a save that fails on a broken handler file is taken once that file is mended", async () => {
  const { cwd, fails, writes } = start({
    ...shop(),
    ...config(["shop"], { handlers: "handlers" }),
  });
  await writes("shop/types.ts", "shop.buy");
  const whole = readFiles(cwd)["handlers/shop.ts"];
  writeFiles(cwd, { "handlers/shop.ts": `${whole}const x = (` });
  writeFiles(cwd, shop(["buy", "sell"]));
  await fails("does not parse");
  writeFiles(cwd, { "handlers/shop.ts": whole });
  await writes("shop/types.ts", "shop.sell");
});

test("a save made before the watch resumes is not missed", async () => {
  const { writes } = start({ ...shop(), ...config(["shop"]) }, (cwd, runs) => {
    if (runs === 1) writeFiles(cwd, shop(["sell"]));
  });
  await writes("shop/types.ts", "shop.sell");
});

test("generate --watch prints each run, and ends on SIGINT", async () => {
  const cwd = scratch({ ...shop(), ...config(["shop"]) });
  const child = spawn(process.execPath, [...cliArgs, "generate", "--watch"], {
    cwd,
  });
  onTestFinished(() => child.kill());
  let printed = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (data) => (printed += data));

  await eventually(() => expect(printed).toContain("Wrote"));
  writeFiles(cwd, { "shop/schema.json": "{" });
  await eventually(() =>
    expect(printed).toMatch(/^shop\/schema.json:1:\d+: error/m),
  );
  expect(printed).not.toContain("Warning");
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([null, "SIGINT"]);
});
