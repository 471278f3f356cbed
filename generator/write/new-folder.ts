import {
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { refuse } from "../diagnostics/report.js";
import { attempt } from "./failure.js";

export type NewFile = { path: string; content: string | Uint8Array };

/** What `git init` and the Finder leave in a folder that its owner would call empty. */
const NO_CONTENT = [".git", ".DS_Store"];

function listContent(folder: string): string[] {
  return readdirSync(folder).filter((name) => !NO_CONTENT.includes(name));
}

export function expectEmpty(folder: string, label: string): void {
  const [first] = attempt(`use ${label}`, () =>
    existsSync(folder) ? listContent(folder) : [],
  );
  if (first !== undefined) {
    throw refuse(
      `The folder ${label} is not empty: it holds ${first}.`,
      "Name a new or an empty folder.",
    );
  }
}

/** Fills a folder that is new or empty. If a file or `finish` fails, the folder is left as it was. */
export async function fillFolder(
  folder: string,
  label: string,
  files: NewFile[],
  finish?: () => Promise<void>,
): Promise<void> {
  expectEmpty(folder, label);
  const made = attempt(`make ${label}`, () =>
    mkdirSync(folder, { recursive: true }),
  );
  try {
    for (const { path, content } of files) {
      attempt(`write ${join(label, path)}`, () => {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content, { flag: "wx" });
      });
    }
    await finish?.();
  } catch (error) {
    const ours = made
      ? [made]
      : listContent(folder).map((name) => join(folder, name));
    for (const path of ours) rmSync(path, { recursive: true, force: true });
    throw error;
  }
}
