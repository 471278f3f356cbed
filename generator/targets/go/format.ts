import { format } from "@wasm-fmt/gofmt";
import type { Formatter } from "../../format/formatter.js";

/** Formats Go as gofmt does, which has no settings. Other files pass unchanged. */
export function openFormatter(): Formatter {
  return {
    format: (file, text, how) =>
      Promise.resolve(
        file.endsWith(".go") && !how?.isFormatted ? format(text) : text,
      ),
    describeSettings: () => Promise.resolve("gofmt"),
  };
}
