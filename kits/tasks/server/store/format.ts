// The parts of the tables, and of their upgrade, that are the same on SQLite and on PostgreSQL.

import { NO_TASK_ID } from "../engine/record.js";
import { countBatch } from "./batch.js";
import { toRow, type Select } from "./queries.js";
import type { TaskStore } from "./store.js";

/** The version of the tables, and of the records in them. */
export const FORMAT_VERSION = 3;

/** The secret is random, and made with the tables. */
export type Format = { version: number; secret: string };

export function refuseNewerFormat(format: Format) {
  if (format.version <= FORMAT_VERSION) return format;
  throw new Error(
    `its format is version ${format.version}, and this code reads version ${FORMAT_VERSION}. ` +
      "Generate the code again with a newer mcp-extgen",
  );
}

/** The columns that version 1 lacks. They may be null, so adding them rewrites no row. */
export const ADDED_COLUMNS = Object.entries({
  status: "text",
  tool: "text",
  created: "bigint",
  updated: "bigint",
  starts: "bigint",
  weight: "bigint",
});

/** The indexes that version 1 lacks. With one for each combination of filters, a page of the list never passes over tasks that it does not show. */
export const ADDED_INDEXES = Object.entries({
  mcp_tasks_by_status: "(status, created, id)",
  mcp_tasks_by_status_tool: "(status, tool, created, id)",
  mcp_tasks_by_status_owner: "(status, owner, created, id)",
  mcp_tasks_by_status_owner_tool: "(status, owner, tool, created, id)",
  mcp_tasks_queue: "(owner, created) WHERE phase = 'queued'",
});

/** The indexes that only earlier versions used. */
export const DROPPED_INDEXES = [
  "mcp_tasks_queued",
  "mcp_tasks_turns",
  "mcp_tasks_unlisted",
];

/**
 * Fills the added columns of the rows that version 1 wrote last, a few at a time, and changes no record.
 * In version 2 those are the rows whose `listed` is behind their revision.
 */
export async function fillAddedColumns(
  store: Pick<TaskStore, "get" | "replace">,
  { table, select }: { table: string; select: Select },
  version: number,
) {
  const isBehind = version === 1 ? "true" : "coalesce(listed, -1) <> revision";
  for (let after: string | undefined = NO_TASK_ID; after;) {
    const rows: { id: string; bytes: number }[] = await select(
      `SELECT id, octet_length(record) AS bytes FROM ${table}
       WHERE id > $1 AND ${isBehind} ORDER BY id LIMIT 200`,
      [after],
    );
    const batch = rows.slice(0, countBatch(rows));
    await Promise.all(
      batch.map(async ({ id }) => {
        let record = await store.get(id);
        while (record && !(await store.replace(toRow(record), record.revision)))
          record = await store.get(id);
      }),
    );
    after = batch.at(-1)?.id;
  }
}
