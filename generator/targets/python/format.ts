import { PositionEncoding, Workspace } from "@astral-sh/ruff-wasm-nodejs";
import type { Formatter } from "../../format/formatter.js";

/** Ruff, with its default settings. */
export function createWorkspace(): Workspace {
  return new Workspace(
    // A template ends each item of a list with a comma, which must not keep the list on several lines.
    {
      "target-version": "py311",
      format: { "skip-magic-trailing-comma": true },
    },
    PositionEncoding.Utf16,
  );
}

/** Formats Python as Ruff does. */
export function openFormatter(): Formatter {
  const workspace = createWorkspace();
  return (file, text, how) =>
    Promise.resolve(
      file.endsWith(".py") && !how?.isFormatted ? workspace.format(text) : text,
    );
}
