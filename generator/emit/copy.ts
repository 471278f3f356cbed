import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { ownPackage, packageRoot } from "../own-package.js";
import type { EmitOptions, OutputFile } from "./context.js";
import { specifier } from "./imports.js";

// Hand-written code that travels with the output: the runtime and the kits.

/** A declaration starts its line, which text from a schema never does. */
const DECLARATION =
  /^((?:import|export)\s[^;"'`()=]*?\bfrom\s*|import\s*)(["'])([^"'\n]+)\2/gm;
const IMPORT_CALL = /(\bimport\(\s*)(["'])([^"'\n]+)\2/g;

const isTypeScript = (path: string) => /\.tsx?$/.test(path);

/** A copied file, and the output files that it imports. */
export type Copy = OutputFile & { needs: string[] };

/** The output file that a specifier means. Undefined for a package, or for data such as JSON. */
function targetOf(from: string, source: string): string | undefined {
  const path = /^\.\.?\//.test(source)
    ? posix.join(posix.dirname(from), source)
    : /^#(?:generated\/|(?=runtime\/))(.+)/.exec(source)?.[1];
  if (path === undefined || !/^(\.[jt]s)?$/.test(posix.extname(path))) return;
  return `${path.replace(/\.[jt]s$/, "")}.ts`;
}

/** Rewrites a file's imports for its place in the output. `isOutput` tells which targets are TypeScript files there. */
export function relocate(
  { path, text }: OutputFile,
  options: EmitOptions,
  isOutput: (path: string) => boolean = () => true,
): Copy {
  const needs: string[] = [];
  if (!isTypeScript(path)) return { path, text, needs };
  const rewrite = (
    all: string,
    start: string,
    quote: string,
    source: string,
  ) => {
    const target = targetOf(path, source);
    if (!target || (source.startsWith(".") && !isOutput(target))) return all;
    needs.push(target);
    return start + quote + specifier(path, target, options) + quote;
  };
  const rewritten = text
    .replace(DECLARATION, rewrite)
    .replace(IMPORT_CALL, rewrite);
  return { path, text: rewritten, needs };
}

function declaredImports({ path, text }: OutputFile): string[] {
  if (!isTypeScript(path)) return [];
  return [...text.matchAll(DECLARATION)].flatMap((match) => match[3] ?? []);
}

/** The output files that a generated file imports. */
export function needsOf(file: OutputFile): string[] {
  return declaredImports(file).flatMap(
    (source) => targetOf(file.path, source) ?? [],
  );
}

export function isRuntimeFile(path: string): boolean {
  return path.startsWith("runtime/") && existsSync(new URL(path, packageRoot));
}

/** The runtime files among `needs`, and those that they import in turn. */
export function copyRuntime(
  needs: string[],
  options: EmitOptions,
): OutputFile[] {
  const copies: OutputFile[] = [];
  const paths = new Set(needs);
  for (const path of paths) {
    if (!path.startsWith("runtime/")) continue;
    const text = readFileSync(new URL(path, packageRoot), "utf8");
    const copy = relocate({ path, text }, options);
    for (const need of copy.needs) paths.add(need);
    copies.push(copy);
  }
  return copies;
}

/** The packages that files import, at the versions that the runtime and the kits are tested with. */
export function packagesOf(files: OutputFile[]): Record<string, string> {
  const imported = new Set(
    files
      .flatMap(declaredImports)
      .map((source) =>
        source.startsWith("node:")
          ? "@types/node"
          : /^(@[^/]+\/)?[^/]+/.exec(source)?.[0],
      ),
  );
  const tested = Object.entries(ownPackage().devDependencies);
  return Object.fromEntries(tested.filter(([name]) => imported.has(name)));
}
