import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { testedRange } from "../../own-package.js";
import {
  carriedRuntime,
  RUNTIME_PACKAGE,
  versionModules,
} from "../../runtime-package.js";
import type { EmitOptions, OutputFile } from "./context.js";
import { toSpecifier } from "./file.js";

// Reads and rewrites the imports of a file that is text already.

/** An import or export declaration. It must start its line, so that text from a schema in a string or comment never matches. */
const DECLARATION =
  /^((?:import|export)\s[^;"'`()=]*?\bfrom\s*|import\s*)(["'])([^"'\n]+)\2/gm;
const IMPORT_CALL = /(\bimport\(\s*)(["'])([^"'\n]+)\2/g;

/** A specifier that names a file by its place in the output folder. */
const BY_PLACE = new RegExp(
  `^(?:#generated/|#(?=runtime/)|${RUNTIME_PACKAGE}/)(.+)`,
);

export const isTypeScript = (path: string) => /\.tsx?$/.test(path);

/** The output file that a specifier means. Undefined for a package, or for data such as JSON. */
function resolveImport(from: string, source: string): string | undefined {
  const path = /^\.\.?\//.test(source)
    ? posix.join(posix.dirname(from), source)
    : BY_PLACE.exec(source)?.[1];
  if (path === undefined || !/^(\.[jt]s)?$/.test(posix.extname(path))) return;
  return `${path.replace(/\.[jt]s$/, "")}.ts`;
}

function choosePatterns(path: string): RegExp[] {
  if (!isTypeScript(path)) return [];
  // In a generated file, `import(` can only be text from a schema.
  const isHandWritten = /^runtime\/|^[^/]+\/kit\//.test(path);
  return isHandWritten ? [DECLARATION, IMPORT_CALL] : [DECLARATION];
}

function listSpecifiers({ path, text }: OutputFile): string[] {
  return choosePatterns(path).flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap((match) => match[3] ?? []),
  );
}

/** The output files that a file imports. */
export function listImportedFiles(file: OutputFile): string[] {
  return listSpecifiers(file).flatMap(
    (source) => resolveImport(file.path, source) ?? [],
  );
}

/** The file with its imports of other output files written as the options say. Those that `accepts` refuses stay as they are. */
export function placeImports(
  { path, text }: OutputFile,
  options: EmitOptions,
  accepts: (imported: string, source: string) => boolean = () => true,
): OutputFile {
  const rewrite = (all: string, start: string, quote: string, from: string) => {
    const imported = resolveImport(path, from);
    return imported && accepts(imported, from)
      ? start + quote + toSpecifier(path, imported, options) + quote
      : all;
  };
  return {
    path,
    text: choosePatterns(path).reduce(
      (each, pattern) => each.replace(pattern, rewrite),
      text,
    ),
  };
}

/** A file that runs code of the runtime package first imports the module that names the oldest version that will do. */
export function addVersionImport({ path, text }: OutputFile): OutputFile {
  const runsPackage = [...text.matchAll(DECLARATION)].some(
    ([, start = "", , source = ""]) =>
      source.startsWith(`${RUNTIME_PACKAGE}/`) && !/^\w+ type\b/.test(start),
  );
  if (!runsPackage) return { path, text };
  const name = versionModules().at(-1) ?? "";
  return { path, text: `import "${RUNTIME_PACKAGE}/${name}";\n${text}` };
}

/** The packages that files import, at the versions that the runtime and the kits are tested with. */
export function listPackages(files: OutputFile[]): Record<string, string> {
  const names = files.flatMap(listSpecifiers).flatMap((source) => {
    if (isBuiltin(source)) return "@types/node";
    return /^(@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(source)?.[0] ?? [];
  });
  return Object.fromEntries(
    [...new Set(names)]
      .sort()
      .map((name) => [
        name,
        name === RUNTIME_PACKAGE
          ? `file:${carriedRuntime().tarball}`
          : (testedRange(name) ?? "latest"),
      ]),
  );
}
