import { randomUUID } from "node:crypto";
import { basename, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as prettier from "prettier";
import { refuse } from "../diagnostics/report.js";
import { openTextCache } from "./cache.js";
import {
  refuseToFormat,
  type Formatter,
  type FormatterOptions,
} from "./formatter.js";

/** A plugin's code may change under the same name, so the cache keeps its results only for as long as the process lasts. */
const PROCESS_ID = randomUUID();

/** A longer file is formatted in parts, since Prettier needs a few hundred bytes of memory for each character. */
const PART_LENGTH = 200_000;

/** Prettier, with the user's configuration as it is now. */
export async function openPrettier({
  cwd,
  cache = true,
  watched,
}: FormatterOptions) {
  await prettier.clearConfigCache();
  let isConfigWatched = false;

  /** Turns Prettier's errors into diagnostics. */
  async function explain<T>(file: string, work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      const config = await prettier.resolveConfigFile(file);
      throw explainError(
        error as Error,
        relative(cwd, file),
        config && relative(cwd, config),
      );
    }
  }

  /** The options that the user has set for a file. */
  async function readOptions(file: string): Promise<prettier.Options> {
    // Prettier does not cache this search, so it is made for the first file only.
    if (watched && !isConfigWatched) {
      isConfigWatched = true;
      const config = await prettier.resolveConfigFile(file);
      if (config) watched.add(config);
    }
    const reading = prettier.resolveConfig(file, { editorconfig: true });
    return (await explain(file, reading)) ?? {};
  }

  const formatPart = cache ? keepResults() : prettier.format;
  const format: Formatter = async (file, text, how = {}) => {
    const options = await readOptions(file);
    if (how.isFormatted && Object.keys(options).length === 0) return text;
    const parser = await explain(file, chooseParser(file));
    if (!parser) return text;
    const all = { ...options, ...how.overrides, parser, filepath: file };
    return explain(file, formatText(text, all, formatPart));
  };
  return { format, readOptions };
}

type FormatPart = (text: string, options: prettier.Options) => Promise<string>;

/** Prettier's `format`, which runs only for a text that it has not seen with these options. */
function keepResults(): FormatPart {
  const keep = openTextCache();
  return (text, options) => {
    // The layout depends on a file's name, but not on its folder, so projects share what they have in common.
    const filepath = basename(options.filepath ?? "");
    const plugins = options.plugins?.length && [PROCESS_ID, options.filepath];
    const key = [prettier.version, { ...options, filepath }, plugins, text];
    return keep(key, () => prettier.format(text, options));
  };
}

/** Formats a long TypeScript file in parts, unless an option needs to see all of it. */
async function formatText(
  text: string,
  options: prettier.Options,
  formatPart: FormatPart,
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
      result += await formatPart(part, options);
    }
    return result;
  } catch (error) {
    // A cut inside a string or a block leaves a part that does not parse.
    if (parts.length === 1) throw error;
    return formatPart(text, options);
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

async function chooseParser(file: string): Promise<string | null> {
  // Babel's parser gives the same layout as TypeScript's, and loads and runs faster.
  if (/\.tsx?$/.test(file)) return "babel-ts";
  return (await prettier.getFileInfo(file)).inferredParser;
}

function explainError(error: Error, file: string, config: string | null) {
  const [beforeExcerpt = ""] = stripVTControlCharacters(error.message).split(
    /\n\s*(?:\n|>? *\d+ \|)/,
  );
  const cause = beforeExcerpt.replace(/\s+/g, " ");
  if (error instanceof SyntaxError && "loc" in error)
    return refuseToFormat(file, cause);
  return refuse(
    `Prettier cannot use its configuration: ${cause}`,
    "Correct it, or pass --no-format.",
    config ? { file: config, line: 1, column: 1 } : undefined,
  );
}
