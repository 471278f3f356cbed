import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";
import { describe, onTestFinished } from "vitest";
import { postgresStore } from "../../kits/tasks/postgres.js";
import { sqliteStore } from "../../kits/tasks/server/store/sqlite.js";
import { toRow } from "../../kits/tasks/server/store/queries.js";
import { updateRecord } from "../../kits/tasks/server/store/store.js";
import { describeWith } from "../support/availability.js";
import { onFileFinished } from "../support/clean-up.js";
import { scratch } from "../support/folders.js";
import {
  hasPostgres,
  createDatabaseSource,
  query,
} from "../support/postgres.js";

let databases: ReturnType<typeof createDatabaseSource> | undefined;

/** The URL of an empty database that lasts until the test file ends. */
function createDatabase() {
  if (!databases) {
    const source = (databases = createDatabaseSource());
    onFileFinished(() => {
      databases = undefined;
      return source.removeAll();
    });
  }
  return databases.create();
}

export const sqlite = {
  name: "sqlite",
  describe,
  /** A path or a URL where there is no store yet. */
  emptyPlace: async () => join(scratch(), "data", "tasks.db"),
  open: sqliteStore,
  /** Makes a store at an empty place from its SQL, with none of the kit's code. */
  async restore(place, folder) {
    mkdirSync(dirname(place));
    const db = new Database(place);
    db.exec(readFileSync(join(folder, "sqlite.sql"), "utf8"));
    db.close();
  },
  table: "mcp_tasks",
  formatTable: "mcp_tasks_format",
  async query(place, text, values = []) {
    const db = new Database(place);
    db.exec("PRAGMA busy_timeout = 5000");
    const rows = db.prepare(text.replaceAll(/\$(?=\d)/g, "?")).all(values);
    db.close();
    return rows;
  },
  async refuseLargeRecords(place) {
    const db = new Database(place);
    db.exec("PRAGMA busy_timeout = 5000");
    for (const write of ["INSERT", "UPDATE"])
      db.exec(`CREATE TRIGGER refuse_${write} BEFORE ${write} ON mcp_tasks
        WHEN length(NEW.record) > 50000 BEGIN SELECT RAISE(ROLLBACK, 'no_room'); END`);
    db.close();
  },
};

export const postgres = {
  name: "postgres",
  describe: (name, suite) =>
    describeWith("PostgreSQL", hasPostgres, name, suite),
  emptyPlace: createDatabase,
  open: postgresStore,
  async restore(place, folder) {
    await query(place, "CREATE SCHEMA mcp_tasks");
    await query(place, readFileSync(join(folder, "postgres.sql"), "utf8"));
  },
  table: "mcp_tasks.tasks",
  formatTable: "mcp_tasks.format",
  query,
  refuseLargeRecords: (place) =>
    query(
      place,
      "ALTER TABLE mcp_tasks.tasks ADD CONSTRAINT no_room CHECK (length(record) <= 50000)",
    ),
};

/** Holds both stores to one suite. */
export function describeStores(
  name: string,
  suite: (kind: typeof sqlite) => void,
) {
  sqlite.describe(`${name} on SQLite`, () => suite(sqlite));
  postgres.describe(`${name} on PostgreSQL`, () => suite(postgres));
}

/** A store that is closed when the test ends. */
export async function openStore(kind, place?) {
  const store = await kind.open(place ?? (await kind.emptyPlace()));
  onTestFinished(() => store.close());
  return store;
}

export const insert = (store, record, limit = 1000) =>
  store.insert(toRow(record), limit);

export const update = async (store, taskId, change, options?) =>
  (await updateRecord(store, taskId, change, options)).after;

/** The record of a new task. */
export function task(fields = {}) {
  return {
    taskId: randomUUID(),
    owner: "ann",
    call: { tool: "job", arguments: {}, capabilities: {} },
    revision: 0,
    createdAt: Date.now(),
    lastUpdatedAt: Date.now(),
    ttlMs: 3_600_000,
    pollIntervalMs: 1000,
    attempt: 0,
    maxAttempts: 3,
    leased: false,
    questions: [],
    ...fields,
  };
}

export const oddText =
  "nul \0, lone \ud800, pair 😀, '\"; -- \\u0000 \\ \u2028 e\u0301";
