import type { Module } from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import type { OutputFile } from "../../output-file.js";
import type { EmitContext } from "./context.js";
import { createNamer, folderName, namespaceName } from "./names.js";
import { docstring } from "./text.js";

/** One Python file in the making. Asking for a name imports it, so ask only for what is written. */
export type PythonFile = {
  /** A name from the standard library or an installed package. */
  from(source: string, name: string): string;
  /** A name from a file of `runtimes/python/_runtime`. */
  runtime: (file: string, name: string) => string;
  /** A name from a generated file, which may be this one. */
  generated(module: string, file: string, name: string): string;
  /** A definition's model or alias. */
  type(id: DefinitionId): string;
  /** The whole file: its docstring, its imports and the body. */
  finish(description: string, body: string): OutputFile;
};

/** The installed packages that generated code may import. Any other source is in the standard library. */
const INSTALLED =
  /^(anyio|mcp|mcp_types|pydantic|pydantic_core|typing_extensions)\b/;

/** Starts `MODULE/NAME.py`. An import that would collide with one of `ownNames` gets another name. `root` is the way from the file to the output's package. */
export function createFile(
  module: Pick<Module, "name">,
  fileName: string,
  context: EmitContext,
  ownNames: Iterable<string> = [],
  root = "..",
): PythonFile {
  const claim = createNamer(ownNames);
  /** The local name of each imported name, by source. */
  const sources = new Map<string, Map<string, string>>();

  function from(source: string, name: string, wanted = name): string {
    const names = sources.get(source) ?? new Map<string, string>();
    const local = names.get(name) ?? claim(wanted);
    sources.set(source, names.set(name, local));
    return local;
  }

  function generated(owner: string, file: string, name: string): string {
    if (owner !== module.name) {
      const source = root + folderName(owner);
      return `${from(source, file, namespaceName(owner, file))}.${name}`;
    }
    return file === fileName ? name : `${from(".", file)}.${name}`;
  }

  return {
    from: (source, name) => from(source, name),
    runtime: (file, name) => from(`${root}_runtime.${file}`, name),
    generated,
    type: (id) =>
      generated(context.lookup(id).module, "types", context.typeName(id)),
    finish(description, body) {
      const blocks = [
        docstring(description).join("\n"),
        "from __future__ import annotations",
        ...importBlocks(sources),
        body.trim(),
      ];
      return {
        path: `${folderName(module.name)}/${fileName}.py`,
        text: `${blocks.filter(Boolean).join("\n\n")}\n`,
      };
    },
  };
}

// The order below is the one that Ruff's import rule asks for.

const natural = new Intl.Collator("en", { numeric: true }).compare;

function importBlocks(sources: Map<string, Map<string, string>>): string[] {
  const dots = (source: string) => /^\.*/.exec(source)?.[0].length ?? 0;
  const sorted = [...sources].sort(
    ([a], [b]) => dots(b) - dots(a) || (a < b ? -1 : 1),
  );
  const sectionOf = (source: string) =>
    dots(source) > 0
      ? "own"
      : INSTALLED.test(source)
        ? "installed"
        : "standard";
  return ["standard", "installed", "own"].map((section) =>
    sorted
      .filter(([source]) => sectionOf(source) === section)
      .flatMap(([source, names]) => importLines(source, names))
      .join("\n"),
  );
}

/** Constants come before classes, and classes before functions. */
export function compareImportedNames(a: string, b: string): number {
  const rank = (name: string) =>
    /^[A-Z\d_]{2,}$/.test(name) ? 0 : /^[A-Z]/.test(name) ? 1 : 2;
  return rank(a) - rank(b) || natural(a, b);
}

/** A renamed import has a line of its own. */
function importLines(source: string, names: Map<string, string>): string[] {
  const sorted = [...names].sort(([a], [b]) => compareImportedNames(a, b));
  const plain = sorted.filter(([name, local]) => name === local);
  return sorted.flatMap((entry) => {
    const [name, local] = entry;
    if (name !== local) return `from ${source} import ${name} as ${local}`;
    if (entry !== plain[0]) return [];
    return `from ${source} import ${plain.map(([each]) => each).join(", ")}`;
  });
}
