import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix, resolve } from "node:path";
import { refusal } from "../diagnostics/refusal.js";
import { builtInNames } from "./inputs.js";
import { causeOf } from "./reader.js";

/** An input as it was in a git revision, in a folder of its own. */
export type Checkout = {
  revision: string;
  /** A copy of the whole tree, since references may lead anywhere in it. */
  root: string;
  /** The input, from `root`. */
  input: string;
  remove(): void;
};

/**
 * Checks out an input of the form `REVISION:PATH`. Undefined for any other
 * input, such as `tasks:postgres`. Throws an `InputError`.
 */
export function checkOut(input: string, cwd: string): Checkout | undefined {
  const [, revision, given] = /^([^:]+):(?![\\/])(.*)$/s.exec(input) ?? [];
  if (revision === undefined || given === undefined) return undefined;
  if (existsSync(resolve(cwd, input))) return undefined;

  const found = find(revision, given.replaceAll("\\", "/"), cwd);
  if ("fault" in found) {
    const hasExtras =
      builtInNames().includes(revision) || existsSync(resolve(cwd, revision));
    if (hasExtras && /^[\w,:-]+$/.test(given)) return undefined;
    throw refusal(`Cannot read ${input}: ${found.fault}.`, found.fix);
  }

  const { top, tree, path } = found;
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "mcp-extgen-")));
  const root = join(folder, "tree");
  const remove = () => rmSync(folder, { recursive: true, force: true });
  // An index of its own leaves the user's index and work tree untouched.
  const env = {
    GIT_INDEX_FILE: join(folder, "index"),
    GIT_LFS_SKIP_SMUDGE: "1",
  };
  for (const args of [
    ["read-tree", tree],
    ["checkout-index", "--all", `--prefix=${root}/`],
  ]) {
    const { failure } = git(args, top, env);
    if (failure === undefined) continue;
    remove();
    throw refusal(`Cannot read ${input}: ${failure}.`);
  }
  lendPackages(top, root, path);
  return { revision, root, input: `./${path}`, remove };
}

function find(
  revision: string,
  given: string,
  cwd: string,
):
  | { top: string; tree: string; path: string }
  | { fault: string; fix?: string } {
  const where = git(["rev-parse", "--show-toplevel", "--show-prefix"], cwd);
  if (where.failure !== undefined) return { fault: where.failure };
  const [top = cwd, prefix = ""] = where.lines;

  const verify = (name: string) =>
    git(["rev-parse", "--verify", "--quiet", "--end-of-options", name], top)
      .lines[0];
  const tree = verify(`${revision}^{tree}`);
  if (!tree) {
    return {
      fault: `git has no revision "${revision}"`,
      fix: `In a shallow clone, fetch it first. A branch that is only on the remote is origin/NAME.`,
    };
  }
  // Git takes a path from the root unless it starts with a dot. People also mean it from where they are.
  const starts = /^\.\.?(\/|$)/.test(given) ? [prefix] : ["", prefix];
  const path = starts
    .map((start) => posix.join(start, given))
    .find((path) => verify(`${tree}:./${path}`));
  if (path === undefined)
    return { fault: `${revision} has no file or folder ${given}` };
  return { top, tree, path };
}

function git(args: string[], cwd: string, env: Record<string, string> = {}) {
  const { error, status, stdout, stderr } = spawnSync("git", args, {
    cwd,
    env: { ...process.env, ...env },
    encoding: "utf8",
  });
  if (error)
    return { lines: [], failure: `git did not start (${causeOf(error)})` };
  if (status === 0) return { lines: stdout.split("\n") };
  return {
    lines: [],
    failure: `git says "${stderr.trim().replace(/\n.*/s, "")}"`,
  };
}

/** A manifest may name a schema in a package, and packages are not in git. */
function lendPackages(top: string, root: string, path: string): void {
  const installed = join(top, path, "node_modules");
  const link = join(root, path, "node_modules");
  if (existsSync(installed) && !existsSync(link))
    symlinkSync(installed, link, "junction");
  if (path !== dirname(path)) lendPackages(top, root, dirname(path));
}
