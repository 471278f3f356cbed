import { createHash, randomUUID } from "node:crypto";
import {
  mkdir,
  readdir,
  readFile,
  rename,
  rm,
  writeFile,
} from "node:fs/promises";
import { join, resolve } from "node:path";
import type { SavedTask, SavedTasks } from "./client/saved.js";

const formatVersion = 1;
const fileName = /^task-[0-9a-f]{32}\.json$/;

/** Saves task ids in a folder, one file each, so that processes which share it never overwrite each other. */
export function savedTaskFiles(folder: string): SavedTasks {
  const root = resolve(folder);
  // The server chooses the id, so it must not become a path.
  const pathOf = (taskId: string) => {
    const digest = createHash("sha256").update(taskId).digest("hex");
    return join(root, `task-${digest.slice(0, 32)}.json`);
  };
  return {
    async save(task) {
      const draft = join(root, `${randomUUID()}.tmp`);
      const text = JSON.stringify({ version: formatVersion, ...task });
      await mkdir(root, { recursive: true });
      // On a server without authorization, the id alone gives access to the task.
      await writeFile(draft, `${text}\n`, { mode: 0o600, flush: true });
      await rename(draft, pathOf(task.taskId));
    },
    remove: (taskId) => rm(pathOf(taskId), { force: true }),
    async list() {
      const tasks: SavedTask[] = [];
      for (const name of (await readdir(root).catch(ifMissing)) ?? []) {
        if (!fileName.test(name)) continue;
        const path = join(root, name);
        const bytes = await readFile(path).catch(ifMissing);
        if (bytes) tasks.push(parse(new TextDecoder().decode(bytes), path));
      }
      return tasks;
    },
  };
}

function ifMissing(error: NodeJS.ErrnoException) {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}

function parse(text: string, path: string): SavedTask {
  const damaged = `${path} is not a saved task. Delete it to forget the task.`;
  let fields: Record<string, unknown>;
  try {
    fields = { ...(JSON.parse(text) as object) };
  } catch (cause) {
    throw new Error(damaged, { cause });
  }
  const { version, taskId, tool, key } = fields;
  if (typeof version === "number" && version > formatVersion)
    throw new Error(
      `${path} has format version ${version}, and this code reads version ${formatVersion}. ` +
        "Generate the code again with a newer mcp-extgen.",
    );
  if (
    version !== formatVersion ||
    typeof taskId !== "string" ||
    typeof tool !== "string"
  )
    throw new Error(damaged);
  return { taskId, tool, ...(typeof key === "string" && { key }) };
}
