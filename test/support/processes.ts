import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { TestRunner } from "vitest";
import { onFileFinished } from "./clean-up.js";
import { repository, scratch } from "./folders.js";

type Options = {
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** What the program reads on its standard input. */
  input?: string;
};

/** Node's arguments for running a TypeScript file. */
export function typescriptArgs(file: string) {
  const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx"));
  return ["--import", tsx.href, file];
}

/**
 * Bundles a TypeScript program, and returns Node's arguments for running it. It then starts
 * in a third of the time, but `import.meta` no longer gives the place of its source.
 */
export function bundleProgram(file: string) {
  const outfile = join(scratch(), "program.mjs");
  buildSync({
    entryPoints: [file],
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
  return [outfile];
}

/** Node's arguments for running the built command. Its runs are too short to repay the work of V8's optimiser. */
export const cliArgs = ["--no-opt", join(repository, "dist/cli/main.js")];

/**
 * Runs a program to its end. If the test times out first, or the test file
 * ends, it kills the program and all that the program started, and rejects.
 */
export async function run(
  command: string,
  args: string[],
  options: Options = {},
) {
  const child = spawn(command, args, {
    cwd: options.cwd ?? repository,
    env: { ...process.env, ...options.env },
  });
  // A program may end without reading its input.
  child.stdin.on("error", () => {}).end(options.input);
  const abandon = () => {
    if (child.pid && (child.exitCode ?? child.signalCode) === null)
      killTree(child.pid);
    child.stdout.destroy(new Error(`${command} did not end in time`));
    child.stderr.destroy();
  };
  const signal = TestRunner.getCurrentTest()?.context.signal;
  signal?.addEventListener("abort", abandon);
  // A hook that times out has no signal.
  onFileFinished(abandon);
  try {
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    return { status, stdout, stderr };
  } finally {
    signal?.removeEventListener("abort", abandon);
  }
}

/**
 * Kills a process and its descendants. A process group would miss those that make
 * a group of their own, and would keep Ctrl+C from reaching the program.
 */
function killTree(root: number) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid="])
    .toString()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const tree = [root];
  for (const pid of tree) {
    for (const [child, parent] of rows) if (parent === pid) tree.push(child);
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has just ended by itself.
    }
  }
}

/** Runs the built `mcp-extgen` as a real process. */
export function runCli(args: string[], options?: Options) {
  return run(process.execPath, [...cliArgs, ...args], options);
}
