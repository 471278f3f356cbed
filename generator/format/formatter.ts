import type { LanguageName } from "../languages.js";

/** Lays out the files of one output folder. */
export type Formatter = {
  /** Formats the text for a file, which need not exist yet. */
  format: (file: string, text: string, how?: FormatRequest) => Promise<string>;
  /** Gives a text that changes whenever that file's layout may change. The cache compares it. */
  describeSettings: (file: string) => Promise<string>;
};

export type FormatRequest = {
  /** These replace some of the user's options. */
  overrides?: object;
  /** If true, the text already has the default layout, and is formatted only if the user has set options. */
  isFormatted?: boolean | undefined;
};

export type FormatterOptions = {
  cwd: string;
  /** Collects the configuration files that are read, for a watch. */
  watched?: Set<string> | undefined;
};

/** A language has a formatter of its own in `targets/NAME/format.ts`, unless Prettier knows it. */
export type FormatterName = "prettier" | LanguageName;
