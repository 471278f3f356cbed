import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { expect, test } from "vitest";
import { FEATURES } from "../../generator/plan/features.js";
import { HOST } from "../../generator/targets/python/host.js";
import { REQUIREMENTS } from "../../generator/targets/python/support.js";
import { printTable } from "../../generator/text/markdown.js";
import { readDoc } from "../support/docs.js";
import { repository } from "../support/folders.js";

// `npm run goldens` rewrites the guide's table.

test("the guide's table of what Python lacks is its `supports`", async () => {
  const rows = Object.entries(HOST.supports)
    .filter(([, cause]) => cause !== true)
    .map(([feature, cause]) => [FEATURES[feature].title, cause]);
  const table = printTable(["Feature", "Why"], rows);
  const page = await format(
    readDoc("python.md").replace(
      /(?<=<!-- supports -->).*(?=<!-- \/supports -->)/s,
      () => `\n\n${table}\n\n`,
    ),
    { parser: "markdown" },
  );
  if (process.env.UPDATE_GOLDENS)
    writeFileSync(join(repository, "docs/python.md"), page);
  expect(readDoc("python.md")).toBe(page);
  expect(page).toContain(rows[0][1]);
});

test("each range that we ask for starts at the version that is tested", () => {
  const read = (path) =>
    readFileSync(join(repository, "runtimes/python", path), "utf8");
  const texts = [
    REQUIREMENTS.join(" "),
    read("_runtime/sdk_private.py"),
    readDoc("python.md"),
    readDoc("python-reference.md"),
  ];
  for (const text of texts) {
    const ranges = [...text.matchAll(/([\w-]+)>=([\d.]+),<([\d.]+)/g)];
    expect(ranges).not.toEqual([]);
    for (const [, name, least, below] of ranges) {
      expect(read("requirements.txt")).toContain(`\n${name}==${least}`);
      // These two are used on their private side, so no later minor version is allowed.
      const [major, minor] = least.split(".");
      if (name.endsWith("mcp")) expect(below).toBe(`${major}.${+minor + 1}`);
    }
  }
});
