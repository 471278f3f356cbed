// The parts of the tables, and of their upgrade, that are the same on SQLite and on PostgreSQL.

import { randomBytes } from "node:crypto";
import { toError } from "#runtime/server/errors.js";
import { NO_TASK_ID } from "../engine/record.js";
import { countBatch } from "./batch.js";
import { toRow } from "./queries.js";
import type { Format, TaskStore } from "./store.js";

/** The version of the tables, and of the records in them. */
export const FORMAT_VERSION = 3;

export function checkFormat([format]: Format[]) {
  if (!format) throw new Error("the row that gives its version is missing");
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

/**
 * The indexes that version 1 lacks. Each combination of the list's filters has
 * its own, so that a page is read without scanning tasks that do not match.
 */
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

/** What the two databases spell differently. */
type Dialect = { tasks: string; format: string; uuid: string; time: string };

/** The statements that make a new store. The record is `text` because PostgreSQL's `jsonb` refuses an escaped NUL. */
export const writeTables = ({ tasks, format, uuid, time }: Dialect) => `
  CREATE TABLE ${tasks} (
    id ${uuid} PRIMARY KEY, owner text NOT NULL, phase text NOT NULL, attempt int NOT NULL,
    revision int NOT NULL, expires bigint NOT NULL, leased_until ${time}, record text NOT NULL,
    ${ADDED_COLUMNS.map((column) => column.join(" ")).join()});
  CREATE INDEX mcp_tasks_unfinished ON ${tasks} (owner) WHERE phase <> 'ended';
  CREATE INDEX mcp_tasks_leased ON ${tasks} (leased_until) WHERE phase = 'leased';
  CREATE INDEX mcp_tasks_expires ON ${tasks} (expires);
  ${ADDED_INDEXES.map(([name, on]) => `CREATE INDEX ${name} ON ${tasks} ${on};`).join("")}
  CREATE TABLE ${format} (version int NOT NULL, secret text NOT NULL);
  INSERT INTO ${format} VALUES (${FORMAT_VERSION}, '${randomBytes(32).toString("hex")}')`;

/** Upgrades a store if it is of an earlier version, and returns the format that it found. */
export async function migrate(store: TaskStore) {
  const format = await store.readFormat();
  if (format.version < FORMAT_VERSION)
    await store.upgrade(format.version).catch((cause: unknown) => {
      const message = `Cannot upgrade the task store from version ${format.version}: ${toError(cause).message}`;
      throw new Error(message, { cause });
    });
  return format;
}

/**
 * Fills the added columns, in batches, for the rows that were last written by a
 * release of version 1. The records do not change.
 */
export async function fillAddedColumns(store: TaskStore, version: number) {
  for (let after: string | undefined = NO_TASK_ID; after;) {
    const rows = await store.listOfVersion1(after, version);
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
