import { resolve } from "node:path";
import { parseTsconfig, type TsConfigJson } from "get-tsconfig";
import { parse } from "jsonc-parser";
import { toObject, type JsonValue } from "../../model/json.js";
import { getPackage } from "../delivery.js";
import type { TargetInput } from "../target.js";
import type { EmitOptions } from "./context.js";

/**
 * Chooses how relative imports end. Without the option, the nearest tsconfig.json and
 * package.json above the output folder decide.
 */
export function chooseImportExtension(
  input: TargetInput,
): EmitOptions["importExtension"] {
  const { importExtension, runtimeImport } = input.options;
  // A package is compiled for Node, which knows no other ending.
  if (getPackage(input.options)) return "js";
  if (importExtension) return importExtension;
  // The prefix may be a package or an import map, whose endings no tsconfig describes.
  if (runtimeImport) return "js";

  const compiler = readCompilerOptions(input);
  // Node's type stripping needs `.ts`, and a project that allows that ending has tools that read it.
  if (
    compiler.allowImportingTsExtensions ||
    compiler.rewriteRelativeImportExtensions
  ) {
    return "ts";
  }
  if (compiler.moduleResolution !== "bundler") return "js";

  // Next.js and webpack do not look for `a.ts` when they are given `a.js`. But "bundler" does not
  // prove that there is a bundler: many projects with it compile each file to an ES module for
  // Node, which would find no import without an ending.
  const { type, dependencies, devDependencies } = toObject(
    parse(input.findAbove("package.json")?.text ?? "") as JsonValue | undefined,
  );
  const usesNext = [dependencies, devDependencies].some(
    (each) => "next" in toObject(each),
  );
  return usesNext || type !== "module" ? "none" : "js";
}

function readCompilerOptions({
  options,
  findAbove,
  report,
}: TargetInput): TsConfigJson.CompilerOptions {
  const file = findAbove("tsconfig.json")?.file;
  if (file === undefined) return {};
  try {
    const path = resolve(options.cwd ?? ".", file);
    return parseTsconfig(path).compilerOptions ?? {};
  } catch (error) {
    // This is no error, since the file that it extends may be written by a later step of the build.
    report.warn(
      { file, line: 1, column: 1 },
      `This file cannot be read, so imports end in ".js". ${(error as Error).message}`,
      'Correct its "extends", or choose the ending with --import-extension.',
    );
    return {};
  }
}
