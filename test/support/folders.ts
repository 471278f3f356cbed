import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { onFileFinished } from "./clean-up.js";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

/**
 * A folder that lasts until the test file ends. It is inside the repository, so
 * code in it finds the installed packages. Values other than text and bytes are written as JSON.
 */
export function scratch(files: Record<string, unknown> = {}) {
  mkdirSync(join(repository, ".scratch"), { recursive: true });
  const folder = mkdtempSync(join(repository, ".scratch", "t-"));
  onFileFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Record<string, unknown>) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(folder, path);
    const raw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, raw ? content : JSON.stringify(content, null, 2));
  }
}

/** The text of every file under a folder, by relative path. */
export function readFiles(folder: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
  return Object.fromEntries(
    files.map((file) => [relative(folder, file), readFileSync(file, "utf8")]),
  );
}
