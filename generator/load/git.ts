import { spawnSync } from "node:child_process";
import { LIMITS } from "./limits.js";
import { describeCause } from "./reader.js";

/** What git printed. After a failure the output is empty, and `failure` has the cause as part of a sentence. */
type GitResult = { bytes: Buffer; lines: string[]; failure?: string };

export function runGit(
  args: string[],
  cwd: string,
  env: Record<string, string> = {},
): GitResult {
  const { error, status, stdout, stderr } = spawnSync("git", args, {
    cwd,
    env: { ...process.env, ...env },
    maxBuffer: LIMITS.fileBytes,
  });
  if (!error && status === 0) {
    return { bytes: stdout, lines: stdout.toString().split("\n") };
  }
  const failure = error
    ? `git did not start (${describeCause(error)})`
    : `git says "${stderr.toString().trim().replace(/\n.*/s, "")}"`;
  return { bytes: Buffer.of(), lines: [], failure };
}
