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
  /**
   * How many tools one process runs at once. One that waits for an answer does not count. Further tasks
   * wait in a queue, where callers take turns. One verified caller gets at most three quarters of the
   * room that the others leave, so that another's task can start at once. Default: 100.
   */
  maxRunning?: number;
  /**
   * About how much memory the tasks in one process may take for their arguments and answers. One very
   * large task at a time may exceed it, and a large answer that does not fit is refused with the reason
   * `"limit"`. Default: an eighth of the heap's limit.
   */
  maxRunningBytes?: number;
  /**
   * How many unfinished tasks one caller may have, on all instances together. Without authorization it
   * limits the whole server, and the oldest task that waits for an answer then fails with the reason
   * `"abandoned"` to make room. Default: 1,000.
   */
  maxPerCaller?: number;
  /**
   * How long a process may go without renewing its leases before its tasks
   * count as interrupted. Its tools then run on until they heed `task.signal`.
   * An outage of the store interrupts nothing, because a process that gets its
   * store back first gives the others this long to renew. Default: 15 seconds.
   */
  leaseMs?: number;
};

/**
 * The Tasks plugin with its tools. Once it is mounted, it also runs the
 * unfinished tasks that are already in the store.
 *
 * - A task is on disk before its handle is sent, and so is an answer or a cancellation before it is acknowledged.
 * - A tool that throws is never run again. One that is stopped by a closing server loses no attempt.
 * - A draining server waits for a tool that waits for an answer only if that tool cannot run again.
 * - A result is written again and again until its task expires. Only one that the database refuses for
 *   `leaseMs`, while it takes other writes, fails its task with the reason `"unstorable"`.
 * - A crash interrupts every task of its process. After their second crash they start again one by one,
 *   the latest first, so that a task which crashes the process as it starts uses up only its own attempts.
 * - An instance leaves a task whose tool it lacks to the others, and fails it after 20 times `leaseMs`.
 * - One subscription follows at most 1,000 tasks, and no notification announces that a task has expired.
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
  if (typeof options.store === "string")
    throw new TypeError(
      "The store of durableTasks is a text. Wrap it in sqliteStore() or postgresStore().",
    );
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
