import { randomUUID } from "node:crypto";
import { join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as prettier from "prettier";
import { refuse } from "../diagnostics/report.js";
import type { Formatter, FormatterOptions } from "./formatter.js";

/** A plugin's code may change under the same name, so the cache keeps its results only for as long as the process lasts. */
const PROCESS_ID = randomUUID();

/** A longer file is formatted in parts, since Prettier needs a few hundred bytes of memory for each character. */
const PART_LENGTH = 200_000;

/** Formats with the user's own configuration for each file. A language that Prettier does not know passes unchanged. */
export async function openPrettier({
  cwd,
  watched,
}: FormatterOptions): Promise<Formatter> {
  await prettier.clearConfigCache();
  watched?.add(join(cwd, ".editorconfig"));
  let isConfigWatched = false;

  /** Gives `work` the options for a file, and turns Prettier's errors into diagnostics. */
  async function withOptions(
    file: string,
    work: (options: prettier.Options) => string | Promise<string>,
  ): Promise<string> {
    // Prettier does not cache this search, so it is made for the first file only.
    if (watched && !isConfigWatched) {
      isConfigWatched = true;
      const config = await prettier.resolveConfigFile(file);
      if (config) watched.add(config);
    }
    try {
      return await work(await resolveOptions(file));
    } catch (error) {
      const config = await prettier.resolveConfigFile(file);
      throw explainError(
        error as Error,
        relative(cwd, file),
        config && relative(cwd, config),
      );
    }
  }

  return {
    format: (file, text, { overrides, isFormatted } = {}) =>
      withOptions(file, ({ parser, ...options }) =>
        !parser || (isFormatted && Object.keys(options).length === 0)
          ? text
          : formatText(text, {
              ...options,
              ...overrides,
              parser,
              filepath: file,
            }),
      ),
    describeSettings: (file) =>
      withOptions(file, (options) => {
        const plugins = options.plugins?.length && PROCESS_ID;
        return JSON.stringify([prettier.version, { ...options, plugins }]);
      }),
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
  const parts =
    parser === "babel-ts" && !isWhole ? splitAtExports(text) : [text];
  let result = "";
  try {
    for (const part of parts) {
      // Prettier drops the blank line between two parts, so the last line end is repeated.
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

function splitAtExports(text: string): string[] {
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

async function resolveOptions(file: string): Promise<prettier.Options> {
  const options = await prettier.resolveConfig(file, { editorconfig: true });
  // Babel's parser gives the same layout as TypeScript's, and loads and runs faster.
  const parser = /\.tsx?$/.test(file)
    ? "babel-ts"
    : (await prettier.getFileInfo(file)).inferredParser;
  return { ...options, parser: parser ?? "" };
}

function explainError(error: Error, file: string, config: string | null) {
  const [beforeExcerpt = ""] = stripVTControlCharacters(error.message).split(
    /\n\s*(?:\n|>? *\d+ \|)/,
  );
  const cause = beforeExcerpt.replace(/\s+/g, " ");
  if (error instanceof SyntaxError && "loc" in error) {
    return refuse(
      `The text for ${file} does not parse: ${cause}`,
      "Pass --no-format to write it as it is.",
    );
  }
  return refuse(
    `Prettier cannot use its configuration: ${cause}`,
    "Correct it, or pass --no-format.",
    config ? { file: config, line: 1, column: 1 } : undefined,
  );
}
