import {
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { format } from "prettier";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import { run, typescriptArgs } from "../support/processes.js";
import { shop } from "./sample.js";

vi.mock("prettier", { spy: true });

const CONFIG = "mcp-extgen.config.json";
const config = (inputs, more) => ({
  [CONFIG]: { inputs, out: "out", format: false, ...more },
});
const typed = (type, more) => ({ title: "Card", type, ...more });
const write = (files) => (cwd) => writeFiles(cwd, files);

let home;
beforeEach(() => {
  home = scratch();
  vi.stubEnv("MCP_EXTGEN_CACHE", undefined);
  vi.stubEnv("XDG_CACHE_HOME", home);
});
afterEach(() => vi.unstubAllEnvs());

test("an unchanged run reads no schema, yet warns and checks every output file", async () => {
  const cwd = scratch({
    "a.json": typed("string", { odd: 1 }),
    ...config(["a.json"]),
  });
  const first = await generate({ cwd });
  writeFiles(cwd, { "out/a/types.ts": "edited" });
  const onProgress = vi.fn();
  const second = await generate({ cwd, check: true, onProgress });

  expect(onProgress).not.toHaveBeenCalled();
  expect(first.warnings).toHaveLength(1);
  expect(second.warnings).toEqual(first.warnings);
  expect(second.changes).toEqual([
    { path: "out/a/types.ts", state: "changed" },
  ]);
});

test.each([
  [
    "a schema",
    { "a.json": typed("string"), ...config(["a.json"]) },
    write({ "a.json": typed("number") }),
  ],
  [
    "the config file",
    { ...shop(), ...config(["shop"]) },
    write(config(["shop"], { importExtension: "ts" })),
  ],
  [
    "a file that a reference reaches",
    {
      "a.json": { $ref: "b.json" },
      "b.json": typed("string"),
      ...config(["a.json"]),
    },
    write({ "b.json": typed("number") }),
  ],
  [
    "the files of a kit",
    {
      ...shop(["buy"], { kit: { files: ["kit"] } }),
      "shop/kit/a.ts": "",
      ...config(["shop"]),
    },
    write({ "shop/kit/more/b.ts": "" }),
  ],
  [
    "the version of a package that a link leads to",
    {
      "v1/a.json": typed("string"),
      "v2/a.json": typed("number"),
      ...config(["linked/a.json"]),
    },
    (cwd) => {
      rmSync(join(cwd, "current"));
      symlinkSync("v2", join(cwd, "current"));
    },
    (cwd) => {
      symlinkSync("v1", join(cwd, "current"));
      symlinkSync("current", join(cwd, "linked"));
    },
  ],
  [
    "a template",
    {
      "t.hbs": "one",
      ...config([], { templates: [{ template: "t.hbs", path: "t.txt" }] }),
    },
    write({ "t.hbs": "two" }),
  ],
  [
    "Prettier's configuration",
    { ".prettierrc": {}, ...config([], { format: true }) },
    write({ ".prettierrc": { semi: false } }),
  ],
])(
  "a change to %s gives what a run without the cache gives",
  async (_name, files, change, prepare = () => {}) => {
    const cwd = scratch(files);
    prepare(cwd);
    await generate({ cwd });
    change(cwd);
    expect((await generate({ cwd })).changes).not.toEqual([]);
    expect(
      (await generate({ cwd, check: true, cache: false })).changes,
    ).toEqual([]);
  },
);

test("after a change, only the files that differ are formatted again", async () => {
  const cwd = scratch({
    "a.json": typed("string"),
    ...config(["a.json"], { format: true }),
  });
  await generate({ cwd });
  writeFiles(cwd, { "a.json": typed("number") });
  vi.mocked(format).mockClear();
  await generate({ cwd });
  expect(
    vi
      .mocked(format)
      .mock.calls.map(([, { filepath }]) => relative(cwd, filepath)),
  ).toEqual(["out/a/types.ts", "out/a/validators.ts"]);
});

test("a handler that leaves an imported file gets its stub", async () => {
  const cwd = scratch({
    ...shop(),
    ...config(["shop"], { handlers: "h" }),
    "h/shop.ts":
      'import { more } from "./more.js";\nexport const shopHandlers = { ...more };\n',
    "h/more.ts": "export const more = { buy() {} };",
  });
  expect((await generate({ cwd })).stubs).toEqual([]);
  writeFiles(cwd, { "h/more.ts": "export const more = {};" });
  expect((await generate({ cwd })).stubs).toHaveLength(1);
});

test.each([
  ["deleted", (file) => rmSync(file)],
  [
    "cut short",
    (file) => writeFileSync(file, readFileSync(file).subarray(0, 500)),
  ],
  [
    "altered",
    (file) =>
      writeFileSync(
        file,
        readFileSync(file, "utf8").replaceAll("export", "exporT"),
      ),
  ],
  ["unwritable", (file) => vi.stubEnv("XDG_CACHE_HOME", file)],
])("a cache that is %s changes nothing", async (_name, damage) => {
  const cwd = scratch(config([]));
  await generate({ cwd });
  const [name] = readdirSync(join(home, "mcp-extgen"));
  damage(join(home, "mcp-extgen", name));
  expect((await generate({ cwd })).changes).toEqual([]);
});

test("the folder in MCP_EXTGEN_CACHE keeps the newest 32 runs and the user's own files, and --no-cache adds none", async () => {
  vi.stubEnv("MCP_EXTGEN_CACHE", home);
  const cwd = scratch(config([]));
  await generate({ cwd, cache: false });
  expect(readFiles(home)).toEqual({});
  writeFiles(home, { "mine.cache": "mine" });
  for (let run = 0; run < 40; run++)
    writeFiles(home, { [`${String(run).padStart(64, "0")}.cache`]: "" });
  await generate({ cwd });
  const files = readFiles(home);
  expect(Object.keys(files)).toHaveLength(33);
  expect(files["mine.cache"]).toBe("mine");
  expect(Object.values(files)).toContainEqual(
    expect.stringMatching(/^mcp-extgen cache/),
  );
});

test("a change to the generator's own files makes the cache miss", async () => {
  const own = scratch();
  for (const name of [
    "package.json",
    "generator",
    "runtimes/typescript",
    "schemas",
    "templates",
  ]) {
    cpSync(join(repository, name), join(own, name), { recursive: true });
  }
  const cwd = scratch(config([]));
  const main = typescriptArgs(join(own, "generator/cli/main.ts"));
  const guards = async () => {
    await run(process.execPath, [...main, "generate"], { cwd });
    return readFiles(join(cwd, "out"))["runtime/guards.ts"];
  };
  expect(await guards()).not.toContain("// Newer.");
  writeFileSync(
    join(own, "runtimes/typescript/runtime/guards.ts"),
    "// Newer.\n",
    { flag: "a" },
  );
  expect(await guards()).toContain("// Newer.");
});

test("loading reads the user's files only through disk.ts", () => {
  const readers = Object.entries(readFiles(join(repository, "generator/load")))
    .filter(([, text]) =>
      /\b(read\w*|exists|l?stat|realpath|open)Sync\(|node:fs\/promises/.test(
        text,
      ),
    )
    .map(([path]) => path);
  // The others read the package's own schemas, serve `diff`, and load a Zod module, whose run is never cached.
  expect(readers.sort()).toEqual([
    "disk.ts",
    "format-schemas.ts",
    "revision.ts",
    "zod/hooks.ts",
  ]);
});
