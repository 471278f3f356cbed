import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { openDatabase } from "#runtime/postgres/database.js";
import {
  ADDED_COLUMNS,
  ADDED_INDEXES,
  DROPPED_INDEXES,
  fillAddedColumns,
  FORMAT_VERSION,
  checkFormat,
  writeTables,
} from "../server/store/format.js";
import { assertMayCreate } from "../server/store/opening.js";
import type { Format, TaskStore } from "../server/store/store.js";

/** While ALTER TABLE waits for its lock, every query waits behind it. So it waits only this long, and tries again later. */
const LOCK_TIMEOUT_MS = 200;
const LOCK_TRIES = 10;
const LOCK_NOT_AVAILABLE = "55P03";

/** How long an instance waits for another one that is making or upgrading the tables. */
const TURN_TIMEOUT_MS = 120_000;

/**
 * This SQL function locks an owner and then counts its tasks, so that two
 * instances cannot together exceed the owner's limit. A plain subquery would
 * count as of the start of its statement, before it had the lock.
 */
const writeFunction = (schema: string) => `
  CREATE OR REPLACE FUNCTION "${schema}".lock_and_count_unfinished(text) RETURNS bigint VOLATILE LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(hashtext('${schema}'), hashtext($1));
    SELECT count(*) FROM "${schema}".tasks WHERE owner = $1 AND phase <> 'ended' $$;
  GRANT EXECUTE ON FUNCTION "${schema}".lock_and_count_unfinished TO PUBLIC`;

/** Returns undefined if the tables do not exist yet. */
async function readFormat(pool: pg.Pool, schema: string) {
  const tables = await pool.query(
    "SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'format'",
    [schema],
  );
  if (!tables.rowCount) return undefined;
  const { rows } = await pool.query<Format>(`SELECT * FROM "${schema}".format`);
  return checkFormat(rows);
}

/** Returns the format of the tables. Where there are none, it first makes them in one transaction. */
export async function readOrCreateTables(
  pool: pg.Pool,
  settings: object,
  schema: string,
): Promise<Format> {
  const format = await readFormat(pool, schema);
  if (format) return format;
  assertMayCreate();
  await takeTurn(settings, schema, async (pool) => {
    if (await readFormat(pool, schema)) return;
    // With IF NOT EXISTS, a role would need CREATE on the database even for a schema that it owns.
    const { rowCount } = await pool.query(
      "SELECT FROM pg_namespace WHERE nspname = $1",
      [schema],
    );
    const names = { tasks: `"${schema}".tasks`, format: `"${schema}".format` };
    await pool.query(`${rowCount ? "" : `CREATE SCHEMA "${schema}"`};
      ${writeTables({ ...names, uuid: "uuid", time: "timestamptz" })};
      ${writeFunction(schema)}`);
  });
  return readOrCreateTables(pool, settings, schema);
}

/**
 * Upgrades the tables while servers keep using them. The version changes last,
 * so an upgrade that was interrupted can be repeated.
 */
export function upgrade(store: TaskStore, settings: object, schema: string) {
  const table = `"${schema}".tasks`;
  return takeTurn(settings, schema, async (pool) => {
    const { version } = await store.readFormat();
    if (version === FORMAT_VERSION) return;
    await alterTable(pool, table);
    await pool.query(writeFunction(schema));
    await fillAddedColumns(store, version);

    // If CREATE INDEX CONCURRENTLY was interrupted, it left an invalid index,
    // which must be dropped first.
    const { rows: invalid } = await pool.query<{ name: string }>(
      `SELECT relname AS name FROM pg_index JOIN pg_class ON oid = indexrelid
       WHERE indrelid = $1::regclass AND NOT indisvalid AND relname = ANY($2)`,
      [table, ADDED_INDEXES.map(([name]) => name)],
    );
    for (const name of [...invalid.map(({ name }) => name), ...DROPPED_INDEXES])
      await pool.query(`DROP INDEX CONCURRENTLY IF EXISTS "${schema}".${name}`);
    for (const [name, on] of ADDED_INDEXES)
      await pool.query(
        `CREATE INDEX CONCURRENTLY IF NOT EXISTS ${name} ON ${table} ${on}`,
      );
    const format = `"${schema}".format`;
    await pool.query(`UPDATE ${format} SET version = ${FORMAT_VERSION}`);
  });
}

async function alterTable(pool: pg.Pool, table: string) {
  const additions = ADDED_COLUMNS.map(
    ([name, type]) => `ADD COLUMN IF NOT EXISTS ${name} ${type}`,
  );
  for (let tries = 1; tries <= LOCK_TRIES; tries++) {
    try {
      await pool.query(
        `SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS}; ALTER TABLE ${table} ${additions.join()}`,
      );
      return;
    } catch (error) {
      const code = error instanceof pg.DatabaseError && error.code;
      if (code !== LOCK_NOT_AVAILABLE) throw error;
      await sleep(4 * LOCK_TIMEOUT_MS);
    }
  }
  throw new Error(
    "a long transaction, such as a backup, is using its table. Nothing was changed. Try again when that has ended",
  );
}

/**
 * Runs `work` under an advisory lock, so that one instance at a time changes
 * the tables. An idle transaction holds the lock, because a session's lock does
 * not work through a pooler. The lock is polled for, because CREATE INDEX
 * CONCURRENTLY would wait for any statement that was blocked on it.
 */
async function takeTurn(
  settings: object,
  schema: string,
  work: (pool: pg.Pool) => Promise<void>,
) {
  // An index may take longer to build than any other query is allowed.
  const patient = { max: 2, query_timeout: 0, statement_timeout: 0 };
  const database = openDatabase(pg, { ...settings, ...patient, listen: false });
  let holder: pg.PoolClient | undefined;
  try {
    holder = await database.pool.connect();
    const deadline = Date.now() + TURN_TIMEOUT_MS;
    for (;;) {
      await holder.query(`BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL idle_in_transaction_session_timeout = 0`);
      const { rowCount } = await holder.query(
        `SELECT WHERE pg_try_advisory_xact_lock(hashtext('${schema}'))`,
      );
      if (rowCount) break;
      await holder.query("ROLLBACK");
      if (Date.now() > deadline)
        throw new Error("another instance is still upgrading its tables");
      await sleep(50);
    }
    await work(database.pool);
  } finally {
    holder?.release(true);
    await database.close();
  }
}
