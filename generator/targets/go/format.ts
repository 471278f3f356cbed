import { format } from "@wasm-fmt/gofmt";
import type { Formatter } from "../../format/formatter.js";

/** Formats Go as gofmt does, which has no settings. */
export function openFormatter(): Formatter {
  return (file, text, how) =>
    Promise.resolve(
      file.endsWith(".go") && !how?.isFormatted ? format(text) : text,
    );
}
