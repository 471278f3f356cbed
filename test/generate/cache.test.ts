import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { format } from "prettier";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";

vi.mock("prettier", { spy: true });

const card = (type) => ({ "a.json": { title: "Card", type } });
const project = (more = {}) =>
  scratch({
    ...card("string"),
    ".prettierrc": {},
    "mcp-extgen.config.json": { inputs: ["a.json"], out: "out" },
    ...more,
  });

/** Generates, and lists the files that Prettier had to format. */
async function listFormatted(options) {
  vi.mocked(format).mockClear();
  await generate(options);
  return vi
    .mocked(format)
    .mock.calls.map(([, { filepath }]) => relative(options.cwd, filepath));
}

let home;
beforeEach(() => {
  home = scratch();
  vi.stubEnv("MCP_EXTGEN_CACHE", undefined);
  vi.stubEnv("XDG_CACHE_HOME", home);
});
afterEach(() => vi.unstubAllEnvs());

test("Prettier formats only a text that it has not seen, in any project", async () => {
  await generate({ cwd: project() });
  expect(await listFormatted({ cwd: project(card("number")) })).toEqual([
    "out/a/types.ts",
    "out/a/validators.ts",
  ]);
});

test("a change to Prettier's configuration gives what a run without the cache gives", async () => {
  const cwd = project();
  await generate({ cwd });
  writeFiles(cwd, { ".prettierrc": { semi: false } });
  expect((await generate({ cwd })).changes).not.toEqual([]);
  expect((await generate({ cwd, check: true, cache: false })).changes).toEqual(
    [],
  );
});

test.each([
  ["deleted", (file) => rmSync(file)],
  [
    "cut short",
    (file) => writeFileSync(file, readFileSync(file).subarray(0, 200)),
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
  const cwd = project();
  await generate({ cwd });
  for (const name of readdirSync(join(home, "mcp-extgen")))
    damage(join(home, "mcp-extgen", name));
  expect((await generate({ cwd })).changes).toEqual([]);
});

test("a full MCP_EXTGEN_CACHE loses its oldest texts and none of the user's files, and --no-cache adds none", async () => {
  vi.stubEnv("MCP_EXTGEN_CACHE", home);
  const cwd = project();
  await generate({ cwd, cache: false });
  expect(readFiles(home)).toEqual({});
  writeFiles(home, { "mine.cache": "mine" });
  for (let text = 0; text < 2000; text++)
    writeFiles(home, { [`${String(text).padStart(64, "0")}.cache`]: "" });
  const formatted = await listFormatted({ cwd });
  const files = readFiles(home);
  expect(Object.keys(files)).toHaveLength(1000 + formatted.length + 1);
  expect(files["mine.cache"]).toBe("mine");
  expect(await listFormatted({ cwd })).toEqual([]);
});
