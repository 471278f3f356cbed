import type { DetailedTask, TaskStatus } from "#generated/tasks/types.js";
import type { CallerIdentity } from "#runtime/server/report.js";
import {
  cancel,
  getExpiry,
  getPhase,
  hasExpired,
  isTaskId,
  NO_TASK_ID,
  type Phase,
  type TaskRecord,
} from "./engine/record.js";
import { toDetailedTask } from "./home.js";
import { FORMAT_VERSION, migrate } from "./store/format.js";
import type { ListedRow, Position, Selection } from "./store/queries.js";
import { updateRecord, type TaskStore } from "./store/store.js";

/** Which tasks to list or count. A task must match every key that is given. */
export type TaskFilter = {
  /** One status, or any of several. */
  status?: TaskStatus | readonly TaskStatus[] | undefined;
  tool?: string | undefined;
  /** The `owner` of a task in the list, which must match exactly. */
  owner?: string | undefined;
  /** Created at least this long ago. */
  olderThanMs?: number | undefined;
  /** Created less than this long ago. */
  newerThanMs?: number | undefined;
};

/** A filter, and which page of its tasks. */
export type TaskQuery = TaskFilter & {
  /** Default: 50, and at most 1,000. */
  limit?: number | undefined;
  /** The `nextCursor` of the page before. */
  cursor?: string | undefined;
};

/** A task in a list. It has neither arguments nor a result. */
export type TaskSummary = {
  taskId: string;
  status: TaskStatus;
  /** `queued` waits for a worker, `leased` has one, and `parked` lost its worker while it needed input. */
  phase: Phase;
  tool: string;
  owner: string;
  /** How many times a worker has claimed it. */
  attempt: number;
  createdAt: string;
  lastUpdatedAt: string;
  expiresAt: string;
};

/** A task as its client sees it, with its summary and its call. */
export type TaskDetails = DetailedTask &
  TaskSummary & { caller?: CallerIdentity; arguments: unknown };

/** An operator's view of the tasks of all owners. */
export type TaskAdmin = ReturnType<typeof taskAdmin>;

type Counts = Record<TaskStatus | "total", number>;

const STATUSES: readonly TaskStatus[] = [
  "working",
  "input_required",
  "completed",
  "failed",
  "cancelled",
];
const MAX_PAGE = 1000;

/**
 * Lists, counts, shows and cancels the tasks in a store. It runs no task, so it
 * is safe to use while a server is running. It sees the tasks of every owner.
 * A page of the list is read from an index, but a count reads every task that
 * it counts. A cancelled tool's signal aborts within a second.
 */
export function taskAdmin(store: TaskStore) {
  /** Refuses an older store. An upgrade cannot be undone, so only `migrate` may start one. */
  async function requireCurrentFormat() {
    const { version } = await store.readFormat();
    if (version === FORMAT_VERSION) return;
    throw new Error(
      `The task store is at version ${version}, and this code reads version ${FORMAT_VERSION}. ` +
        "Nothing was changed. To upgrade it, run the command migrate or start a server.",
    );
  }

  async function summarize(row: ListedRow): Promise<TaskSummary> {
    // For a very long owner or tool name, the column holds a digest, and the
    // name must be read from the record.
    const hasDigest = !row.owner.startsWith('"') || !row.tool.startsWith('"');
    const record = hasDigest ? await store.get(row.id) : undefined;
    return {
      taskId: row.id,
      status: row.status,
      phase: row.phase,
      tool: record?.call.tool ?? readTextColumn(row.tool),
      owner: record?.owner ?? readTextColumn(row.owner),
      attempt: row.attempt,
      createdAt: new Date(row.created).toISOString(),
      lastUpdatedAt: new Date(row.updated).toISOString(),
      expiresAt: new Date(row.expires).toISOString(),
    };
  }

  return {
    /** A page of tasks, newest first. The last page has no `nextCursor`. */
    async list({ limit = 50, cursor, ...filter }: TaskQuery = {}) {
      if (!Number.isInteger(limit) || limit < 1 || limit > MAX_PAGE)
        throw new RangeError(
          `The limit must be an integer from 1 to ${MAX_PAGE}, not ${limit}.`,
        );
      await requireCurrentFormat();
      const rows = await store.list(toSelection(filter, cursor), limit + 1);
      const tasks = await Promise.all(rows.slice(0, limit).map(summarize));
      const last = rows.length > limit && rows[limit - 1];
      const next = last && { nextCursor: `${last.created}_${last.id}` };
      return { tasks, ...next };
    },
    /** How many tasks match, for each status and in all. */
    async count(filter: TaskFilter = {}) {
      await requireCurrentFormat();
      const zeros = [...STATUSES, "total"].map((name) => [name, 0]);
      const counts = Object.fromEntries(zeros) as Counts;
      for (const { status, tasks } of await store.count(toSelection(filter))) {
        counts[status] += tasks;
        counts.total += tasks;
      }
      return counts;
    },
    /** Undefined if the task is unknown or has expired. */
    async show(taskId: string) {
      await requireCurrentFormat();
      return isTaskId(taskId) ? toDetails(await store.get(taskId)) : undefined;
    },
    /**
     * Cancels a task and returns its new state. A task that had already ended
     * keeps its outcome.
     */
    async cancel(taskId: string) {
      await requireCurrentFormat();
      if (!isTaskId(taskId)) return undefined;
      return toDetails((await updateRecord(store, taskId, cancel)).after);
    },
    /** Upgrades the database, as a starting server does, and gives its version before and after. */
    migrate: async () => ({
      from: (await migrate(store)).version,
      to: FORMAT_VERSION,
    }),
  };
}

function readTextColumn(column: string) {
  return column.startsWith('"') ? (JSON.parse(column) as string) : column;
}

function toDetails(record: TaskRecord | undefined): TaskDetails | undefined {
  if (!record || hasExpired(record)) return undefined;
  const { tool, caller } = record.call;
  return {
    ...toDetailedTask(record),
    expiresAt: new Date(getExpiry(record)).toISOString(),
    phase: getPhase(record),
    attempt: record.attempt,
    tool,
    owner: record.owner,
    ...(caller && { caller }),
    arguments: record.call.arguments,
  };
}

function toSelection(filter: TaskFilter, cursor?: string): Selection {
  const { status = STATUSES, tool, owner, olderThanMs, newerThanMs } = filter;
  const statuses = [...new Set([status].flat())];
  if (statuses.length === 0 || statuses.some((s) => !STATUSES.includes(s)))
    throw new RangeError(
      `A status must be one of ${STATUSES.join(", ")}, not ${JSON.stringify(status)}.`,
    );
  let before = cursor === undefined ? undefined : parseCursor(cursor);
  const latest = subtractFromNow("olderThanMs", olderThanMs);
  // Only the tighter upper bound is sent, since a database that gets both may
  // scan its index from the looser one.
  if (latest !== undefined && (!before || before.created > latest))
    before = { created: latest + 1, id: NO_TASK_ID };
  const after = subtractFromNow("newerThanMs", newerThanMs);
  return { statuses, tool, owner, before, after };
}

function subtractFromNow(name: string, ms: number | undefined) {
  if (ms === undefined) return undefined;
  if (!(ms >= 0))
    throw new RangeError(`${name} must be a number, 0 or more, not ${ms}.`);
  return Math.max(0, Math.floor(Date.now() - ms));
}

function parseCursor(cursor: string): Position {
  const [, created, id = ""] = /^(\d{1,15})_(.*)$/.exec(cursor) ?? [];
  if (!isTaskId(id))
    throw new RangeError(
      `${JSON.stringify(cursor)} is not the cursor of a list of tasks.`,
    );
  return { created: Number(created), id };
}
