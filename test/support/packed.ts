import {
  cpSync,
  existsSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { onFileFinished } from "./clean-up.js";
import { repository, writeFiles } from "./folders.js";
import { run } from "./processes.js";

/** A folder that lasts until the test file ends. Unlike `scratch`, it finds none of the repository's packages. */
export function createOutsideFolder(files: Record<string, unknown> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "mcp-extgen-")));
  onFileFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

/** Runs a command that must succeed, and returns what it printed. */
export async function readOutput(...command: Parameters<typeof run>) {
  const { status, stdout, stderr } = await run(...command);
  if (status === 0) return stdout;
  const line = [command[0], ...command[1]].join(" ");
  throw new Error(`${line} ended with ${status}:\n${stdout}${stderr}`);
}

/** Copies the work tree without what git ignores, so that a build there disturbs no other test. */
async function copySource() {
  const listing = ["ls-files", "-z", "-co", "--exclude-standard"];
  const folder = createOutsideFolder();
  for (const path of (await readOutput("git", listing)).split("\0")) {
    const source = join(repository, path);
    if (path && existsSync(source)) cpSync(source, join(folder, path));
  }
  return folder;
}

let packed: Promise<string> | undefined;

/** The path of the tarball that `npm pack` makes. It lies in a copy of the work tree. */
export function packTarball() {
  return (packed ??= copySource().then(async (cwd) => {
    const packages = join(cwd, "node_modules");
    symlinkSync(join(repository, "node_modules"), packages);
    const name = await readOutput("npm", ["pack", "--silent"], { cwd });
    unlinkSync(packages);
    return join(cwd, name.trim().split("\n").at(-1));
  }));
}

/** Runs `npm install` in a folder, from npm's cache where it can. */
export async function npmInstall(cwd: string, ...args: string[]) {
  const flags = ["--prefer-offline", "--no-audit", "--no-fund"];
  // No package of ours may have a script that npm warns of.
  const { status, stderr } = await run("npm", ["install", ...flags, ...args], {
    cwd,
  });
  expect(status, stderr).toBe(0);
  expect(stderr).not.toMatch(/install-scripts +mcp-extgen/);
}

/** Runs pnpm in a folder, and gives its output. */
export function runPnpm(cwd: string, ...args: string[]) {
  return readOutput(
    "npx",
    ["--yes", "--prefer-offline", "pnpm@12.31.0", ...args],
    {
      cwd,
    },
  );
}

/** A new project outside the repository, with the packed package installed in it. */
export async function installPacked(): Promise<string> {
  const folder = createOutsideFolder({
    "package.json": { private: true, type: "module" },
  });
  await npmInstall(folder, "--save-dev", await packTarball());
  return folder;
}
