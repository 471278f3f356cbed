import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { inspect } from "../../generator/commands/inspect.js";
import { card, shop } from "../generate/sample.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";
import { cliArgs, run, runCli } from "../support/processes.js";

const lastLine = (text) => text.trimEnd().split("\n").at(-1);

test("generate says what it wrote, and --check names what is stale", async () => {
  const cwd = scratch({ ...shop(), ...card });
  const generate = (...args) =>
    runCli(["generate", "shop", "--out", "out", "--no-format", ...args], {
      cwd,
    });

  const first = await generate("card.json");
  expect(first).toMatchObject({ status: 0, stderr: "" });
  expect(first.stdout).toMatch(/^Wrote \d+ files to out\.\n$/);

  rmSync(join(cwd, "out/shop/client.ts"));
  writeFiles(cwd, { "out/shop/types.ts": "edited" });
  const before = readFiles(cwd);
  const check = await generate("--check");
  expect(check.status).toBe(1);
  expect(check.stdout).toMatch(/^missing +out\/shop\/client.ts$/m);
  expect(check.stdout).toMatch(/^changed +out\/shop\/types.ts$/m);
  expect(check.stdout).toMatch(/^left-over +out\/card\/types.ts$/m);
  expect(readFiles(cwd)).toEqual(before);

  expect(lastLine((await generate()).stdout)).toMatch(
    /^Wrote 2 files to out \(\d+ unchanged, 2 removed\)\.$/,
  );
  expect(await generate("--check")).toMatchObject({ status: 0 });
});

test("--id and --name make a bare schema an extension", async () => {
  const cwd = scratch(shop());
  const args = [
    "shop/schema.json",
    "--id",
    "com.example/shop",
    "--name",
    "store",
  ];
  const { stdout } = await runCli(["inspect", ...args], { cwd });
  expect(stdout).toMatch(/^com.example\/shop extension .*\n {2}name +store$/m);
  expect(stdout).toMatch(
    /^com.example\/shop.buy request from client\n {2}name +buy\n {2}result +complete: buyResult$/m,
  );
});

describe("bad input exits 2 with its place and cause, and writes nothing", () => {
  const schema = (text) => ({ ...shop(), "shop/schema.json": text });
  test.each([
    [
      "a missing file",
      shop([], { schema: "gone.json" }),
      /^shop\/extension.json:3:3: error: .*gone.json/,
    ],
    [
      "broken JSON",
      schema('{\n  "$defs": {'),
      /^shop\/schema.json:2:\d+: error: /,
    ],
    [
      "a dangling $ref",
      schema({ $defs: { A: { $ref: "#/$defs/B" } } }),
      /^shop\/schema.json:4:7: error: .*#\/\$defs\/B/,
    ],
    [
      "a malformed identifier",
      shop([], { id: "no slash" }),
      /^shop\/extension.json:2:3: error: .*no slash/,
    ],
    [
      "an unknown definition",
      shop(["buy"], { settings: { server: "Gone" } }),
      /^shop\/extension.json:5:5: error: .*Gone/,
    ],
    [
      "an unsupported keyword",
      schema({ $defs: { A: { $dynamicRef: "#a" } } }),
      /^shop\/schema.json:4:7: error: .*\$dynamicRef/,
    ],
  ])("%s", async (_, files, message) => {
    const cwd = scratch(files);
    const result = await runCli(["generate", "shop", "--out", "out"], { cwd });
    expect(result).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
    expect(result.stderr).not.toMatch(/^\s+at /m);
    expect(readdirSync(cwd)).toEqual(["shop"]);
  });
});

test.each([
  ["genrate", 'Did you mean "generate"?'],
  ["generate --chek", 'Did you mean "--check"?'],
  ["generate --no-formt", 'Did you mean "--no-format"?'],
  ["generate taks --out o", 'Did you mean "tasks"?'],
  ["generate tasks", "Pass --out DIR."],
  ["generate tasks --watch", "Pass --out DIR."],
  ["generate --out", "--out needs a value."],
  ["generate --out a --out b", "--out is given more than once."],
  ["generate --check=yes", "--check takes no value."],
  ["generate --out o -- tasks", 'Unexpected argument "tasks".'],
  ["generate --target h3", '--target is one of "sdk", "h3-mcp", and not "h3".'],
  ["generate --watch --check", "--watch and --check cannot be used together."],
  ["diff a", "An argument is missing."],
  ["vectors", "--out is required."],
  ["lint --ignore", "--ignore needs a value."],
  ["generate a b --out o --id a/b", "--id applies to one input"],
  ["generate", "mcp-extgen.config.json"],
])("mcp-extgen %s exits 2 and says %s", async (line, message) => {
  const result = await runCli(line.split(" "), {
    cwd: scratch({ ".git/HEAD": "" }),
  });
  expect(result).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("with no arguments it lists the commands, and --version gives the package's", async () => {
  const { version } = (await import("../../package.json")).default;
  expect(await runCli([])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("mcp-extgen inspect"),
  });
  expect((await runCli(["--version"])).stdout).toBe(`${version}\n`);
});

describe("text from a schema", () => {
  const name = "a\u001b[2J\u009b\u202e\nforged";
  const cwd = scratch({ "odd.json": { $defs: { [name]: { [name]: 1 } } } });

  test("cannot steer the terminal", async () => {
    const { stdout, stderr } = await runCli(["inspect", "odd.json"], { cwd });
    expect(stdout).toContain("a\\u001b[2J\\u009b\\u202e\\u000aforged");
    expect(stderr).toContain("forged");
    expect(stdout + stderr).not.toMatch(/[^\n -~]|^forged/m);
  });

  test("keeps its value in --json", async () => {
    const { stdout } = await runCli(["inspect", "odd.json", "--json"], { cwd });
    const { model } = await inspect({ cwd, inputs: ["odd.json"] });
    expect(stdout).not.toMatch(/[\u009b\u202e]/);
    expect(JSON.parse(stdout)).toEqual(model);
  });
});

test.each([
  ["a terminal", true, {}, true],
  ["a terminal under NO_COLOR", true, { NO_COLOR: "1" }, false],
  ["a pipe", false, { CI: "1" }, false],
])("colour on %s", async (_, isTerminal, variables, coloured) => {
  const env = {
    TERM: "xterm",
    NO_COLOR: undefined,
    FORCE_COLOR: undefined,
    ...variables,
  };
  const inTerminal = [
    "-c",
    "import pty, sys; pty.spawn(sys.argv[1:])",
    process.execPath,
    ...cliArgs,
    "oops",
  ];
  const { stdout, stderr } = await (isTerminal
    ? run("python3", inTerminal, { env })
    : runCli(["oops"], { env }));
  expect(stdout + stderr).toContain("no command");
  expect((stdout + stderr).includes("\u001b[31m")).toBe(coloured);
});

test("a reader that leaves early causes no complaint", async () => {
  const piped = ["-c", '"$@" | head -c 1', "sh", process.execPath, ...cliArgs];
  expect(await run("sh", [...piped, "inspect", "--json"])).toEqual({
    status: 0,
    stdout: "{",
    stderr: "",
  });
});
