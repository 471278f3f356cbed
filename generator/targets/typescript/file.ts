import { posix } from "node:path";
import { cached } from "../../model/cached.js";
import type { DefinitionId } from "../../model/schema.js";
import type { OutputFile } from "../../output-file.js";
import { RUNTIME_PACKAGE } from "../../runtime-package.js";
import type { Vocabulary } from "../../text/template.js";
import { createSourceFile, type Import } from "../shared/source-file.js";
import type { EmitContext, EmitOptions } from "./context.js";
import { nameNamespace, nameValidator } from "./names.js";
import {
  escapeComment,
  printDocComment,
  printKey,
  printString,
  printValue,
} from "./text.js";

/**
 * One TypeScript file in the making. Each function imports a symbol, and gives the text to write.
 * Generated files are imported as namespaces, so no name in a schema can clash with another
 * module's, the runtime's or a global.
 */
export type TypeScriptFile = {
  /** A definition's type: `types.Note`, `core.Tool`, or `Note` inside its own file. */
  type: (id: DefinitionId) => string;
  /** A definition's Standard Schema: `validators.NoteSchema`. */
  validator: (id: DefinitionId) => string;
  /** Any export of a generated file, such as `("core", "validators", "checkTool")`. */
  generated(
    module: string,
    file: string,
    name: string,
    typeOnly?: boolean,
  ): string;
  /** An export of `runtime/FILE.ts`. One that starts with a capital is a type. */
  runtime(file: string, name: string): string;
  /** Writes the file from `templates/typescript/NAME.ts.hbs`. */
  render(template: string, data: object, more?: Vocabulary): OutputFile;
};

const NAMESPACE = "*";

/** The one class that generated code imports. Any other name that starts with a capital is a type. */
const CLASSES = ["McpJsonRpcError"];

/** Starts the file at `path`. An import never takes one of `ownNames`. */
export function createFile(
  path: string,
  context: EmitContext,
  ownNames: string[] = [],
): TypeScriptFile {
  const locate = cached((file: string) =>
    toSpecifier(path, `${file}.ts`, context),
  );
  /** `from` is a package, or a file of the runtime. */
  const importNamed = (from: string, name: string): string =>
    source.use({
      source: from.startsWith("runtime/") ? locate(from) : from,
      name,
      typeOnly: /^[A-Z]/.test(name) && !CLASSES.includes(name),
    });
  const source = createSourceFile(
    path,
    {
      importListed: importNamed,
      printImports: (imports) => printImports(imports, locate),
    },
    ownNames,
  );

  const file: TypeScriptFile = {
    generated(module, fileName, name, typeOnly = false) {
      if (`${module}/${fileName}.ts` === path) return name;
      const namespace = source.use({
        source: `${module}/${fileName}`,
        name: NAMESPACE,
        local: nameNamespace(module, fileName, posix.dirname(path)),
        typeOnly,
      });
      return `${namespace}.${name}`;
    },
    type: (id) =>
      file.generated(
        context.lookup(id).module,
        "types",
        context.typeName(id),
        true,
      ),
    validator: (id) =>
      file.generated(
        context.lookup(id).module,
        "validators",
        nameValidator(context.typeName(id)),
      ),
    runtime: (from, name) => importNamed(`runtime/${from}`, name),
    render: (template, data, more) =>
      source.render(`typescript/${template}.ts`, data, {
        helpers: {
          type: file.type,
          validator: file.validator,
          specifier: (target: string) => printString(locate(target)),
          string: printString,
          literal: printValue,
          key: printKey,
          text: escapeComment,
          ...more?.helpers,
        },
        blocks: { doc: printDocComment, ...more?.blocks },
      }),
  };
  return file;
}

/** Whether a file or folder of the output comes from the runtime package. */
export function isPackaged(path: string, { packaged = [] }: EmitOptions) {
  return packaged.includes(path.replace(/\/.*/, ""));
}

/** How one output file imports another. Both paths are relative to the output folder and end in `.ts`. */
export function toSpecifier(
  from: string,
  to: string,
  options: EmitOptions,
): string {
  if (isPackaged(to, options)) {
    return `${RUNTIME_PACKAGE}/${to.replace(/\.ts$/, "")}`;
  }
  const ending =
    options.importExtension === "none" ? "" : `.${options.importExtension}`;
  const target = to.replace(/\.ts$/, ending);
  if (options.runtimeImport && to.startsWith("runtime/")) {
    return `${options.runtimeImport}/${target.slice("runtime/".length)}`;
  }
  const relative = posix.relative(`/${posix.dirname(from)}`, `/${target}`);
  return relative.startsWith("../") ? relative : `./${relative}`;
}

/** Named imports come first, and then the namespaces of generated files. */
function printImports(
  imports: Import[],
  locate: (file: string) => string,
): string {
  const compare = (a: string, b: string) => (a < b ? -1 : +(a > b));
  const sorted = imports.toSorted(
    (a, b) => compare(a.source, b.source) || compare(a.name, b.name),
  );
  const named = sorted.filter(({ name }) => name !== NAMESPACE);
  const statement = (clause: string, from: string, typeOnly: boolean) =>
    `import ${typeOnly ? "type " : ""}${clause} from ${printString(from)};\n`;
  return [
    ...[...new Set(named.map(({ source }) => source))].map((from) => {
      const symbols = named.filter(({ source }) => source === from);
      const allTypes = symbols.every(({ typeOnly }) => typeOnly);
      const list = symbols.map(
        ({ name, local, typeOnly }) =>
          (typeOnly && !allTypes ? "type " : "") +
          (name === local ? name : `${name} as ${local}`),
      );
      return statement(`{ ${list.join(", ")} }`, from, allTypes);
    }),
    ...sorted
      .filter(({ name }) => name === NAMESPACE)
      .map(({ source, local, typeOnly }) =>
        statement(`* as ${local}`, locate(source), typeOnly),
      ),
  ].join("");
}
