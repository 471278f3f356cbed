import { refuse } from "../diagnostics/report.js";
import type { LanguageName } from "../languages.js";

/** Lays out the text for a file, which need not exist yet. A file of a kind that it does not know passes unchanged. */
export type Formatter = (
  file: string,
  text: string,
  how?: FormatRequest,
) => Promise<string>;

export type FormatRequest = {
  /** These replace some of the user's options. */
  overrides?: object;
  /** If true, the text already has the default layout, and is formatted only if the user has set options. */
  isFormatted?: boolean | undefined;
  /** If true, the text goes into a file that the user edits. */
  isHandlerFile?: boolean;
};

export type FormatterOptions = {
  cwd: string;
  /** Whether Prettier's results are kept between runs. Default: true. */
  cache?: boolean | undefined;
  /** Collects the configuration files that are read or looked for, for a watch. */
  watched?: Set<string> | undefined;
};

/** "web" is for TypeScript, JSON, Markdown and their like. Any other language has a formatter of its own in `targets/NAME/format.ts`. */
export type FormatterName = "web" | LanguageName;

/** The error for a text that a formatter cannot parse, such as a user's template may give. */
export function refuseToFormat(file: string, cause: string) {
  return refuse(
    `The text for ${file} does not parse: ${cause}`,
    "Pass --no-format to write it as it is.",
  );
}
