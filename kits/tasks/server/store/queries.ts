// A task's row, and the SQL that reads rows, which is the same on SQLite and on PostgreSQL.

import { createHash } from "node:crypto";
import type { TaskStatus } from "#generated/tasks/types.js";
import { weighJson } from "#runtime/server/budget.js";
import {
  getExpiry,
  getPhase,
  getStatus,
  type Phase,
  type TaskRecord,
} from "../engine/record.js";

export type Row = ReturnType<typeof toRow>;

/**
 * A task's row: its record, and columns that repeat parts of it for queries.
 * Text from users is stored as JSON, which escapes NUL and lone surrogates.
 * Neither database could store those as they are.
 */
export function toRow(record: TaskRecord) {
  const json = JSON.stringify(record);
  return {
    id: record.taskId,
    owner: toOwnerColumn(record.owner),
    phase: getPhase(record),
    attempt: record.attempt,
    revision: record.revision,
    expires: getExpiry(record),
    record: json,
    status: getStatus(record),
    tool: toToolColumn(record.call.tool),
    created: record.createdAt,
    updated: record.lastUpdatedAt,
    starts: record.startsAt ?? 0,
    weight: record.outcome ? 0 : weigh(json),
  };
}

/**
 * A task's weight is an estimate of the bytes that it takes while it runs: its
 * parsed values, its JSON during a write, and the run's own state.
 */
export const weigh = (json: string) => weighJson(json) + json.length + 4096;

/** The columns that a change to a task may set. */
export const CHANGING_COLUMNS = [
  ...(["phase", "attempt", "revision", "expires", "record", "status"] as const),
  ...(["tool", "created", "updated", "starts", "weight"] as const),
];

/**
 * A row from an earlier version has no weight. It is estimated from the worst
 * case, which is JSON made only of empty objects.
 */
const WEIGHT = "coalesce(weight, 24 * CAST(octet_length(record) AS bigint))";

/** An index of PostgreSQL holds about 2,700 bytes, so a long owner or tool name is stored by its digest. The record keeps it whole. */
function toTextColumn(text: string, maxBytes: number) {
  const json = JSON.stringify(text);
  return Buffer.byteLength(json) <= maxBytes
    ? json
    : createHash("sha256").update(json).digest("hex");
}

export const toOwnerColumn = (owner: string) => toTextColumn(owner, 2000);
const toToolColumn = (tool: string) => toTextColumn(tool, 500);

/** Runs a query whose values are written `$1`, `$2` and so on. */
export type Select = <Found>(
  text: string,
  values: unknown[],
) => Promise<Found[]>;

type QueueQuery = {
  afterOwner: string;
  limit: number;
  maxWeight: number | undefined;
  tools: string[];
  /** A task is listed if its `startsAt` is at most `dueBy`, or equals `reservation`. */
  dueBy: number;
  reservation: number;
  /**
   * A task that was last changed before this time is listed even if its tool is
   * not among `tools`.
   */
  anyToolBefore: number;
};

type QueuedRow = Pick<Row, "id" | "owner" | "weight">;
export type ListedRow = Omit<Row, "record" | "revision" | "starts" | "weight">;

/** A position in the list of tasks, which is sorted by creation time and then by id. */
export type Position = Pick<Row, "created" | "id">;

/** The unexpired tasks that have one of the statuses, and match the rest. */
export type Selection = {
  statuses: TaskStatus[];
  tool?: string | undefined;
  owner?: string | undefined;
  /** Created later than this time. */
  after?: number | undefined;
  before?: Position | undefined;
};

/** How many tasks have a status and a phase, and when the oldest was created. */
export type Tally = {
  status: TaskStatus;
  phase: Phase;
  tasks: number;
  oldest: number;
};

export type Queries = ReturnType<typeof createQueries>;

export function createQueries(table: string, select: Select) {
  /** `write` makes the text of a query, and calls `bind` for each value in it. */
  function query<Found>(write: (bind: Bind) => string) {
    const values: unknown[] = [];
    const text = write((value) => `$${values.push(value)}`);
    return select<Found>(text, values);
  }

  return {
    async get(taskId: string) {
      const [row] = await select<Pick<Row, "record">>(
        `SELECT record FROM ${table} WHERE id = $1`,
        [taskId],
      );
      return row && (JSON.parse(row.record) as TaskRecord);
    },

    /** The tasks that may start now, by owner, and each owner's oldest first. */
    listQueued(queue: QueueQuery) {
      const { afterOwner, limit, maxWeight, tools, anyToolBefore } = queue;
      return query<QueuedRow>((bind) => {
        const before = bind(anyToolBefore);
        const names = tools.map((tool) => bind(toToolColumn(tool)));
        return `SELECT id, owner, ${WEIGHT} AS weight FROM ${table}
          WHERE phase = 'queued' AND owner > ${bind(afterOwner)}
            AND expires > ${bind(Date.now())}
            AND (coalesce(starts, 0) <= ${bind(queue.dueBy)} OR starts = ${bind(queue.reservation)})
            AND ${WEIGHT} <= ${bind(maxWeight ?? Number.MAX_SAFE_INTEGER)}
            AND (tool IN (${["NULL", ...names].join()})
              OR coalesce(updated, 0) < ${before} AND coalesce(starts, 0) < ${before})
          ORDER BY owner, created LIMIT ${bind(limit)}`;
      });
    },

    /** The weight of the tasks that workers hold, for each owner. */
    weighLeased: () =>
      select<Pick<Row, "owner" | "weight">>(
        `SELECT owner, CAST(sum(${WEIGHT}) AS bigint) AS weight FROM ${table} WHERE phase = 'leased' GROUP BY owner`,
        [],
      ),

    /** The id of the owner's oldest task that waits for input. */
    async findOldestAsking(owner: string) {
      const [row] = await select<Pick<Row, "id">>(
        `SELECT id FROM ${table} WHERE status = 'input_required' AND owner = $1 ORDER BY created LIMIT 1`,
        [toOwnerColumn(owner)],
      );
      return row?.id;
    },

    /**
     * The next page of rows that a release of version 1 wrote last. In a store
     * of version 2, those are the rows whose `listed` differs from their
     * `revision`.
     */
    listOfVersion1: (afterId: string, version: number) =>
      select<{ id: string; bytes: number }>(
        `SELECT id, octet_length(record) AS bytes FROM ${table}
         WHERE id > $1 ${version > 1 ? "AND coalesce(listed, -1) <> revision" : ""} ORDER BY id LIMIT 200`,
        [afterId],
      ),

    /** The newest `limit` tasks of a selection, newest first. */
    list: (selection: Selection, limit: number) =>
      query<ListedRow>((bind) => {
        const conditions = writeConditions(selection, bind);
        const page = `ORDER BY created DESC, id DESC LIMIT ${bind(limit)}`;
        // The indexes are sorted by time only within one status. So a page is
        // read for each status, and the pages are merged.
        const pages = selection.statuses.map(
          (status) => `SELECT * FROM (
            SELECT id, status, phase, tool, owner, attempt, created, updated, expires FROM ${table}
            WHERE status = ${bind(status)} AND ${conditions} ${page}) AS ${status}`,
        );
        return `${pages.join(" UNION ALL ")} ${page}`;
      }),

    count: (selection: Selection) =>
      query<Tally>(
        (bind) =>
          `SELECT status, phase, count(*) AS tasks, min(created) AS oldest FROM ${table}
           WHERE status IN (${selection.statuses.map(bind).join()}) AND ${writeConditions(selection, bind)}
           GROUP BY status, phase`,
      ),
  };
}

type Bind = (value: unknown) => string;

function writeConditions(selection: Selection, bind: Bind) {
  const { tool, owner, after, before } = selection;
  const conditions = [
    `expires > ${bind(Date.now())}`,
    tool !== undefined && `tool = ${bind(toToolColumn(tool))}`,
    owner !== undefined && `owner = ${bind(toOwnerColumn(owner))}`,
    after !== undefined && `created > ${bind(after)}`,
    before && `(created, id) < (${bind(before.created)}, ${bind(before.id)})`,
  ];
  return conditions.filter(Boolean).join(" AND ");
}
