import pg from "pg";
import PgBoss from "pg-boss";
import { executorOf, listenTo, transaction } from "./postgres/connection.js";
import { install, queue } from "./postgres/install.js";
import {
  claimed,
  phaseOf,
  type Lease,
  type TaskRecord,
} from "./server/record.js";
import {
  cannotOpen,
  recordOf,
  rowOf,
  type Notice,
  type TaskStore,
} from "./server/store.js";

/** The options of a `pg` pool, and where to put the tables. */
export type PostgresOptions = pg.PoolConfig & {
  /** Servers with different tools need different schemas. Default: `mcp_tasks`. */
  schema?: string;
};

/** Keeps tasks in PostgreSQL, for several instances of a server. It makes its tables on first use. */
export async function postgresStore(
  options: string | PostgresOptions,
): Promise<TaskStore> {
  const { schema = "mcp_tasks", ...settings } =
    typeof options === "string" ? { connectionString: options } : options;
  // pg-boss writes the name into its SQL unquoted.
  if (!/^[a-z_][a-z0-9_]{0,49}$/.test(schema))
    throw new Error(
      `The schema ${JSON.stringify(schema)} must be at most 50 lower-case letters, digits and underscores.`,
    );
  const config = { connectionTimeoutMillis: 10_000, ...settings };
  const pool = new pg.Pool(config);
  // A broken connection fails the query that is using it, and the pool replaces it.
  pool.on("error", () => {});
  pool.on("connect", (connection) => connection.on("error", () => {}));
  // pg-boss only hands out work. Its jobs have no heartbeat, so the leases are in our table.
  const boss = new PgBoss({
    db: executorOf(pool),
    schema,
    supervise: false,
    schedule: false,
  });
  try {
    const secret = await install(config, boss, schema);
    return storeOn({ config, pool, boss, schema, secret });
  } catch (error) {
    await pool.end();
    throw cannotOpen(`in the PostgreSQL schema ${schema}`, error);
  }
}

type Parts = {
  config: pg.ClientConfig;
  pool: pg.Pool;
  boss: PgBoss;
  schema: string;
  secret: string;
};

function storeOn({ config, pool, boss, schema, secret }: Parts): TaskStore {
  const tasks = `${schema}.tasks`;
  let stopListening: (() => Promise<void>) | undefined;

  async function select(
    sql: pg.Pool | pg.PoolClient,
    where: string,
    value: unknown,
  ) {
    const text = `SELECT record FROM ${tasks} WHERE ${where}`;
    const { rows } = await sql.query<{ record: string }>(text, [value]);
    return rows.map(recordOf);
  }

  async function save(sql: pg.PoolClient, records: TaskRecord[]) {
    await sql.query(
      `UPDATE ${tasks} t
       SET phase = r.phase, attempt = r.attempt, revision = r.revision, record = r.record
       FROM json_populate_recordset(NULL::${tasks}, $1) r WHERE t.id = r.id`,
      [JSON.stringify(records.map(rowOf))],
    );
  }

  /** The job and the notice are part of the transaction, so no crash leaves a queued task without a job. */
  async function announce(sql: pg.PoolClient, record: TaskRecord) {
    const { taskId, revision, attempt } = record;
    const queued = phaseOf(record) === "queued";
    if (queued)
      await boss.send(
        queue,
        { taskId },
        { db: executorOf(sql), priority: attempt },
      );
    const notice: Notice = { taskId, revision, queued };
    await sql.query("SELECT pg_notify($1, $2)", [
      schema,
      JSON.stringify(notice),
    ]);
  }

  /** Leases run on the database's clock, since those of the instances may differ. */
  async function renew(
    sql: pg.Pool | pg.PoolClient,
    leases: Lease[],
    leaseMs: number,
  ) {
    await sql.query(
      `UPDATE ${tasks} SET leased_until = clock_timestamp() + $3 * interval '1 millisecond'
       WHERE (id, attempt) IN (SELECT * FROM unnest($1::uuid[], $2::int[])) AND phase = 'leased'`,
      [leases.map((l) => l.taskId), leases.map((l) => l.attempt), leaseMs],
    );
  }

  async function claim(
    sql: pg.PoolClient,
    count: number,
  ): Promise<TaskRecord[]> {
    const db = executorOf(sql);
    const jobs = await boss.fetch<{ taskId: string }>(queue, {
      db,
      batchSize: count,
    });
    if (jobs.length === 0) return [];
    await boss.deleteJob(
      queue,
      jobs.map((job) => job.id),
      { db },
    );
    const ids = jobs.map((job) => job.data.taskId);
    const where = "id = ANY($1) AND phase = 'queued' FOR UPDATE";
    const records = (await select(sql, where, ids)).map(claimed);
    await save(sql, records);
    // The job of a task that was cancelled or has expired brings no work.
    if (records.length === jobs.length) return records;
    return [...records, ...(await claim(sql, count - records.length))];
  }

  return {
    secret,
    insert: (record, limit) =>
      transaction(pool, async (sql) => {
        const row = rowOf(record);
        // Two instances must not both take an owner's last place.
        await sql.query(
          "SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))",
          [schema, row.owner],
        );
        const { rowCount } = await sql.query(
          `INSERT INTO ${tasks} SELECT * FROM json_populate_record(NULL::${tasks}, $1)
           WHERE (SELECT count(*) FROM ${tasks} WHERE owner = $2 AND phase <> 'ended') < $3`,
          [JSON.stringify(row), row.owner, limit],
        );
        if (rowCount) await announce(sql, record);
        return rowCount === 1;
      }),
    get: async (taskId) => (await select(pool, "id = $1", taskId))[0],
    update: (taskId, change) =>
      transaction(pool, async (sql) => {
        const [before] = await select(sql, "id = $1 FOR UPDATE", taskId);
        const after = before && change(before);
        if (!after || after === before) return before;
        await save(sql, [after]);
        await announce(sql, after);
        return after;
      }),
    claim: (count, leaseMs) =>
      transaction(pool, async (sql) => {
        const records = await claim(sql, count);
        if (records.length > 0) await renew(sql, records, leaseMs);
        return records;
      }),
    renew: (leases, leaseMs) => renew(pool, leases, leaseMs),
    async lapsed() {
      const { rows } = await pool.query<Lease>(
        `SELECT id AS "taskId", attempt FROM ${tasks} WHERE phase = 'leased' AND leased_until < now()`,
      );
      return rows;
    },
    async revisions(taskIds) {
      const { rows } = await pool.query<{ id: string; revision: number }>(
        `SELECT id, revision FROM ${tasks} WHERE id = ANY($1)`,
        [taskIds],
      );
      return new Map(rows.map((row) => [row.id, row.revision]));
    },
    async removeExpired(limit) {
      const { rowCount } = await pool.query(
        `DELETE FROM ${tasks} WHERE id = ANY(ARRAY(
           SELECT id FROM ${tasks} WHERE expires <= $1 LIMIT $2 FOR UPDATE SKIP LOCKED))`,
        [Date.now(), limit],
      );
      return rowCount ?? 0;
    },
    listen(listener) {
      stopListening = listenTo(config, schema, (payload) =>
        listener(JSON.parse(payload) as Notice),
      );
    },
    async close() {
      await stopListening?.();
      await boss.stop({ graceful: false });
      await pool.end();
    },
  };
}
