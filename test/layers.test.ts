import { join, posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { readFiles, repository } from "./support/folders.js";

const BASE = ["options", "own-package", "model", "diagnostics"];

/**
 * The parts that each part may import. One that is not listed, such as `diff`,
 * may import any stage. "type" before a name allows its types alone.
 */
const MAY_IMPORT = {
  runtime: [],
  generated: ["runtime"],
  kits: ["generated", "runtime"],
  options: [],
  "own-package": [],
  model: [],
  diagnostics: ["model"],
  load: BASE,
  analyse: [...BASE, "type load"],
  emit: BASE,
  format: BASE,
  write: [...BASE, "type emit"],
};
const SHIPPED = ["runtime", "generated", "kits"];
const TOP = ["commands", "prebuild", "index", "cli"];

/** A layer, or a stage of the generator. */
function partOf(path) {
  const [layer, stage] = path.split("/");
  return layer === "generator" ? posix.parse(stage).name : layer;
}

function isAllowed({ from, to, typeOnly }) {
  const allowed = MAY_IMPORT[from];
  if (allowed) {
    return allowed.includes(to) || (typeOnly && allowed.includes(`type ${to}`));
  }
  const isGenerator = ![...SHIPPED, "test", "examples", "bench"].includes(to);
  return isGenerator && TOP.indexOf(to) <= TOP.indexOf(from);
}

/** The imports that leave their part. */
function crossings(files) {
  return Object.entries(files).flatMap(([path, text]) =>
    ts
      .preProcessFile(text)
      .importedFiles.filter(({ fileName }) => /^[.#]/.test(fileName))
      .map(({ fileName, pos }) => ({
        path,
        from: partOf(path),
        to: partOf(
          fileName.startsWith("#")
            ? fileName.slice(1)
            : posix.join(posix.dirname(path), fileName),
        ),
        typeOnly: /\b(import|export) type [^;]*$/.test(text.slice(0, pos)),
      }))
      .filter(({ from, to }) => from !== to),
  );
}

const sources = Object.fromEntries(
  ["generator", ...SHIPPED].flatMap((layer) =>
    Object.entries(readFiles(join(repository, layer)))
      .filter(([path]) => path.endsWith(".ts"))
      .map(([path, text]) => [`${layer}/${path}`, text]),
  ),
);

test("every import between layers and stages is an allowed one", () => {
  expect(crossings(sources).filter((edge) => !isAllowed(edge))).toEqual([]);
});

test("no part imports itself by way of others", () => {
  const edges = crossings(sources);
  const circular = edges.filter((start) => {
    const reached = new Set([start.to]);
    for (const part of reached) {
      for (const { from, to } of edges) if (from === part) reached.add(to);
    }
    return reached.has(start.from);
  });
  expect(circular).toEqual([]);
});

test.each([
  ["runtime/a.ts", 'import "#generated/core/types.js";'],
  ["generated/core/a.ts", 'export * from "../../kits/a.js";'],
  ["generator/diff/a.ts", 'import type { A } from "#runtime/a.js";'],
  ["generator/emit/a.ts", 'await import("../load/load.js");'],
  ["generator/analyse/a.ts", 'import { load } from "../load/load.js";'],
  ["generator/commands/a.ts", 'import { print } from "../cli/terminal.js";'],
])("%s may not %s", (path, text) => {
  expect(crossings({ [path]: text }).map(isAllowed)).toEqual([false]);
});
