import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as oxfmt from "oxfmt";
import * as prettier from "prettier";
import { expect, onTestFinished, test } from "vitest";
import { openPrettier } from "../../generator/format/prettier.js";
import { STYLE_FILES } from "../../generator/format/project-style.js";
import { openWebFormatter } from "../../generator/format/web.js";
import { generate } from "../../generator/index.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";

const statements =
  `/** ${"Long. ".repeat(2000)}*/\nexport type A = {a: "b"};\n\n`.repeat(20);

test.each([
  ["statements", statements, {}],
  ["statements, with CRLF", statements, { endOfLine: "crlf", semi: false }],
  ["statements, with a pragma", statements, { insertPragma: true }],
  ["a string that looks like statements", `const a = \`${statements}\``, {}],
])(
  "a long file of %s is laid out as if in one piece",
  async (_name, text, options) => {
    const cwd = scratch({ ".prettierrc": options });
    const { format } = await openPrettier({ cwd });
    expect(await format(join(cwd, "a.ts"), text)).toBe(
      await prettier.format(text, { ...options, parser: "typescript" }),
    );
  },
);

test("the copied runtime, which skips Prettier under its defaults, is laid out as Prettier would", async () => {
  const outputWith = async (options) => {
    const cwd = scratch({ ".prettierrc": options });
    await generate({ cwd, inputs: ["skills"], out: "out", runtime: "copy" });
    return readFiles(join(cwd, "out/runtime"));
  };
  const skipped = await outputWith({});
  expect(skipped).toHaveProperty(["sdk/http.ts"]);
  expect(skipped).toEqual(await outputWith({ printWidth: 80 }));
});

/** A folder that, unlike one in this repository, has no project above it that uses Prettier. */
function createProject(files = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "mcp-extgen-format-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFiles(cwd, files);
  return cwd;
}

/** The two formatters break this union in different places. */
const UNION = `export type JsonValue = string | number | boolean | null | JsonValue[] | JsonObject;`;

async function findFormatter(files, file = "app/out/a.ts", how = {}) {
  const cwd = createProject(files);
  const text = await openWebFormatter({ cwd })(join(cwd, file), UNION, how);
  const byPrettier = await prettier.format(UNION, { parser: "typescript" });
  const { code } = await oxfmt.format("a.ts", UNION, { printWidth: 80 });
  expect(code).not.toBe(byPrettier);
  return { [byPrettier]: "Prettier", [code]: "oxfmt" }[text];
}

test.each([
  ["oxfmt", "no files", {}],
  [
    "oxfmt",
    "another dependency",
    { "package.json": { dependencies: { "prettier-bytes": "1" } } },
  ],
  [
    "oxfmt",
    "only an .editorconfig",
    { ".editorconfig": "[*]\nindent_size = 2" },
  ],
  ["oxfmt", "Prettier in the folder beside it", { "other/.prettierrc": "{}" }],
  [
    "Prettier",
    "a dependency",
    { "app/package.json": { dependencies: { prettier: "3" } } },
  ],
  [
    "Prettier",
    "a dev dependency of the workspace",
    {
      "package.json": { devDependencies: { prettier: "3" } },
      "app/package.json": {},
    },
  ],
  [
    "Prettier",
    "a package.json with a byte-order mark",
    { "package.json": '\uFEFF{"devDependencies":{"prettier":"3"}}' },
  ],
  [
    "Prettier",
    "options in package.json",
    { "package.json": { prettier: { semi: true } } },
  ],
  [
    "Prettier",
    "options in package.yaml",
    { "package.yaml": "prettier:\n  semi: true" },
  ],
  ["Prettier", "an empty configuration", { "app/.prettierrc.toml": "" }],
])("%s formats in a project with %s", async (formatter, _name, files) => {
  expect(await findFormatter(files)).toBe(formatter);
});

test("Prettier formats a handler file and Markdown in any project", async () => {
  expect(await findFormatter({}, "a.ts", { isHandlerFile: true })).toBe(
    "Prettier",
  );
  const cwd = createProject();
  expect(await openWebFormatter({ cwd })(join(cwd, "a.md"), "* a")).toBe(
    "- a\n",
  );
});

test("every name that Prettier reads its configuration from is looked for", () => {
  const source = readFileSync(
    join(repository, "node_modules/prettier/index.mjs"),
    "utf8",
  );
  const names = source.match(
    /(?<=^ {2}")(\.prettierrc|prettier\.config)[\w.]*(?=")/gm,
  );
  expect(names.length).toBeGreaterThan(10);
  expect(STYLE_FILES).toEqual(expect.arrayContaining(names));
});

test("oxfmt lays the output out as an .editorconfig says, the copied runtime too", async () => {
  const cwd = createProject({
    ".editorconfig":
      "[*]\nindent_style = tab\nend_of_line = crlf\nmax_line_length = off\nquote_type = single",
  });
  await generate({ cwd, inputs: ["skills"], out: "out" });
  for (const path of ["skills/server.ts", "runtime/sdk/http.ts"]) {
    const text = readFileSync(join(cwd, "out", path), "utf8");
    expect(text).toMatch(/\r\n\t\w/);
    expect(text).toContain(" from '");
    expect(text).not.toMatch(/\n {2}\w/);
  }
});

test("oxfmt's output is the same code as Prettier's", async () => {
  const outputWith = async (files) => {
    const cwd = createProject(files);
    await generate({
      cwd,
      inputs: ["tasks", "ui"],
      out: "out",
      jsonSchema: true,
    });
    const texts = Object.entries(readFiles(join(cwd, "out")));
    return texts.map(([path, text]) => [path, text.replace(/[\s|]/g, "")]);
  };
  expect(await outputWith({})).toEqual(await outputWith({ ".prettierrc": {} }));
});

test("a template whose text oxfmt cannot parse is refused by name", async () => {
  const cwd = createProject({ "t.hbs": "let let let" });
  const templates = [{ template: "t.hbs", path: "t.ts" }];
  await expect(generate({ cwd, out: "out", templates })).rejects.toThrow(
    /The text for out\/t.ts does not parse/,
  );
});

test("oxfmt, which a deep enough text would crash, formats the deepest and the widest schemas", async () => {
  let deep = { type: "string" };
  for (let depth = 0; depth < 250; depth++)
    deep = { type: "array", items: deep };
  const member = (index) => ({
    type: "object",
    properties: { kind: { const: index } },
    required: ["kind"],
  });
  const wide = {
    anyOf: Array.from({ length: 5000 }, (_, index) => member(index)),
  };
  const cwd = createProject({ "a.json": { $defs: { deep, wide } } });
  const { files } = await generate({ cwd, inputs: ["a.json"], out: "out" });
  expect(files).toContain("out/a/validators.ts");
});
