import { join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as prettier from "prettier";
import { refusal } from "../diagnostics/refusal.js";

/** Formats the text for a file, which need not exist yet. A language that Prettier does not know passes unchanged. */
export type Formatter = (
  file: string,
  text: string,
  overrides?: prettier.Options,
) => Promise<string>;

export type FormatSetting = {
  cwd: string;
  /** Collects the configuration files that are read. */
  sources: Set<string>;
  /** May answer with an earlier result for the same file and inputs. */
  cache: (
    file: string,
    inputs: unknown,
    make: () => Promise<string>,
  ) => Promise<string>;
};

/** Formats with the user's own configuration for each file, as it is now. */
export async function createFormatter({
  cwd,
  sources,
  cache,
}: FormatSetting): Promise<Formatter> {
  await prettier.clearConfigCache();
  sources.add(join(cwd, ".editorconfig"));
  return async (file, text, overrides) => {
    const config = await prettier.resolveConfigFile(file);
    if (config) sources.add(config);
    try {
      const options = { ...(await optionsFor(file)), ...overrides };
      if (!options.parser) return text;
      return await cache(file, [text, options], () =>
        prettier.format(text, options),
      );
    } catch (error) {
      throw failure(
        error as Error,
        relative(cwd, file),
        config && relative(cwd, config),
      );
    }
  };
}

async function optionsFor(file: string): Promise<prettier.Options> {
  const options = await prettier.resolveConfig(file, { editorconfig: true });
  // Babel's parser gives the same layout as TypeScript's, and loads and runs faster.
  const parser = /\.tsx?$/.test(file)
    ? "babel-ts"
    : (await prettier.getFileInfo(file)).inferredParser;
  return { ...options, parser: parser ?? "", filepath: file };
}

function failure(error: Error, file: string, config: string | null) {
  const [beforeExcerpt = ""] = stripVTControlCharacters(error.message).split(
    /\n\s*(?:\n|>? *\d+ \|)/,
  );
  const cause = beforeExcerpt.replace(/\s+/g, " ");
  if (error instanceof SyntaxError && "loc" in error) {
    return refusal(
      `The text for ${file} does not parse: ${cause}`,
      "Pass --no-format to write it as it is.",
    );
  }
  return refusal(
    `Prettier cannot use its configuration: ${cause}`,
    "Correct it, or pass --no-format.",
    config ? { file: config, line: 1, column: 1 } : undefined,
  );
}
