import { existsSync, readdirSync, readFileSync } from "node:fs";
import { sep } from "node:path";
import type { OutputFile } from "../../output-file.js";
import { packageRoot } from "../../own-package.js";

/** A language's hand-written code in `runtimes/LANGUAGE/`. A file has the same path there as in the output. */
export type SupportCode = {
  has(path: string): boolean;
  /** Every path, in order. */
  list(): string[];
  /**
   * The files that are needed, and those that they import, directly or not. `listImports` gives
   * the output's paths that a file imports. Any path that is not support code is passed over.
   */
  copy(
    needed: string[],
    listImports: (file: OutputFile) => string[],
  ): OutputFile[];
};

/** `folder` is where the support code lies in the output, such as `runtime`. */
export function openSupportCode(language: string, folder: string): SupportCode {
  const root = new URL(`runtimes/${language}/`, packageRoot);
  const has = (path: string) =>
    path.startsWith(`${folder}/`) && existsSync(new URL(path, root));
  return {
    has,
    list: () =>
      readdirSync(new URL(folder, root), { recursive: true, encoding: "utf8" })
        .map((path) => `${folder}/${path.replaceAll(sep, "/")}`)
        .sort(),
    copy(needed, listImports) {
      const paths = new Set(needed);
      const files: OutputFile[] = [];
      // The loop also reaches the paths that it adds.
      for (const path of paths) {
        if (!has(path)) continue;
        const file = { path, text: readFileSync(new URL(path, root), "utf8") };
        files.push(file);
        for (const imported of listImports(file)) paths.add(imported);
      }
      return files;
    },
  };
}
