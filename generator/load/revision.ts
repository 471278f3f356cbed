import {
  existsSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix, resolve } from "node:path";
import { refuse } from "../diagnostics/report.js";
import { runGit } from "./git.js";
import { listBuiltIns } from "./inputs.js";

/** An input as it was in a git revision, in a folder of its own. */
export type Checkout = {
  revision: string;
  /** A copy of the whole tree, since references may lead anywhere in it. */
  root: string;
  /** The input's path, relative to `root`. */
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

  const found = findInGit(revision, given.replaceAll("\\", "/"), cwd);
  if ("cause" in found) {
    // The text may be an input with extras after its colon.
    const isInput =
      listBuiltIns().includes(revision) || existsSync(resolve(cwd, revision));
    if (isInput && /^[\w,:-]+$/.test(given)) return undefined;
    throw refuse(`Cannot read ${input}: ${found.cause}.`, found.fix);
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
    const { failure } = runGit(args, top, env);
    if (failure === undefined) continue;
    remove();
    throw refuse(`Cannot read ${input}: ${failure}.`);
  }
  linkNodeModules(top, root, path);
  linkOuterNodeModules(top, folder);
  return { revision, root, input: `./${path}`, remove };
}

/** The repository, the revision's tree, and the input's path in that tree. */
function findInGit(
  revision: string,
  given: string,
  cwd: string,
):
  | { top: string; tree: string; path: string }
  | { cause: string; fix?: string } {
  const where = runGit(["rev-parse", "--show-toplevel", "--show-prefix"], cwd);
  if (where.failure !== undefined) return { cause: where.failure };
  const [top = cwd, prefix = ""] = where.lines;

  const verify = (name: string) =>
    runGit(["rev-parse", "--verify", "--quiet", "--end-of-options", name], top)
      .lines[0];
  const tree = verify(`${revision}^{tree}`);
  if (!tree) {
    return {
      cause: `git has no revision "${revision}"`,
      fix: `In a shallow clone, fetch it first. A branch that is only on the remote is origin/NAME.`,
    };
  }
  // Git reads a path from the repository's root unless it starts with a dot. We try the current folder too.
  const starts = /^\.\.?(\/|$)/.test(given) ? [prefix] : ["", prefix];
  const path = starts
    .map((start) => posix.join(start, given))
    .find((path) => verify(`${tree}:./${path}`));
  if (path === undefined)
    return { cause: `${revision} has no file or folder ${given}` };
  return { top, tree, path };
}

/**
 * A schema may be in a package or import one, and packages are not in git. So the checkout gets a
 * link to each `node_modules` above the input.
 */
function linkNodeModules(top: string, root: string, path: string): void {
  const installed = join(top, path, "node_modules");
  const link = join(root, path, "node_modules");
  if (existsSync(installed) && !existsSync(link))
    symlinkSync(installed, link, "junction");
  if (path !== dirname(path)) linkNodeModules(top, root, dirname(path));
}

/** The repository may itself lie in a project that has the packages. */
function linkOuterNodeModules(inside: string, folder: string): void {
  const parent = dirname(inside);
  if (existsSync(join(parent, "node_modules")))
    linkNodeModules(parent, folder, ".");
  else if (parent !== inside) linkOuterNodeModules(parent, folder);
}
