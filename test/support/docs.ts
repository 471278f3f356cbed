import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./folders.js";

/** The text of a page under docs/, or of the section that has this heading. */
export function readDoc(page: string, heading?: string) {
  const text = readFileSync(join(repository, "docs", page), "utf8");
  if (!heading) return text;
  const section = text
    .split(/^## /m)
    .find((each) => each.startsWith(`${heading}\n`));
  if (!section) throw new Error(`${page} has no section "${heading}"`);
  return section;
}

/** The code blocks of one language. */
export function listCodeBlocks(markdown: string, language: string) {
  const block = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms");
  return [...markdown.matchAll(block)].map(([, code]) => code);
}

/** The code blocks that start with a comment that names a file, by that name. */
export function extractFiles(markdown: string) {
  return Object.fromEntries(
    listCodeBlocks(markdown, "\\w+").flatMap((code) => {
      // In a Markdown file the comment is inside the front matter, which must come first.
      const path = /^(?:\/\/|#|---\n#) (\S+)\n/.exec(code)?.[1];
      return path ? [[path, code]] : [];
    }),
  );
}
