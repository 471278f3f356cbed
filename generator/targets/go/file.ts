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
import { LOCAL_NAMES } from "./names.js";
import {
  escapeComment,
  printComment,
  printJsonText,
  printString,
} from "./text.js";

/** The module of `runtimes/go`, which stands for the output folder in templates and hand-written code. */
export const OWN_MODULE = "generated";

/** One Go file in the making. Asking for a name imports its package, so ask only for what is written. */
export type GoFile = {
  /** What the file calls a package. */
  use(source: string): string;
  /** A name in the package of a module's types. */
  inTypes(module: string, name: string): string;
  /** A name in the package of a module's server and client. */
  inBindings(module: string, name: string): string;
  /** A declaration's type. */
  type: (id: DeclarationId) => string;
  /** The `wire.Check` of a key in a module's embedded schema. */
  check(module: string, key: string): string;
  /** Writes the file from `templates/go/NAME.go.hbs`. There, `{{from "context" "context"}}` lists a package. */
  render(template: string, data: object, more?: Vocabulary): OutputFile;
};

/** The folder of a module's server and client: `notes/notesmcp`. */
export function toBindingsFolder(
  module: string,
  { getPackage }: Pick<EmitContext, "getPackage">,
): string {
  return `${getPackage(module)}/${getPackage(module)}mcp`;
}

export function createFile(
  path: string,
  context: EmitContext,
  ownNames: string[] = [],
): GoFile {
  const { root, getPackage } = context;
  const use = (from: string) =>
    source.use({
      source: from.startsWith(`${OWN_MODULE}/`)
        ? root + from.slice(OWN_MODULE.length)
        : from,
      name: posix.basename(from),
    });
  const source = createSourceFile(
    path,
    {
      importListed: use,
      printImports: (imports) => printImports(imports, root),
    },
    [...LOCAL_NAMES, ...ownNames],
  );
  const qualify = (folder: string, name: string) =>
    folder === posix.dirname(path)
      ? name
      : `${use(`${OWN_MODULE}/${folder}`)}.${name}`;

  const file: GoFile = {
    use,
    inTypes: (module, name) => qualify(getPackage(module), name),
    inBindings: (module, name) =>
      qualify(toBindingsFolder(module, context), name),
    type: (id) =>
      file.inTypes(
        getDeclaration(id, context.declarations).module,
        context.getName(id),
      ),
    check: (module, key) =>
      `${file.inTypes(module, context.getSchemaName(module))}.Check(${printString(key)})`,
    render: (template, data, more) =>
      source.render(
        `go/${template}.go`,
        { ...data, package: posix.basename(posix.dirname(path)) },
        {
          helpers: {
            type: file.type,
            string: printString,
            strings: (items: string[]) =>
              `[]string{${items.map(printString).join(", ")}}`,
            jsonText: printJsonText,
            text: escapeComment,
            ...more?.helpers,
          },
          blocks: { doc: printDocs, ...more?.blocks },
        },
      ),
  };
  return file;
}

function printDocs({
  description,
  deprecated,
}: Omit<Docs, "deprecated"> & { deprecated?: boolean }): string {
  const notice =
    deprecated && "Deprecated: The schema marks this as deprecated.";
  return printComment([description, notice].filter(Boolean).join("\n\n"));
}

/** The standard library comes first, then other modules, and then the output's own packages. */
function printImports(imports: Import[], root: string): string {
  const findGroup = ({ source }: Import) => {
    if (source.startsWith(`${root}/`)) return 2;
    return /^[^/]*\./.test(source) ? 1 : 0;
  };
  const groups = [0, 1, 2].map((group) =>
    imports
      .filter((each) => findGroup(each) === group)
      .sort((a, b) => (a.source < b.source ? -1 : 1))
      .map(
        ({ source, name, local }) =>
          `\t${local === name ? "" : `${local} `}${printString(source)}\n`,
      )
      .join(""),
  );
  return imports.length > 0
    ? `import (\n${groups.filter(Boolean).join("\n")})\n`
    : "";
}
