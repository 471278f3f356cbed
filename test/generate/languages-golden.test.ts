import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { expect, test } from "vitest";
import { LANGUAGE_NAMES, LANGUAGES } from "../../generator/languages.js";
import { FEATURES } from "../../generator/plan/features.js";
import { loadLanguage } from "../../generator/targets/choose.js";
import { printTable } from "../../generator/text/markdown.js";
import { readDoc } from "../support/docs.js";
import { repository } from "../support/folders.js";

// `npm run goldens` rewrites the table.

test("the manual's table of what each language carries is their `supports`", async () => {
  const columns = [];
  for (const name of LANGUAGE_NAMES) {
    const { hosts } = await loadLanguage(name);
    columns.push(
      ...hosts.map(({ title, supports }, index) => ({
        title: index === 0 ? LANGUAGES[name] : title,
        supports,
      })),
    );
  }
  const table = printTable(
    ["Feature", ...columns.map(({ title }) => title)],
    Object.entries(FEATURES).map(([feature, { title }]) => [
      title,
      ...columns.map(({ supports }) =>
        supports[feature] === true ? "Yes" : "**No**",
      ),
    ]),
  );
  const page = await format(
    readDoc("languages.md").replace(
      /(?<=<!-- supports -->).*(?=<!-- \/supports -->)/s,
      () => `\n\n${table}\n\n`,
    ),
    { parser: "markdown" },
  );
  if (process.env.UPDATE_GOLDENS)
    writeFileSync(join(repository, "docs/languages.md"), page);
  expect(readDoc("languages.md")).toBe(page);
  expect(page).toContain(FEATURES.streams.title);
});
