import { dirname, join } from "node:path";
import { once } from "../model/cached.js";
import type { Formatter, FormatterOptions } from "./formatter.js";
import { formatWithOxfmt } from "./oxfmt.js";
import { openProjectStyle, STYLE_FILES } from "./project-style.js";

const OXFMT_FILES = /\.(?:[cm]?ts|tsx|json)$/;

/**
 * Formats TypeScript, JSON, Markdown and all else that Prettier knows. oxfmt gives nearly
 * Prettier's layout in a fraction of the time. So Prettier formats only what oxfmt does not,
 * the files that users edit, and everything in a project that may check Prettier's exact layout.
 */
export function openWebFormatter(options: FormatterOptions): Formatter {
  for (const name of STYLE_FILES) options.watched?.add(join(options.cwd, name));
  const findStyle = openProjectStyle();
  // Loading Prettier takes longer than oxfmt needs for a whole output.
  const loadPrettier = once(async () =>
    (await import("./prettier.js")).openPrettier(options),
  );
  return async (file, text, how = {}) => {
    const { usesPrettier, hasEditorConfig } = findStyle(dirname(file));
    if (usesPrettier || how.isHandlerFile || !OXFMT_FILES.test(file))
      return (await loadPrettier()).format(file, text, how);
    const layout = hasEditorConfig
      ? await (await loadPrettier()).readOptions(file)
      : {};
    if (how.isFormatted && Object.keys(layout).length === 0) return text;
    return formatWithOxfmt(options.cwd, file, text, layout);
  };
}
