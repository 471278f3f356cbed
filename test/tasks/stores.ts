import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";
import PgBoss from "pg-boss";
import { afterAll, describe } from "vitest";
import { postgresStore } from "../../kits/tasks/postgres.js";
import { sqliteStore } from "../../kits/tasks/server/sqlite.js";
import { describeWith } from "../support/availability.js";
import { scratch } from "../support/folders.js";
import { hasPostgres, postgresDatabases, query } from "../support/postgres.js";

const databases = postgresDatabases();
afterAll(() => databases.removeAll());

export const sqlite = {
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
  async setVersion(place, version) {
    const db = new Database(place);
    db.exec(`UPDATE mcp_tasks_format SET version = ${version}`);
    db.close();
  },
};

export const postgres = {
  describe: (name, suite) =>
    describeWith("PostgreSQL", hasPostgres, name, suite),
  emptyPlace: () => databases.create(),
  open: postgresStore,
  async restore(place, folder) {
    await query(place, PgBoss.getConstructionPlans("mcp_tasks"));
    await query(place, readFileSync(join(folder, "postgres.sql"), "utf8"));
  },
  setVersion: (place, version) =>
    query(place, `UPDATE mcp_tasks.format SET version = ${version}`),
};

/** Holds both stores to one suite. */
export function describeStores(
  name: string,
  suite: (kind: typeof sqlite) => void,
) {
  sqlite.describe(`${name} on SQLite`, () => suite(sqlite));
  postgres.describe(`${name} on PostgreSQL`, () => suite(postgres));
}

export const oddText =
  "nul \0, lone \ud800, pair 😀, '\"; -- \\u0000 \\ \u2028 e\u0301";
