import { PositionEncoding, Workspace } from "@astral-sh/ruff-wasm-nodejs";
import type { Formatter } from "./formatter.js";

/** Formats Python as Ruff does with its default settings. Other files pass unchanged. */
export function openRuff(): Formatter {
  const workspace = new Workspace(
    { "target-version": "py311" },
    PositionEncoding.Utf16,
  );
  return {
    format: (file, text) =>
      Promise.resolve(file.endsWith(".py") ? workspace.format(text) : text),
    describeSettings: () => Promise.resolve(Workspace.version()),
  };
}
