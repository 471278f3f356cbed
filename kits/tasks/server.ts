import { getHeapStatistics } from "node:v8";
import { toError } from "#runtime/server/errors.js";
import { Engine } from "./server/engine/engine.js";
import { joinEngine } from "./server/engine/reload.js";
import { createWork } from "./server/engine/work.js";
import { serveTasks, type ProtocolOptions } from "./server/plugin.js";
import { DEFAULT_SETTINGS, readSettings } from "./server/settings.js";
import { migrate } from "./server/store/format.js";
import { sqliteStore } from "./server/store/sqlite.js";
import type { TaskStore } from "./server/store/store.js";
import type {
  AroundRun,
  Runnable,
  TaskMethod,
  TaskTool,
} from "./server/tool.js";

export {
  taskAdmin,
  type TaskAdmin,
  type TaskDetails,
  type TaskFilter,
  type TaskQuery,
  type TaskSummary,
} from "./server/admin.js";
export { tasksCommand } from "./server/command.js";
export type { CallContext, TaskContext } from "./server/context.js";
export { taskMethod, taskTool } from "./server/tool.js";
export { sqliteStore, type TaskMethod, type TaskStore, type TaskTool };

/** The tools, where their tasks are kept, and the limits. */
export type DurableTasksOptions = ProtocolOptions & {
  tools: TaskTool[];
  /** The methods of other extensions whose handlers `start` a task. */
  methods?: TaskMethod[];
  /** It is closed with the server. Default: the SQLite file `mcp-tasks.db` in the working folder. */
  store?: TaskStore | Promise<TaskStore>;
  /** Runs around each run of a tool, for example to restore a tenant from `task.caller`. */
  aroundRun?: AroundRun;
  /**
   * The `attempts` of every tool that does not set its own. A value above 1
   * lets all of them run again after an interruption.
   */
  attempts?: number;
  /** How many tools one process runs at once. Further ones wait their turn. Default: 100. */
  maxRunning?: number;
  /** About how much memory the tasks in one process may take for their arguments and answers. Default: an eighth of the heap's limit. */
  maxRunningBytes?: number;
  /** How many unfinished tasks one caller may have, on all instances together. Default: 1,000. */
  maxPerCaller?: number;
  /**
   * How long a process may go without renewing its leases before its tasks
   * count as interrupted. Default: 15 seconds.
   */
  leaseMs?: number;
};

/**
 * The Tasks plugin with its tools. Once it is mounted, it also runs the
 * unfinished tasks that are already in the store.
 */
export function durableTasks(options: DurableTasksOptions) {
  const settings = readSettings("durableTasks", options, {
    attempts: 1,
    maxBytes: DEFAULT_SETTINGS.maxBytes,
    maxRunning: 100,
    maxRunningBytes: Math.floor(getHeapStatistics().heap_size_limit / 8),
    maxPerCaller: 1000,
    leaseMs: 15_000,
  });
  const runnables = [...options.tools, ...(options.methods ?? [])];
  const attemptsByTool = new Map(
    runnables.map((tool) => [tool.name, countAttempts(tool, options.attempts)]),
  );
  return serveTasks({
    ...options,
    name: "durableTasks",
    async openHome(report) {
      const store = await (options.store ?? openDefaultStore());
      const { secret } = await migrate(store).catch(async (error: unknown) => {
        await store.close();
        throw error;
      });
      const { aroundRun } = options;
      const { maxBytes } = settings;
      const work = createWork(runnables, { aroundRun, maxBytes, report });
      const parts = {
        ...settings,
        store,
        secret,
        work,
        attemptsByTool,
        report,
      };
      return process.env["NODE_ENV"] === "development"
        ? joinEngine(parts)
        : new Engine(parts);
    },
  });
}

/** A tool runs once, unless its author says that it is safe to run again. */
function countAttempts(tool: Runnable, forAllTools: number | undefined) {
  const hints = "entry" in tool ? undefined : tool.config.annotations;
  const mayRunAgain = hints?.idempotentHint || hints?.readOnlyHint;
  const defaults = { attempts: forAllTools ?? (mayRunAgain ? 5 : 1) };
  return readSettings(`the tool ${tool.name}`, tool.config, defaults).attempts;
}

async function openDefaultStore() {
  try {
    return await sqliteStore("mcp-tasks.db");
  } catch (cause) {
    // Hosts often start a stdio server in a folder where it cannot write.
    throw new Error(
      `${toError(cause).message}. That is the default file, in the working folder. ` +
        "To keep tasks in another, pass durableTasks the option store: sqliteStore(path).",
      { cause },
    );
  }
}
