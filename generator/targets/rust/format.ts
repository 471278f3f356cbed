import type { Formatter } from "../../format/formatter.js";

/** rustfmt cannot be had from npm. So the templates write tidy text, and the output tells rustfmt to skip it. */
export function openFormatter(): Formatter {
  return {
    format: (_file, text) => Promise.resolve(text),
    describeSettings: () => Promise.resolve("as written"),
  };
}
