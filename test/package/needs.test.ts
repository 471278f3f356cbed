import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { findMissingPackages } from "../../generator/cli/missing-packages.js";
import { generate } from "../../generator/index.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { testedRange } from "../../generator/own-package.js";
import { compile } from "../support/compile.js";
import { repository, writeFiles } from "../support/folders.js";
import { createOutsideFolder } from "../support/packed.js";
import { run, runCli, typescriptArgs } from "../support/processes.js";

const notes = join(repository, "schemas/notes");

/** Makes these packages, and no others, importable in a folder. */
function link(folder, names) {
  for (const name of names) {
    const path = join(folder, "node_modules", name);
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(join(repository, "node_modules", name), path);
  }
}

test("generate asks for the packages that the project lacks, until it has them", async () => {
  const cwd = createOutsideFolder();
  const asked = async () => {
    const args = ["generate", notes, "--out", "src/out", "--no-format"];
    const { stdout } = await runCli(args, { cwd });
    return [...stdout.matchAll(/ "(.+?)@[~^].+?"/g)].map(([, name]) => name);
  };
  const dependencies = {};
  const install = (names) => {
    link(cwd, names);
    for (const name of names) dependencies[name] = "*";
    writeFiles(cwd, { "package.json": { dependencies } });
  };
  install(["@modelcontextprotocol/server"]);
  const lacking = await asked();
  expect(lacking).toContain("@modelcontextprotocol/client");
  expect(lacking).not.toContain("@modelcontextprotocol/server");
  install(lacking);
  expect(await asked()).toEqual([]);
});

test.each([
  ["pnpm add", {}],
  ["npm install", { "app/package-lock.json": {} }],
])(
  "inside a pnpm workspace, generate asks to %s beside %j",
  async (command, files) => {
    const root = createOutsideFolder({
      "pnpm-lock.yaml": "",
      "app/package.json": {},
      ...files,
    });
    const args = ["generate", notes, "--out", "out", "--no-format"];
    const { stdout } = await runCli(args, { cwd: join(root, "app") });
    expect(stdout).toContain(`The output needs: ${command} "`);
  },
);

test("a package that only came with another is still asked for", async () => {
  const cwd = createOutsideFolder({
    "package.json": { dependencies: { htmlparser2: "12" } },
    "node_modules/htmlparser2/package.json": { version: "12.0.0" },
    "node_modules/esbuild/package.json": { version: "0.28.2" },
  });
  const args = ["generate", "ui", "--out", "out", "--no-format"];
  const { stdout } = await runCli(args, { cwd });
  expect(stdout).toContain('"esbuild@');
  expect(stdout).not.toContain("htmlparser2");
});

test.each([
  ["24.1.0", "^24"],
  ["23.0.0", "^22"],
])("on Node %s, its types are asked for as %s", (node, range) => {
  const stub = vi
    .spyOn(process, "versions", "get")
    .mockReturnValue({ ...process.versions, node });
  onTestFinished(() => stub.mockRestore());
  expect(testedRange("@types/node")).toBe(range);
});

test.each([
  ["a", "^2.1.0", "2.3.0", []],
  ["a", "^2.1.0", "2.0.0", ["a@^2.1.0"]],
  ["a", "~2.1.0", "2.2.0", ["a@~2.1.0"]],
  ["a", "latest", "1.0.0", []],
  ["@types/node", "^20.19.0", "24.0.0", []],
])(
  "for %s@%s, with %s installed, %j is missing",
  (name, range, version, missing) => {
    const folder = createOutsideFolder({
      "package.json": { dependencies: { [name]: "*" } },
      [`node_modules/${name}/package.json`]: { version },
    });
    expect(findMissingPackages({ [name]: range }, [folder])).toEqual(missing);
  },
);

const inputs = [notes, ...listBuiltIns(), "tasks:postgres", "tasks:temporal"];
const root = createOutsideFolder({ "package.json": { type: "module" } });
const needs = [];

beforeAll(async () => {
  for (const [index, input] of inputs.entries()) {
    const cwd = join(root, `${index}`);
    const { packages } = await generate({
      cwd: root,
      inputs: [input],
      out: `${index}/out`,
      format: false,
    });
    needs.push(Object.keys(packages));
    link(cwd, Object.keys(packages));
  }
});

test("each output compiles with only the packages that it asks for, and no DOM", async () => {
  // One program shares its global types, so each output must ask for them.
  expect(needs.filter((names) => !names.includes("@types/node"))).toEqual([]);
  const typeRoots = ["0/node_modules/@types"];
  expect(await compile(root, { typeRoots, lib: ["es2023"] })).toBe("");
});

test("each file of each output loads with only those packages", async () => {
  const imports = inputs.flatMap((_, index) =>
    readdirSync(join(root, `${index}/out`), { recursive: true })
      .filter((path) => path.endsWith(".ts"))
      .map((path) => `import "./${index}/out/${path}";\n`),
  );
  writeFiles(root, { "load.js": imports.join("") });
  expect(
    await run(process.execPath, typescriptArgs("load.js"), { cwd: root }),
  ).toEqual({ status: 0, stdout: "", stderr: "" });
});
