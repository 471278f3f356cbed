import { join, posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import {
  DEFAULT_LANGUAGE,
  LANGUAGE_NAMES,
  LANGUAGES,
} from "../generator/languages.js";
import { readFiles, repository } from "./support/folders.js";

/** What every stage of the generator may use. */
const BASE = [
  "languages",
  "options",
  "own-package",
  "runtime-package",
  "output-file",
  "replace-file",
  "text",
  "model",
  "diagnostics",
];
const STAGES = [
  ...BASE,
  "values",
  "load",
  "analyse",
  "plan",
  "format",
  "write",
  "targets",
  "targets/*",
  "tools",
  "tools/*",
];

/**
 * The parts that each part may import. `targets/*` is any one target, and
 * `targets` what they share. "type" before a name allows its types alone.
 */
const MAY_IMPORT = {
  runtime: [],
  generated: ["runtime"],
  kits: ["generated", "runtime"],
  mock: ["runtime", "model", "type plan", "type tools/*"],
  languages: [],
  options: ["type languages"],
  "own-package": [],
  "runtime-package": ["own-package"],
  "output-file": [],
  "replace-file": [],
  model: [],
  text: ["own-package", "model"],
  diagnostics: ["model"],
  values: ["model"],
  load: BASE,
  analyse: [...BASE, "values", "type load"],
  plan: [...BASE, "values"],
  targets: [...BASE, "plan", "format", "targets/*"],
  "targets/*": [...BASE, "values", "plan", "targets", "type format"],
  tools: [...BASE, "values", "type load"],
  "tools/*": [...BASE, "values", "plan", "tools", "type load"],
  format: BASE,
  write: BASE,
  scripts: STAGES,
  scaffold: STAGES,
  commands: [...STAGES, "scaffold"],
  index: [...STAGES, "commands"],
  cli: [...STAGES, "commands", "index"],
};

/** A shipped layer, a stage of the generator, one target or one tool. */
function findPart(path) {
  const [layer, stage, inner, deeper] = path.split("/");
  if (layer === "runtimes") return inner;
  if (layer !== "generator") return layer;
  const isOneOfMany =
    ["targets", "tools"].includes(stage) && deeper && inner !== "shared";
  return isOneOfMany ? `${stage}/${inner}` : posix.parse(stage).name;
}

function isAllowed({ from, to, typeOnly }) {
  if (findPart(from) === findPart(to)) return true;
  const [source, target] = [from, to].map((path) =>
    findPart(path).replace(/\/.*/, "/*"),
  );
  const allowed = MAY_IMPORT[source];
  return (
    allowed.includes(target) || (typeOnly && allowed.includes(`type ${target}`))
  );
}

/** The imports among the project's own files. */
function listImports(files) {
  return Object.entries(files).flatMap(([from, text]) =>
    ts
      .preProcessFile(text)
      .importedFiles.filter(({ fileName }) => /^[.#]/.test(fileName))
      .map(({ fileName, pos }) => ({
        from,
        to: (fileName.startsWith("#")
          ? fileName.slice(1).replace(/^runtime/, "runtimes/typescript/runtime")
          : posix.join(posix.dirname(from), fileName)
        ).replace(/\.js$/, ".ts"),
        typeOnly: /\b(import|export) type [^;]*$/.test(text.slice(0, pos)),
      })),
  );
}

/** The imports that lead back to their own file. Imports of types count too. */
function findCircles(imports) {
  const targets = new Map();
  for (const { from, to } of imports)
    targets.set(from, [...(targets.get(from) ?? []), to]);
  return imports.filter(({ from, to }) => {
    const reached = new Set([to]);
    for (const file of reached) {
      for (const next of targets.get(file) ?? []) reached.add(next);
    }
    return reached.has(from);
  });
}

const sources = Object.fromEntries(
  ["generator", "runtimes/typescript", "generated", "kits", "scripts"].flatMap(
    (layer) =>
      Object.entries(readFiles(join(repository, layer)))
        .filter(([path]) => path.endsWith(".ts"))
        .map(([path, text]) => [`${layer}/${path}`, text]),
  ),
);
const imports = listImports(sources);

/** The generator's files whose text matches. */
function findFiles(pattern) {
  return Object.keys(sources)
    .filter(
      (path) => path.startsWith("generator/") && pattern.test(sources[path]),
    )
    .map((path) => path.slice("generator/".length))
    .sort();
}

test("every import between parts is an allowed one", () => {
  expect(imports.filter((each) => !isAllowed(each))).toEqual([]);
});

test("no files import each other in a circle", () => {
  expect(findCircles(imports)).toEqual([]);
  const pair = {
    "kits/a.ts": 'import "./b.js";',
    "kits/b.ts": 'import type { A } from "./a.js";',
  };
  expect(findCircles(listImports(pair))).toHaveLength(2);
});

test.each([
  ["runtimes/typescript/runtime/a.ts", 'import "#generated/core/types.js";'],
  ["generated/core/a.ts", 'export * from "../../kits/a.js";'],
  ["generator/model/a.ts", 'import "../values/evaluate.js";'],
  ["generator/tools/diff/a.ts", 'import type { A } from "#runtime/a.js";'],
  ["generator/tools/diff/a.ts", 'import "../lint/lint.js";'],
  ["generator/tools/diff/a.ts", 'import "../../targets/markdown/target.js";'],
  ["generator/targets/markdown/a.ts", 'import "../typescript/names.js";'],
  ["generator/targets/markdown/a.ts", 'await import("../../load/load.js");'],
  ["generator/write/a.ts", 'import type { A } from "../targets/target.js";'],
  ["generator/analyse/a.ts", 'import { load } from "../load/load.js";'],
  ["generator/commands/a.ts", 'import { print } from "../cli/terminal.js";'],
])("%s may not %s", (path, text) => {
  expect(listImports({ [path]: text }).map(isAllowed)).toEqual([false]);
});

test.each(LANGUAGE_NAMES.filter((name) => name !== DEFAULT_LANGUAGE))(
  "%s is named only in its own folders and in the list",
  (name) => {
    const mention = new RegExp(
      `\\b${LANGUAGES[name]}\\b|["/]${name}["/]|\\.${name}\\b`,
    );
    const outside = Object.keys(sources).filter(
      (path) => !path.includes(`/${name}/`) && mention.test(sources[path]),
    );
    // The loader also tells whoever gives it a Python file as a schema what to give it instead.
    expect(
      outside.filter((path) => path !== "generator/load/document.ts"),
    ).toEqual(["generator/languages.ts"]);
  },
);

test("only the view of the model knows of TypeScript", () => {
  const mentions = findFiles(/TypeScript|\.symbol\b/);
  expect(
    mentions.filter((path) => /^(model|values|analyse|tools)\//.test(path)),
  ).toEqual(["model/view.ts"]);
});

test("no target but TypeScript reads a raw schema, and its types do not either", () => {
  const readers = findFiles(
    /\.schema\b|import [^;]*\bSchema(Object)?\b[^;]* from|model\/(parts|dispatch|variants)\.js/,
  ).filter((path) => path.startsWith("targets/"));
  expect(readers).not.toEqual([]);
  expect(
    readers.filter((path) => !/^targets\/typescript\/(?!types\/)/.test(path)),
  ).toEqual([]);
});

test("one function multiplies unions out, for the shapes, the sampler and diff", () => {
  expect(findFiles(/\blistSplits\(/)).toEqual([
    "model/splits.ts",
    "model/variants.ts",
  ]);
  expect(findFiles(/\bexpand\(/)).toEqual(
    expect.arrayContaining([
      "analyse/shapes/shapes.ts",
      "tools/diff/compare/variants.ts",
      "values/typed-variants.ts",
    ]),
  );
});

test("Ajv checks only the project's own file formats, never a user's values", () => {
  expect(
    findFiles(/["']ajv["'/]/).filter((path) => !path.startsWith("load/")),
  ).toEqual([]);
});
