import { posix } from "node:path";
import type { OutputFile } from "../../output-file.js";
import {
  getDeclaration,
  type DeclarationId,
  type Docs,
} from "../../plan/declarations/declarations.js";
import type { Vocabulary } from "../../text/template.js";
import { createSourceFile, type Import } from "../shared/source-file.js";
import type { EmitContext } from "./context.js";
import {
  escapeComment,
  printDocComment,
  printJsonText,
  printString,
} from "./text.js";

/** One Rust file in the making, in the folder of a module. */
export type RustFile = {
  /** Imports an item, such as `Value` from `serde_json`. Gives its whole path if the file has a type of that name. */
  use(source: string, name: string): string;
  /** The path to a declaration's type. */
  type: (id: DeclarationId) => string;
  /** Writes the file from `templates/rust/NAME.rs.hbs`. There, `{{from "serde_json" "Value"}}` lists an item. */
  render(template: string, data: object, more?: Vocabulary): OutputFile;
};

/** These are in scope everywhere, unless a file declares their names. */
const PRELUDE =
  /^std::(?:boxed|convert|default|option|result|string|vec)(?:::|$)/;

/** `ownNames` are the types that the file declares. Such a file imports the modules that it names, and others spell whole paths. */
export function createFile(
  path: string,
  context: EmitContext,
  ownNames?: ReadonlySet<string>,
): RustFile {
  const use = (from: string, name: string) => {
    if (ownNames?.has(name)) return `${from}::${name}`;
    return PRELUDE.test(from) ? name : source.use({ source: from, name });
  };
  const source = createSourceFile(path, { importListed: use, printImports });

  function type(id: DeclarationId): string {
    const { module } = getDeclaration(id, context.declarations);
    const [folder, name] = [context.getFolder(module), context.getName(id)];
    if (folder === posix.dirname(path))
      return ownNames ? name : `super::${name}`;
    return ownNames
      ? `${use("super::super", folder)}::${name}`
      : `super::super::${folder}::${name}`;
  }

  return {
    use,
    type,
    render: (template, data, more) =>
      tidy(
        source.render(`rust/${template}.rs`, data, {
          helpers: {
            type,
            string: printString,
            jsonText: printJsonText,
            text: escapeComment,
            ...more?.helpers,
          },
          blocks: {
            doc: printDocs,
            moduleDoc: (text?: string) => printDocComment(text, "//!"),
            ...more?.blocks,
          },
        }),
      ),
  };
}

function printDocs({
  description,
  deprecated,
}: Omit<Docs, "deprecated"> & { deprecated?: boolean }): string {
  return printDocComment(description) + (deprecated ? "#[deprecated]\n" : "");
}

function printImports(imports: Import[]): string {
  const sources = [...new Set(imports.map(({ source }) => source))].sort();
  return sources
    .map((from) => {
      const names = imports.filter(({ source }) => source === from);
      const list = names.map(({ name }) => name).sort();
      return `use ${from}::${list.length > 1 ? `{${list.join(", ")}}` : list.join()};\n`;
    })
    .join("");
}

/** A template puts a blank line before each item of a loop, which the first item of a block does not need. */
function tidy({ path, text }: OutputFile): OutputFile {
  return { path, text: text.replace(/^( *(?:impl|pub) .*\{\n)\n/gm, "$1") };
}
