import { realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { getLibFiles, ts } from "@ts-morph/common";
import type { Position } from "../../model/position.js";
import { SHIPPED_TYPES } from "../../own-package.js";
import { readBytes, findKind } from "../disk.js";
import { decode, type Content } from "../document.js";
import { isTypeScript } from "../forms.js";
import { readContent, showPath, type Reader } from "../reader.js";
import { readImportOptions, isInPackage } from "./imports.js";

/** Stands for the folder of the compiler's own declarations, which are in memory. */
const LIBRARY = "/mcp-extgen-typescript-library/";

/** Stands for the types that this package ships, so that `mcp-extgen/types/core` is found where the package is not installed. */
const SHIPPED = "/node_modules/mcp-extgen-shipped-types/";

/** A schema file and what it imports, as the compiler sees them, beside the `others`. Nothing is emitted or run. */
export function createProgram(
  reader: Reader,
  entry: Content,
  others: string[],
): ts.Program {
  const library = new Map(
    getLibFiles().map(({ fileName, text }) => [LIBRARY + fileName, text]),
  );
  const watch = (path: string) => reader.files.add(resolve(path));
  const onDisk = (path: string) =>
    path.startsWith(SHIPPED)
      ? join(SHIPPED_TYPES, path.slice(SHIPPED.length))
      : path;
  const files = {
    fileExists(path: string): boolean {
      if (isTypeScript(path) && !isInPackage(path)) watch(path);
      return findKind(onDisk(path)) === "file";
    },
    readFile: (path: string) =>
      new TextDecoder().decode(readBytes(onDisk(path))),
    realpath: (path: string) =>
      path.startsWith(SHIPPED) ? path : realpathSync(path),
  };
  function readText(name: string): string | undefined {
    if (name.startsWith(LIBRARY)) return library.get(name);
    if (name.startsWith(SHIPPED)) return files.readFile(name);
    const path = resolve(name);
    if (path === entry.path) return decode(entry, reader.report);
    if (findKind(path) !== "file") return undefined;
    if (isInPackage(path)) return files.readFile(path);
    const content = readContent(reader, path);
    return content && decode(content, reader.report);
  }
  const parsed = new Map<string, ts.SourceFile>();
  const host: ts.CompilerHost = {
    ...files,
    getSourceFile(name, options) {
      const text = parsed.has(name) ? undefined : readText(name);
      if (text !== undefined) {
        parsed.set(name, ts.createSourceFile(name, text, options));
      }
      return parsed.get(name);
    },
    // Doc comments are read from the text, in `doc-comments.ts`.
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    getDefaultLibFileName: () => `${LIBRARY}lib.es5.d.ts`,
    getCurrentDirectory: () => reader.cwd,
    getCanonicalFileName: (name) => name,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
    writeFile() {},
  };
  const imports = readImportOptions(dirname(entry.path), files, watch);
  const options = {
    ...imports,
    paths: {
      ...imports.paths,
      "mcp-extgen/types/*": [`${SHIPPED}*/types.d.ts`],
    },
    strict: true,
    // A class that describes JSON is never constructed.
    strictPropertyInitialization: false,
    target: ts.ScriptTarget.ESNext,
    types: [],
    // Without this, the compiler passes over a file named `SCHEMA.TS`.
    allowNonTsExtensions: true,
  };
  const programWith = (lib: string) =>
    ts.createProgram([entry.path, ...others], { ...options, lib: [lib] }, host);

  // The smallest library has arrays and all the utility types, and loads quickly.
  // Packages need more: the SDK computes its types with `Map` and `Set`.
  const program = programWith("lib.es5.d.ts");
  return [...parsed.keys()].some(
    (name) => isInPackage(name) && !name.startsWith(SHIPPED),
  )
    ? programWith("lib.es2022.d.ts")
    : program;
}

export function isInLibrary(node: ts.Node): boolean {
  return node.getSourceFile().fileName.startsWith(LIBRARY);
}

export function isShipped({ fileName }: ts.SourceFile): boolean {
  return fileName.startsWith(SHIPPED);
}

/** Where a node starts, or else the given offset in its file. */
export function locateNode(
  reader: Reader,
  node: ts.Node,
  offset = node.getStart(),
): Position {
  const source = node.getSourceFile();
  const { line, character } = source.getLineAndCharacterOfPosition(offset);
  const file = showPath(reader, resolve(source.fileName));
  return { file, line: line + 1, column: character + 1 };
}
