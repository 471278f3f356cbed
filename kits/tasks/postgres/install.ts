import { randomBytes } from "node:crypto";
import pg from "pg";
import type PgBoss from "pg-boss";
import { formatVersion, refuseOtherFormat } from "../server/store.js";

/** The pg-boss queue, with one job for each queued task. */
export const queue = "tasks";

/** The record is `text` because `jsonb` refuses an escaped NUL. */
const tables = (schema: string) => `
  CREATE TABLE ${schema}.tasks (
    id uuid PRIMARY KEY,
    owner text NOT NULL,
    phase text NOT NULL,
    attempt int NOT NULL,
    revision int NOT NULL,
    expires bigint NOT NULL,
    leased_until timestamptz,
    record text NOT NULL
  );
  CREATE INDEX ON ${schema}.tasks (owner) WHERE phase <> 'ended';
  CREATE INDEX ON ${schema}.tasks (leased_until) WHERE phase = 'leased';
  CREATE INDEX ON ${schema}.tasks (expires);
  CREATE TABLE ${schema}.format (version int NOT NULL, secret text NOT NULL);`;

/** Makes whatever is missing, starts pg-boss, and returns the store's secret. Instances that start together take turns. */
export async function install(
  config: pg.ClientConfig,
  boss: PgBoss,
  schema: string,
) {
  const sql = new pg.Client(config).on("error", () => {});
  await sql.connect();
  try {
    await sql.query("BEGIN ISOLATION LEVEL READ COMMITTED");
    await sql.query("SELECT pg_advisory_xact_lock(hashtext($1))", [schema]);
    const format = await readFormat(sql, schema);
    if (format) refuseOtherFormat(format.version);
    await boss.start(); // It makes the schema.
    if (format) return format.secret;

    const secret = randomBytes(32).toString("hex");
    await boss.createQueue(queue);
    await sql.query(tables(schema));
    await sql.query(`INSERT INTO ${schema}.format VALUES ($1, $2)`, [
      formatVersion,
      secret,
    ]);
    await sql.query("COMMIT");
    return secret;
  } finally {
    await sql.end();
  }
}

async function readFormat(sql: pg.Client, schema: string) {
  const { rowCount } = await sql.query(
    "SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'format'",
    [schema],
  );
  if (!rowCount) return undefined;
  const { rows } = await sql.query<{ version: number; secret: string }>(
    `SELECT * FROM ${schema}.format`,
  );
  return rows[0];
}
