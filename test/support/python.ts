import { existsSync } from "node:fs";
import { join } from "node:path";
import { describeWith } from "./availability.js";
import { repository } from "./folders.js";
import { run } from "./processes.js";

/** A virtual environment with the packages of runtimes/python/requirements.txt. `.ci/run` makes the default one. */
const environment =
  process.env.MCP_EXTGEN_PYTHON_ENV ??
  join(repository, "runtimes/python/.venv");

/** The path of `python`, `ruff` or another program in that environment. */
export function findPythonTool(name: string) {
  return join(environment, "bin", name);
}

/** What a test that runs Python needs, and whether it is there. */
export const NEEDS_PYTHON = {
  what: `runtimes/python/requirements.txt installed in ${environment}, or in the environment that MCP_EXTGEN_PYTHON_ENV names`,
  isAvailable: existsSync(findPythonTool("mypy")),
};

export function describePython(name: string, suite: () => void) {
  return describeWith(NEEDS_PYTHON.what, NEEDS_PYTHON.isAvailable, name, suite);
}

/** Runs Python, which imports from `cwd` and takes a warning for an error. */
export function runPython(
  args: string[],
  options: Parameters<typeof run>[2] = {},
) {
  return run(findPythonTool("python"), ["-W", "error", ...args], {
    ...options,
    env: { PYTHONPATH: options.cwd, ...options.env },
  });
}

/** Runs Ruff, `mypy --strict` and pyright on a folder. Returns their complaints, or "". */
export async function checkPython(folder: string) {
  const check = join(repository, "runtimes/python/check");
  const { status, stdout, stderr } = await run(check, [folder]);
  return status === 0 ? "" : `${stdout}${stderr}(exit status ${status})`;
}
