import { relative } from "node:path";
import { format } from "oxfmt";
import type { Options } from "prettier";
import { refuseToFormat } from "./formatter.js";

/** Lays out TypeScript or JSON as Prettier would with the options that an `.editorconfig` can set. */
export async function formatWithOxfmt(
  cwd: string,
  file: string,
  text: string,
  options: Options,
): Promise<string> {
  const { useTabs = false, tabWidth = 2, singleQuote = false } = options;
  const { printWidth = 80, endOfLine = "lf" } = options;
  const { code, errors } = await format(file, text, {
    useTabs,
    tabWidth,
    singleQuote,
    // `max_line_length = off` is an infinite width, and oxfmt refuses one over this.
    printWidth: Math.min(printWidth, 320),
    endOfLine: endOfLine === "auto" ? "lf" : endOfLine,
    embeddedLanguageFormatting: "off",
    sortPackageJson: false,
  });
  if (errors[0]) throw refuseToFormat(relative(cwd, file), errors[0].message);
  return code;
}
