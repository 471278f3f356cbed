/// <reference types="node" />
import { createHash } from "node:crypto";
import { mkdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { openRecordFiles } from "#runtime/record-files.js";
import type { SavedTask, SavedTasks } from "./client/saved.js";
import { sleep } from "./client/retry.js";

/**
 * The holder of a lock touches its file every second. A file that is untouched
 * for this long was left by a process that died.
 */
const ABANDONED_MS = 10_000;

/**
 * Saves task ids in a folder, one private file each, with a `version` of 1. Use one folder for each server
 * and caller. Several processes may share it, and their calls with the same `key` then share one task.
 * A file is removed just before its call resolves, or when its task has failed, expired or been cancelled.
 */
export function savedTaskFiles(folder: string): SavedTasks {
  const files = openRecordFiles<SavedTask>(folder, {
    name: "task",
    version: 1,
    read: ({ taskId, tool, key }) =>
      typeof taskId === "string" && typeof tool === "string"
        ? { taskId, tool, ...(typeof key === "string" && { key }) }
        : undefined,
  });
  const root = resolve(folder);
  return {
    ...files,
    save: (task) => files.save(task.taskId, task),
    async lockKey(name, signal) {
      await mkdir(root, { recursive: true });
      const hash = createHash("sha256").update(name).digest("hex");
      return lockFile(join(root, `${hash}.lock`), signal);
    },
  };
}

/** Takes a lock by creating an empty file, and gives the function that removes it. */
async function lockFile(path: string, signal: AbortSignal) {
  while (!(await createNew(path))) {
    const held = await stat(path).catch(() => undefined);
    if (held && Date.now() - held.mtimeMs > ABANDONED_MS)
      await rm(path, { force: true });
    else await sleep(10, signal);
  }
  const touch = () => void utimes(path, new Date(), new Date()).catch(() => {});
  const timer = setInterval(touch, 1000).unref();
  return () => {
    clearInterval(timer);
    return rm(path, { force: true });
  };
}

async function createNew(path: string): Promise<boolean> {
  try {
    await writeFile(path, "", { flag: "wx", mode: 0o600 });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
