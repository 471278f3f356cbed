import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
// On Windows `npx` is a batch file, which Node's own `spawn` neither finds nor starts.
import spawn from "cross-spawn";
import { refuse } from "../diagnostics/report.js";
import { excerpt } from "../text/display.js";

/** A user's program that reads and writes lines: a server on stdio, or an adapter. */
export type Program = {
  write(line: string): void;
  /** Resolves when it has ended, with words such as `ended with status 1.` and the line that it last logged. */
  ended: Promise<string>;
  /** Ends it, and all that it started. */
  close(): Promise<void>;
};

/** How long a program gets to leave, after its input closes and again after SIGTERM. */
const GRACE_MS = 1000;

export async function startProgram(
  [command = "", ...args]: string[],
  cwd: string,
  onLine: (line: string) => void,
): Promise<Program> {
  // In a group of its own, it can be ended together with what it started, as `npx` does.
  const grouped = process.platform !== "win32";
  const child = spawn(command, args, {
    cwd,
    detached: grouped,
  }) as ChildProcessWithoutNullStreams;
  const cannotStart = (error: unknown): never => {
    const { code = "unknown cause" } = error as NodeJS.ErrnoException;
    throw refuse(
      `Cannot start "${command}" (${code}).`,
      "Give the program and each of its arguments as separate words after --.",
    );
  };
  await once(child, "spawn").catch(cannotStart);
  // On Windows the shell starts, and an error takes the place of its exit if it finds no such command.
  const exited = once(child, "exit").catch(() => undefined);
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    log = (log + text).slice(-2000);
  });
  // A program that has left breaks the pipe, which `ended` reports.
  child.stdin.on("error", () => undefined);
  createInterface({ input: child.stdout }).on("line", onLine);

  const kill = (signal: NodeJS.Signals) => {
    if (!child.pid) return;
    try {
      if (grouped) process.kill(-child.pid, signal);
      else if (child.exitCode === null)
        spawn.sync("taskkill", ["/pid", String(child.pid), "/t", "/f"]);
    } catch {
      // The whole group has left already.
    }
  };
  const grace = () =>
    Promise.race([exited, setTimeout(GRACE_MS, null, { ref: false })]);

  return {
    write: (line) => void child.stdin.write(`${line}\n`),
    ended: new Promise((resolve) => {
      child.on("close", (status, signal) => {
        const lines = log.trim().split("\n");
        const last =
          lines.findLast((line) => /error/i.test(line)) ?? lines.at(-1);
        const how = signal ?? `status ${String(status)}`;
        resolve(
          `ended with ${how}.${last ? ` It logged: ${excerpt(last)}` : ""}`,
        );
      });
    }),
    async close() {
      child.stdin.end();
      await grace();
      kill("SIGTERM");
      await grace();
      kill("SIGKILL");
      await exited;
      child.stdout.destroy();
      child.stderr.destroy();
    },
  };
}

export function checkTimeout(timeoutMs: number): void {
  if (!(timeoutMs >= 1 && timeoutMs <= 86_400_000)) {
    throw refuse("The time-out must be between a millisecond and a day.");
  }
}
