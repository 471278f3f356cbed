import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { cached } from "../model/cached.js";
import { isJsonObject } from "../model/json.js";

/** What a folder and those above it say about the layout of their files. */
type ProjectStyle = { usesPrettier: boolean; hasEditorConfig: boolean };

const SCRIPT_ENDINGS = ["js", "mjs", "cjs", "ts", "mts", "cts"];

/** The files that Prettier reads as its configuration. It could search for them itself, but only once it is loaded. */
const PRETTIER_CONFIGS = [
  ".prettierrc",
  ...["json", "json5", "yaml", "yml", "toml", ...SCRIPT_ENDINGS].map(
    (ending) => `.prettierrc.${ending}`,
  ),
  ...SCRIPT_ENDINGS.map((ending) => `prettier.config.${ending}`),
];

/** Every file that may change a folder's style. */
export const STYLE_FILES = [
  ...PRETTIER_CONFIGS,
  "package.json",
  ".editorconfig",
];

/** Gives a function that reads each folder once. */
export function openProjectStyle(): (folder: string) => ProjectStyle {
  const findStyle = cached((folder: string): ProjectStyle => {
    const above =
      dirname(folder) === folder ? undefined : findStyle(dirname(folder));
    const has = (name: string) => existsSync(join(folder, name));
    const read = (name: string) =>
      has(name)
        ? new TextDecoder().decode(readFileSync(join(folder, name)))
        : "";
    const usesPrettier =
      PRETTIER_CONFIGS.some(has) ||
      namesPrettier(parse(read("package.json"))) ||
      /^\s*["']?prettier["']?\s*:/m.test(read("package.yaml"));
    return {
      usesPrettier: usesPrettier || above?.usesPrettier === true,
      hasEditorConfig: has(".editorconfig") || above?.hasEditorConfig === true,
    };
  });
  return findStyle;
}

/** True if a package.json configures Prettier or depends on it. */
function namesPrettier(manifest: unknown): boolean {
  if (!isJsonObject(manifest)) return false;
  return [manifest, manifest["dependencies"], manifest["devDependencies"]].some(
    (each) => isJsonObject(each) && "prettier" in each,
  );
}
