import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { scratch, writeFiles } from "../support/folders.js";

const schema = (...names) => ({
  $defs: Object.fromEntries(
    names.flatMap((name) => [
      [
        `${name}Request`,
        {
          type: "object",
          properties: { method: { const: `com.example/a.${name}` } },
          required: ["method"],
        },
      ],
      [`${name}Result`, { type: "object" }],
    ]),
  ),
});

const run = (cwd, options = {}) =>
  generate({
    cwd,
    inputs: [{ input: "a.json", id: "com.example/a" }],
    out: "src/out",
    handlers: "src/handlers",
    runtime: "package",
    format: false,
    cache: false,
    ...options,
  });

/** The endings of all relative imports in the output and the handler file. */
async function listEndings(files, options?) {
  const cwd = scratch({ "a.json": schema("Get"), ...files });
  const result = await run(cwd, options);
  const endings = [...result.files, ...result.stubs.map(({ path }) => path)]
    .filter((path) => path.endsWith(".ts"))
    .flatMap((path) => [
      ...readFileSync(join(cwd, path), "utf8").matchAll(
        /(?:from |import\()"\.\.?\/.*?(?:\.([jt]s))?"/g,
      ),
    ])
    .map(([, ending = "none"]) => ending);
  return { endings: [...new Set(endings)], warnings: result.warnings };
}

const BUNDLER = { module: "esnext", moduleResolution: "Bundler" };
const NODE = { module: "nodenext" };
const ESM = { type: "module" };
const NEXT = { dependencies: { next: "16" } };
const project = (compilerOptions, manifest) => ({
  "tsconfig.json": { compilerOptions },
  "package.json": manifest,
});

test.each([
  ["Next.js", "none", project(BUNDLER, NEXT)],
  ["Next.js as ES modules", "none", project(BUNDLER, { ...NEXT, ...ESM })],
  ["Next.js with nodenext", "js", project(NODE, { ...NEXT, ...ESM })],
  ["webpack", "none", project({ module: "preserve" }, {})],
  ["ES modules that may run unbundled", "js", project(BUNDLER, ESM)],
  ["nodenext", "js", project(NODE, ESM)],
  ["CommonJS", "js", project(NODE, {})],
  [
    "Node's type stripping",
    "ts",
    project({ ...NODE, allowImportingTsExtensions: true }, ESM),
  ],
  [
    "rewritten endings",
    "ts",
    project({ ...NODE, rewriteRelativeImportExtensions: true }, ESM),
  ],
  [
    "the nearest tsconfig",
    "js",
    {
      ...project(BUNDLER, NEXT),
      "src/tsconfig.json": { compilerOptions: NODE },
    },
  ],
  [
    "files with a BOM, comments and extends",
    "none",
    {
      "package.json": `\uFEFF${JSON.stringify({ ...NEXT, ...ESM })}`,
      "tsconfig.json": '\uFEFF// Ours.\r\n{ "extends": "base/web", }\r\n',
      "node_modules/base/web.json": `\uFEFF{ /* Shared. */ "compilerOptions": ${JSON.stringify(BUNDLER)} }`,
    },
  ],
])("imports follow %s", async (_, ending, files) => {
  expect(await listEndings(files)).toEqual({ endings: [ending], warnings: [] });
});

test.each([
  [{ runtime: "copy" }, "none"],
  [{ importExtension: "ts" }, "ts"],
  [{ runtime: "copy", package: "a-mcp", handlers: undefined }, "js"],
  [{ runtime: "copy", runtimeImport: "#runtime" }, "js"],
])("in Next.js, %j gives the ending %s", async (options, ending) => {
  const { endings } = await listEndings(project(BUNDLER, NEXT), options);
  expect(endings).toEqual([ending]);
});

test("a tsconfig that extends a missing file gives one warning", async () => {
  const files = { "tsconfig.json": { extends: "./.nuxt/tsconfig.json" } };
  expect(await listEndings(files)).toMatchObject({
    endings: ["js"],
    warnings: [
      {
        at: { file: "tsconfig.json" },
        message: expect.stringContaining("./.nuxt/tsconfig.json"),
      },
    ],
  });
});

test("a handler file gains a stub and no second import after the ending has changed", async () => {
  const cwd = scratch({ "a.json": schema("Get") });
  const readImports = () =>
    readFileSync(join(cwd, "src/handlers/a.ts"), "utf8").match(/from ".*"/g);
  await run(cwd);
  const before = readImports();
  writeFiles(cwd, {
    "a.json": schema("Get", "Put"),
    ...project(BUNDLER, NEXT),
  });
  expect((await run(cwd)).stubs).toMatchObject([
    { methods: ["com.example/a.Put"] },
  ]);
  expect(readImports()).toEqual(before);
});
