import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/folders.js";
import { run, bundleProgram } from "../support/processes.js";
import { loadFiles } from "./loading.js";

const MIB = 1024 * 1024;
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const indented = (depth) =>
  Array.from({ length: depth }, (_, level) => `${" ".repeat(level)}a:`).join(
    "\n",
  ) + " 1\n";
const filled = (piece, bytes = 31 * MIB) => piece.repeat(bytes / piece.length);

function laughs(level) {
  const levels = Array.from(
    { length: 40 },
    (_, n) => `l${n + 1}: &l${n + 1} ${level(`*l${n}`)}`,
  );
  return ["l0: &l0 {a: 1}", ...levels].join("\n");
}

test.each([
  ["deep.json", nested],
  ["flow.yaml", nested],
  ["block.yaml", indented],
])("%s may nest 256 levels and no more", async (name, make) => {
  expect((await loadFiles({ [name]: make(256) })).said).toEqual([]);
  expect((await loadFiles({ [name]: make(257) })).said).toEqual([
    expect.stringMatching(/:257:.* error: The file nests more than 256 levels/),
  ]);
});

test("a file of exactly 32 MiB is read", async () => {
  const text = `{"description":"${"a".repeat(32 * MIB - 18)}"}`;
  const { said, document } = await loadFiles({ "big.json": text });
  expect(said).toEqual([]);
  expect(document.value.description).toHaveLength(32 * MIB - 18);
});

const measure = bundleProgram(join(import.meta.dirname, "measure.ts"));

test.each([
  ["large.json", () => " ".repeat(32 * MIB + 1), "larger than 32 MiB"],
  ["deep.json", () => filled("["), "256 levels"],
  ["deep.yaml", () => filled("["), "256 levels"],
  ["dashes.yaml", () => filled("- "), "256 levels"],
  [
    "deep-at-the-end.json",
    () => `[${filled(`"${"a".repeat(60)}",\n`)}${nested(300)}]`,
    "256 levels",
  ],
  ["blank-lines.json", () => filled("\n") + nested(300), "256 levels"],
  ["numbers.json", () => `[${filled("0,")}0]`, "1,000,000 values"],
  [
    "objects.json",
    () => `[${filled('{"a":{"a":{"a":{}}}},')}0]`,
    "1,000,000 values",
  ],
  ["tokens.yaml", () => filled("- a\n"), "YAML tokens"],
  ["flow-tokens.yaml", () => `[${filled("[],")}]`, "YAML tokens"],
  [
    "aliases.yaml",
    () => laughs((alias) => `[${alias}, ${alias}]`),
    "aliases stand for",
  ],
  [
    "merges.yaml",
    () => laughs((alias) => `{<<: [${alias}, ${alias}]}`),
    "aliases stand for",
  ],
  [
    "long-alias.yaml",
    () => `a: &a ${"x".repeat(100_000)}\nb: [${"*a,".repeat(10_000)}]`,
    "aliases stand for",
  ],
])("%s is refused within 512 MiB", async (name, make, cause) => {
  const file = join(scratch({ [name]: make() }), name);
  const { stdout, stderr } = await run(process.execPath, [
    "--max-old-space-size=400",
    ...measure,
    file,
  ]);
  expect(stderr).toBe("");
  const { diagnostics, mebibytes } = JSON.parse(stdout);

  expect(diagnostics).toMatchObject([
    { message: expect.stringContaining(cause) },
  ]);
  expect(mebibytes).toBeLessThan(512);
});
