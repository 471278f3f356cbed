import { posix } from "node:path";
import type { UserTemplate } from "../options.js";
import { resolvePath } from "./disk.js";
import { decode } from "./document.js";
import { readContent, type Reader } from "./reader.js";

/** Reads the user's own templates. One that cannot be read is reported and left out. */
export function loadTemplates(reader: Reader, templates: UserTemplate[]) {
  return templates.flatMap(({ template, path }) => {
    const content = readContent(reader, resolvePath(reader.cwd, template));
    const text = content && decode(content, reader.report);
    if (!content || text === undefined) return [];
    return { file: content.file, text, path: posix.normalize(path) };
  });
}
