import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { repository, scratch } from "../support/folders.js";
import { bundleProgram } from "../support/processes.js";

/** Node's arguments for the server that tests kill. */
export const bundleServer = () =>
  bundleProgram(join(import.meta.dirname, "programs/server.ts"));

export const createLog = () => join(scratch({ log: "" }), "log");
export const readRuns = (log) =>
  readFileSync(log, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Starts a program, and waits for its first line. */
export async function launch(args, { cwd = repository, env = {} } = {}) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const kill = () => (child.kill("SIGKILL"), exited);
  onTestFinished(kill);
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => expect.unreachable("The program ended early.")),
  ]);
  const isAlive = () => (child.exitCode ?? child.signalCode) === null;
  return { line, kill, isAlive };
}
