import { relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as prettier from "prettier";
import { refusal } from "../diagnostics/refusal.js";

/** How Prettier treats one file, or undefined for a language that it does not know. */
export type Style = prettier.Options | undefined;

/** Prettier remembers configuration files, which may change between two runs in one process. */
export const forgetStyles = prettier.clearConfigCache;

/** The Prettier configuration file that governs a file, if there is one. */
export async function styleSource(file: string): Promise<string | undefined> {
  return (await prettier.resolveConfigFile(file)) ?? undefined;
}

/** The user's own configuration for a file, which need not exist yet. */
export async function styleOf(file: string, cwd: string): Promise<Style> {
  try {
    const options = await prettier.resolveConfig(file, { editorconfig: true });
    // Babel's parser gives the same layout as TypeScript's, and loads and runs faster.
    const parser = /\.[cm]?tsx?$/.test(file)
      ? "babel-ts"
      : (await prettier.getFileInfo(file)).inferredParser;
    return parser ? { ...options, parser, filepath: file } : undefined;
  } catch (error) {
    throw await failure(error, file, cwd);
  }
}

export async function format(
  text: string,
  style: Style,
  cwd: string,
): Promise<string> {
  if (!style?.filepath) return text;
  try {
    return await prettier.format(text, style);
  } catch (error) {
    throw await failure(error, style.filepath, cwd);
  }
}

async function failure(error: unknown, file: string, cwd: string) {
  const { message } = error as Error;
  if (error instanceof SyntaxError && "loc" in error) {
    const [cause] = message.split("\n");
    return refusal(
      `The text for ${relative(cwd, file)} does not parse: ${cause}`,
      "Pass --no-format to write it as it is.",
    );
  }
  const source = await styleSource(file);
  const where = source ? ` in ${relative(cwd, source)}` : "";
  const [summary = ""] = stripVTControlCharacters(message).split(
    /\n\s*(?:\n|>? *\d+ \|)/,
  );
  return refusal(
    `Prettier cannot use its configuration${where}: ${summary.replace(/\s+/g, " ")}`,
    "Correct it, or pass --no-format.",
  );
}
