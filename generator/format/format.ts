import { randomUUID } from "node:crypto";
import { basename, join, relative } from "node:path";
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
  sources?: Set<string> | undefined;
  /** May answer with an earlier result for the same file and inputs. */
  cache: (
    file: string,
    inputs: unknown,
    make: () => Promise<string>,
  ) => Promise<string>;
};

/** A plugin's code may change under the same name, so its results last only as long as the process. */
const PROCESS = randomUUID();

/** Prettier needs a few hundred bytes of memory for each character. */
const PART_LENGTH = 200_000;

/** Formats with the user's own configuration for each file, as it is now. */
export async function createFormatter({
  cwd,
  sources,
  cache,
}: FormatSetting): Promise<Formatter> {
  await prettier.clearConfigCache();
  sources?.add(join(cwd, ".editorconfig"));
  // Prettier does not cache this search, so the first file stands for all.
  let isSearched = false;
  return async (file, text, overrides) => {
    if (sources && !isSearched) {
      isSearched = true;
      const config = await prettier.resolveConfigFile(file);
      if (config) sources.add(config);
    }
    try {
      const options = { ...(await optionsFor(file)), ...overrides };
      if (!options.parser) return text;
      const plugins = options.plugins?.length && PROCESS;
      const inputs = [
        prettier.version,
        basename(file),
        text,
        { ...options, plugins },
      ];
      return await cache(file, inputs, () =>
        formatText(text, { ...options, filepath: file }),
      );
    } catch (error) {
      const config = await prettier.resolveConfigFile(file);
      throw failure(
        error as Error,
        relative(cwd, file),
        config && relative(cwd, config),
      );
    }
  };
}

/** Formats a long TypeScript file in parts, unless an option needs to see all of it. */
async function formatText(
  text: string,
  options: prettier.Options,
): Promise<string> {
  const {
    parser,
    plugins = [],
    insertPragma,
    requirePragma,
    checkIgnorePragma,
  } = options;
  const isWhole =
    plugins.length > 0 ||
    [insertPragma, requirePragma, checkIgnorePragma].some(Boolean);
  const parts = parser === "babel-ts" && !isWhole ? partsOf(text) : [text];
  let result = "";
  try {
    for (const part of parts) {
      // The last line end again, for the blank line between two statements.
      result += /\r?\n$|\r$/.exec(result.slice(-2))?.[0] ?? "";
      result += await prettier.format(part, options);
    }
    return result;
  } catch (error) {
    // A cut inside a string or a block leaves a part that does not parse.
    if (parts.length === 1) throw error;
    return prettier.format(text, options);
  }
}

function partsOf(text: string): string[] {
  const parts: string[] = [];
  let part = "";
  for (const block of text.split(/(?<=[;}]\n\n)(?=\/\*\*|export )/)) {
    if (part.length > PART_LENGTH) {
      parts.push(part);
      part = "";
    }
    part += block;
  }
  return [...parts, part];
}

async function optionsFor(file: string): Promise<prettier.Options> {
  const options = await prettier.resolveConfig(file, { editorconfig: true });
  // Babel's parser gives the same layout as TypeScript's, and loads and runs faster.
  const parser = /\.tsx?$/.test(file)
    ? "babel-ts"
    : (await prettier.getFileInfo(file)).inferredParser;
  return { ...options, parser: parser ?? "" };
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
