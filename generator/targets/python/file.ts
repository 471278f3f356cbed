import type { OutputFile } from "../../output-file.js";
import {
  getDeclaration,
  type DeclarationId,
} from "../../plan/declarations/declarations.js";
import type { Vocabulary } from "../../text/template.js";
import { createSourceFile, type Import } from "../shared/source-file.js";
import type { EmitContext } from "./context.js";
import { toFolderName, toNamespaceName } from "./names.js";
import {
  printDocBlock,
  escapeDocText,
  printString,
  printValue,
} from "./text.js";

/** One Python file in the making. Asking for a name imports it, so ask only for what is written. */
export type PythonFile = {
  /** A name from the standard library or an installed package. */
  from(source: string, name: string, local?: string): string;
  /** A name from a file of `runtimes/python/_runtime`. */
  runtime: (file: string, name: string) => string;
  /** A name from a generated file, which may be this one. */
  generated(module: string, file: string, name: string): string;
  /** A definition's model or alias. */
  type: (id: DeclarationId) => string;
  /** Writes the file from `templates/python/NAME.py.hbs`, where `_runtime.FILE` is a source. */
  render(template: string, data: object, more?: Vocabulary): OutputFile;
};

/** The installed packages that generated code may import. Any other source is in the standard library. */
const INSTALLED =
  /^(anyio|mcp|mcp_types|pydantic|pydantic_core|typing_extensions)\b/;

/** Starts `MODULE/NAME.py`. An import that would collide with one of `ownNames` gets another name. `root` is the way from the file to the output's package. */
export function createFile(
  module: { name: string },
  fileName: string,
  context: EmitContext,
  ownNames: Iterable<string> = [],
  root = "..",
): PythonFile {
  const importName = (from: string, name: string, local = name): string =>
    source.use({ source: from.replace(/^(?=_runtime\.)/, root), name, local });
  const source = createSourceFile(
    `${toFolderName(module.name)}/${fileName}.py`,
    {
      importListed: importName,
      printImports: (all) => printImports(all, root),
    },
    ownNames,
  );

  const file: PythonFile = {
    from: importName,
    runtime: (from, name) => importName(`_runtime.${from}`, name),
    generated(owner, from, name) {
      if (owner === module.name)
        return from === fileName ? name : `${importName(".", from)}.${name}`;
      const namespace = source.use({
        source: root + toFolderName(owner),
        name: from,
        local: toNamespaceName(owner, from),
      });
      return `${namespace}.${name}`;
    },
    type: (id) =>
      file.generated(
        getDeclaration(id, context.declarations).module,
        "types",
        context.typeName(id),
      ),
    render: (template, data, more) =>
      source.render(`python/${template}.py`, data, {
        helpers: {
          type: file.type,
          string: printString,
          literal: printValue,
          text: escapeDocText,
          ...more?.helpers,
        },
        blocks: { doc: printDocBlock, ...more?.blocks },
      }),
  };
  return file;
}

// The order below is the one that Ruff's import rule asks for.

const natural = new Intl.Collator("en", { numeric: true }).compare;

function printImports(imports: Import[], root: string): string {
  const countDots = (source: string) => /^\.*/.exec(source)?.[0].length ?? 0;
  const sources = [...new Set(imports.map(({ source }) => source))].sort(
    (a, b) => countDots(b) - countDots(a) || (a < b ? -1 : 1),
  );
  const findSection = (source: string) => {
    if (countDots(source) > 0 || source.startsWith(root)) return "own";
    return INSTALLED.test(source) ? "installed" : "standard";
  };
  return ["standard", "installed", "own"]
    .map((section) =>
      sources
        .filter((source) => findSection(source) === section)
        .flatMap((from) =>
          printLines(imports.filter(({ source }) => source === from)),
        )
        .join(""),
    )
    .filter(Boolean)
    .join("\n");
}

/** Constants come before classes, and classes before functions. */
function rankName(name: string): number {
  return /^[A-Z\d_]{2,}$/.test(name) ? 0 : /^[A-Z]/.test(name) ? 1 : 2;
}

function compareImportedNames(a: string, b: string): number {
  return rankName(a) - rankName(b) || natural(a, b);
}

/** In `__all__`, unlike an import, a capital sorts before every small letter: `CallTool`, then `Callback`. */
export function compareExportedNames(a: string, b: string): number {
  const pad = (name: string) =>
    name.replace(/\d+/g, (digits) => digits.padStart(20, "0"));
  return rankName(a) - rankName(b) || (pad(a) < pad(b) ? -1 : 1);
}

/** A renamed import has a line of its own. */
function printLines(imports: Import[]): string[] {
  const sorted = imports.toSorted((a, b) =>
    compareImportedNames(a.name, b.name),
  );
  const plain = sorted.filter(({ name, local }) => name === local);
  return sorted.flatMap((each) => {
    const { source, name, local } = each;
    if (name !== local) return `from ${source} import ${name} as ${local}\n`;
    if (each !== plain[0]) return [];
    return `from ${source} import ${plain.map((other) => other.name).join(", ")}\n`;
  });
}
