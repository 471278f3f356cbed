import type { HelperOptions } from "handlebars";
import { createNamer } from "../../model/namer.js";
import type { OutputFile } from "../../output-file.js";
import { render, type Vocabulary } from "../../text/template.js";

export type Import = {
  /** Where it comes from, as the language writes that. */
  source: string;
  name: string;
  /** What the file calls it. By default that is `name`, unless the file has such a name already. */
  local: string;
  /** Whether the file needs it only for its types. */
  typeOnly: boolean;
};

/** How a language's files are written. */
export type Syntax = {
  /** The import statements, each on a line of its own. */
  printImports(imports: Import[]): string;
  /** Imports a name that a template lists, from the source that it gives. */
  importListed(source: string, name: string): string;
};

/** One file in the making. Printing a symbol imports it, so the file imports exactly what it uses. */
export type SourceFile = {
  /** Imports a symbol, and gives the name to write. */
  use(symbol: Pick<Import, "source" | "name"> & Partial<Import>): string;
  /**
   * Writes the file from `templates/NAME.hbs`. The template's `{{#imports}}` block marks
   * where the imports go, and its `{{from "SOURCE" "A B"}}` lines list the symbols
   * that the rest may print as `{{A}}`.
   */
  render(template: string, data: object, vocabulary?: Vocabulary): OutputFile;
};

/** No text from a schema reaches a file with a control character in it. */
const IMPORTS = "\0";

/** Starts the file at `path`. An import never takes one of `ownNames`. */
export function createSourceFile(
  path: string,
  syntax: Syntax,
  ownNames: Iterable<string> = [],
): SourceFile {
  const claim = createNamer({ taken: ownNames });
  const imports = new Map<string, Import>();

  return {
    use({ source, name, local = name, typeOnly = false }) {
      const key = `${source}\n${name}`;
      const entry = imports.get(key) ?? {
        source,
        name,
        local: claim(local),
        typeOnly,
      };
      entry.typeOnly &&= typeOnly;
      imports.set(key, entry);
      return entry.local;
    },

    render(template, data, { helpers, blocks = {} } = {}) {
      const listed = new Map<string, string>();
      const text = render(template, data, {
        blocks,
        helpers: {
          ...helpers,
          imports(this: unknown, { fn }: HelperOptions) {
            fn(this);
            return IMPORTS;
          },
          from(source: string, names: string) {
            for (const name of names.split(/\s+/)) listed.set(name, source);
          },
          // Handlebars calls this for a name that has no value, which it would print as nothing.
          helperMissing(...given: unknown[]) {
            const { name } = given.at(-1) as { name: string };
            const source = listed.get(name);
            if (source) return syntax.importListed(source, name);
            throw new Error(
              `The template ${template} has no value for ${name}`,
            );
          },
        },
      });
      // The imports are known only once the rest is printed. Without any, their blank line goes too.
      const statements = syntax.printImports([...imports.values()]);
      const whole = statements
        ? text.replace(IMPORTS, () => statements)
        : text.replace(`${IMPORTS}\n`, "");
      // Handlebars also indents the empty lines of a block.
      return { path, text: `${whole.replace(/^ +$/gm, "").trimEnd()}\n` };
    },
  };
}
