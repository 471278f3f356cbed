import { recordFiles } from "#runtime/record-files.js";
import type { SavedTask, SavedTasks } from "./client/saved.js";

/** Saves task ids in a folder, one private file each. Several processes may share it. */
export function savedTaskFiles(folder: string): SavedTasks {
  const files = recordFiles<SavedTask>(folder, {
    name: "task",
    version: 1,
    read: ({ taskId, tool, key }) =>
      typeof taskId === "string" && typeof tool === "string"
        ? { taskId, tool, ...(typeof key === "string" && { key }) }
        : undefined,
  });
  return { ...files, save: (task) => files.save(task.taskId, task) };
}
