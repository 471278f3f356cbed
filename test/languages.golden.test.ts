import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { format } from "prettier";
import { expect, test } from "vitest";
import {
  DEFAULT_LANGUAGE,
  LANGUAGE_NAMES,
  LANGUAGES,
} from "../generator/languages.js";
import { repository } from "./support/folders.js";

// Editors read the schemas of our own formats, so those spell the languages out.
// `npm run goldens` writes that from the one list.

const others = LANGUAGE_NAMES.filter((name) => name !== DEFAULT_LANGUAGE);

test.each([
  ["config", [[["properties", "language", "enum"], LANGUAGE_NAMES]]],
  [
    "extension",
    others.map((name) => [
      ["properties", "kit", "properties", name],
      {
        description: `The files or folders that ${LANGUAGES[name]} output gets in place of all the others.`,
        $ref: "#/definitions/list",
      },
    ]),
  ],
])("%s.schema.json has every language", async (name, edits) => {
  const path = join(repository, "schemas", `${name}.schema.json`);
  const written = readFileSync(path, "utf8");
  const expected = edits.reduce(
    (text, [place, value]) => applyEdits(text, modify(text, place, value, {})),
    written,
  );
  if (process.env.UPDATE_GOLDENS)
    writeFileSync(path, await format(expected, { parser: "json" }));
  else expect(JSON.parse(written)).toEqual(JSON.parse(expected));
});
