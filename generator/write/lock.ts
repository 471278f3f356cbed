import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { attempt } from "./failure.js";
import { STAGING } from "./file-list.js";

// A run's staging folder is also its lock on the output folder. Each run makes
// its own and then looks for others, so of two runs at least one sees the other.
// The name holds the process id, so the run after a killed one need not wait.

/** An older lock is ignored, since a killed run's process id may have been given to another program. Writing takes far less time. */
const LONGEST_WRITE_MS = 60_000;

/** Runs `work` while no other run writes to the folder, and gives it an empty staging folder. */
export async function withLock<T>(
  { folder, label }: { folder: string; label: string },
  work: (staging: string) => T,
): Promise<T> {
  const name = `${STAGING}-${process.pid}-${randomUUID()}`;
  const staging = join(folder, name);
  const action = `write to ${label}`;
  for (;;) {
    attempt(action, () => mkdirSync(staging, { recursive: true }));
    try {
      if (attempt(action, () => isAlone(folder, name))) return work(staging);
    } finally {
      attempt(action, () => remove(staging));
    }
    // Two runs that saw each other must not come back at the same moment.
    await setTimeout(10 + Math.random() * 40);
  }
}

/** Also removes the staging folders that killed runs left. */
function isAlone(folder: string, own: string): boolean {
  for (const name of readdirSync(folder)) {
    if (!name.startsWith(STAGING) || name === own) continue;
    if (isInUse(folder, name)) return false;
    remove(join(folder, name));
  }
  return true;
}

function isInUse(folder: string, name: string): boolean {
  const pid = Number.parseInt(name.slice(`${STAGING}-`.length));
  const stats = statSync(join(folder, name), { throwIfNoEntry: false });
  if (!stats || Date.now() - stats.mtimeMs > LONGEST_WRITE_MS) return false;
  try {
    // Signal 0 is never sent. It only asks whether the process exists.
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function remove(staging: string): void {
  rmSync(staging, { recursive: true, force: true });
}
