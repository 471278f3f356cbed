import { randomUUID } from "node:crypto";
import pg from "pg";
import {
  assertSchemaName,
  openDatabase,
  type DatabaseOptions,
} from "#runtime/postgres/database.js";
import { readOrCreateTables, upgrade } from "./postgres/migrate.js";
import { batchCalls } from "./server/store/batch.js";
import { toOpenError } from "./server/store/errors.js";
import { openOnDemand } from "./server/store/opening.js";
import {
  CHANGING_COLUMNS,
  createQueries,
  type Row,
  type Select,
} from "./server/store/queries.js";
import { RefusedWrite, type TaskStore } from "./server/store/store.js";

/** The options of a `pg` pool, whether to use LISTEN, and where to put the tables. */
export type PostgresOptions = pg.PoolConfig &
  DatabaseOptions & {
    /** Servers with different tools need different schemas. Default: `mcp_tasks`. */
    schema?: string;
  };

/**
 * The SQLSTATE codes with which the database refuses one write: bad data, a
 * constraint, a size limit, a trigger, or a full disk or memory.
 */
const REFUSED_WRITE_CODES = /^(22|23|54|P0|53100|53200)/;
const DISK_FULL = "53100";
/**
 * If the default isolation level is above READ COMMITTED, a statement that
 * conflicts with another's write fails with this code.
 */
const SERIALIZATION_FAILURE = "40001";

/**
 * A renewal that hangs must time out early enough for another to be tried
 * before the lease ends.
 */
const RENEWAL_TIMEOUT_MS = 4000;

/**
 * Any database role can listen to a channel, and without authorization anyone
 * who knows a task's id can read the task. So a notice holds only the start of
 * each id.
 */
const abbreviate = (taskId: string) => taskId.slice(0, 8);

/**
 * The driver returns a `bigint` column as text. Ours all stay below 2^53, so
 * they are read as numbers.
 */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/**
 * SQL that reads a batch of rows from the JSON in `$1`. For an insert, `bound`
 * is the owner's limit of unfinished tasks. For a replacement, it is the
 * revision that the row must have.
 */
const BATCH = `batch AS (SELECT * FROM json_to_recordset($1) AS given (
  place int, bound bigint, lease_ms bigint, id uuid, owner text, phase text, attempt int, revision int,
  expires bigint, record text, status text, tool text, created bigint, updated bigint, starts bigint, weight bigint))`;

/** Leases run on the database's clock, since those of the instances may differ. */
const LEASE_END = "clock_timestamp() + lease_ms * interval '1 millisecond'";

type Write = Row & { bound: number; lease_ms: number | undefined };

/**
 * Keeps tasks in PostgreSQL, for several instances of a server. It connects, and makes its tables if need be,
 * when the result is first awaited. It holds two connections beside its pool: one renews leases, and one hears
 * of other instances' changes with LISTEN. A query times out after 30 seconds, or the pool's `query_timeout`.
 */
export function postgresStore(
  options: string | PostgresOptions,
): Promise<TaskStore> {
  return openOnDemand(() => connect(options));
}

async function connect(options: string | PostgresOptions) {
  const { schema = "mcp_tasks", ...settings }: PostgresOptions =
    typeof options === "string" ? { connectionString: options } : options;
  assertSchemaName(schema);
  const store = createStore(schema, { ...settings, types });
  try {
    await store.readFormat();
    return store;
  } catch (error) {
    await store.close();
    throw toOpenError(store.place, error);
  }
}

function createSelect(pool: pg.Pool): Select {
  return async <Found>(text: string, values: unknown[]) => {
    for (;;) {
      try {
        return (await pool.query(text, values)).rows as Found[];
      } catch (error) {
        const code = (error instanceof pg.DatabaseError && error.code) || "";
        if (REFUSED_WRITE_CODES.test(code))
          throw new RefusedWrite(error, code === DISK_FULL);
        if (code !== SERIALIZATION_FAILURE) throw error;
      }
    }
  };
}

/**
 * Every write is a single statement with a small reply, and not a transaction
 * of several. So a process that freezes holds no lock, and a pooler may send
 * each statement on any connection.
 */
function createStore(schema: string, settings: PostgresOptions): TaskStore {
  const tasks = `"${schema}".tasks`;
  const channel = `mcp_tasks_${schema}`;
  const senderId = randomUUID();
  const database = openDatabase(pg, settings);
  // Renewals have their own connection, so that a burst of polls cannot hold them up.
  const renewalSettings = {
    ...settings,
    max: 1,
    connectionTimeoutMillis: RENEWAL_TIMEOUT_MS,
    query_timeout: RENEWAL_TIMEOUT_MS,
  };
  const renewals = openDatabase(pg, renewalSettings);

  const select = createSelect(database.pool);
  const selectToRenew = createSelect(renewals.pool);

  /** SQL that tells the other instances of changes, once the statement commits. The notice is the value `$2`. */
  const notify = `pg_notify('${channel}', $2)`;
  const writeNotice = (taskIds: string[], hasQueued = false) =>
    [senderId, hasQueued && "queued", ...taskIds.map(abbreviate)].join(" ");

  /**
   * `statement` must define `written`, which has the `place` in the batch of
   * each row that it wrote.
   */
  const batchWrites = (statement: string) =>
    batchCalls(async (writes: Write[]) => {
      const taskIds = writes.map(({ id }) => id);
      const hasQueued = writes.some(({ phase }) => phase === "queued");
      const [result] = await select<{ places: number[] | null }>(
        `WITH ${BATCH}, ${statement} SELECT array_agg(place) AS places, ${notify} FROM written`,
        [
          JSON.stringify(writes.map((write, place) => ({ place, ...write }))),
          writeNotice(taskIds, hasQueued),
        ],
      );
      const places = new Set(result?.places);
      return writes.map((_, place) => places.has(place));
    });

  // Owners are locked in order, so that two batches cannot deadlock.
  const insert = batchWrites(`
    new AS (
      SELECT *, row_number() OVER (PARTITION BY owner ORDER BY place) AS rank FROM batch),
    owners AS MATERIALIZED (
      SELECT owner, "${schema}".lock_and_count_unfinished(owner) AS unfinished
      FROM (SELECT DISTINCT owner FROM new ORDER BY owner) AS sorted),
    written AS (SELECT new.* FROM new JOIN owners USING (owner) WHERE unfinished + rank <= bound),
    inserted AS (
      INSERT INTO ${tasks} (id, owner, ${CHANGING_COLUMNS.join()}, leased_until)
      SELECT id, owner, ${CHANGING_COLUMNS.join()}, ${LEASE_END} FROM written)`);

  // Locked rows are skipped, since waiting for one would hold up the whole
  // batch. If two instances claim a task at once, one of them skips it.
  const replace = batchWrites(`
    written AS (
      UPDATE ${tasks} AS task
      SET ${CHANGING_COLUMNS.map((column) => `${column} = batch.${column}`).join()},
        leased_until = coalesce(${LEASE_END}, task.leased_until)
      FROM batch
      WHERE task.id = batch.id AND task.revision = batch.bound
        AND task.id = ANY(ARRAY(
          SELECT id FROM ${tasks} WHERE id = ANY(ARRAY(SELECT id FROM batch)) FOR UPDATE SKIP LOCKED))
      RETURNING place)`);

  const remove = batchCalls(async (taskIds: string[]) => {
    await select(
      `WITH removed AS (DELETE FROM ${tasks} WHERE id = ANY($1)) SELECT ${notify}`,
      [taskIds, writeNotice(taskIds)],
    );
    return taskIds.map(() => undefined);
  });

  const store: TaskStore = {
    ...createQueries(tasks, select),
    place: `in the PostgreSQL schema ${schema}`,
    readFormat: () => readOrCreateTables(database.pool, settings, schema),
    upgrade: () => upgrade(store, settings, schema),
    insert: (row, bound, lease_ms) =>
      insert({ bound, lease_ms, ...row }, row.record.length),
    replace: (row, bound, lease_ms) =>
      replace({ bound, lease_ms, ...row }, row.record.length),
    remove,
    async removeExpired(limit) {
      const removed = await select(
        `DELETE FROM ${tasks} WHERE id = ANY(ARRAY(
           SELECT id FROM ${tasks} WHERE expires <= $1 LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING 1`,
        [Date.now(), limit],
      );
      return removed.length;
    },
    async renew(leases, leaseMs) {
      // Locked rows can be skipped: their worker is writing them, and that
      // write extends the lease too.
      await selectToRenew(
        `UPDATE ${tasks} SET leased_until = ${LEASE_END} FROM CAST($3 AS bigint) AS lease_ms
         WHERE id = ANY(ARRAY(
           SELECT id FROM ${tasks} WHERE id = ANY($1) AND phase = 'leased'
             AND (id, attempt) IN (SELECT * FROM unnest($1::uuid[], $2::int[])) FOR UPDATE SKIP LOCKED))`,
        [
          leases.map(({ taskId }) => taskId),
          leases.map(({ attempt }) => attempt),
          leaseMs,
        ],
      );
    },
    listLapsed: () =>
      select(
        `SELECT id AS "taskId", attempt FROM ${tasks}
         WHERE phase = 'leased' AND leased_until < now() ORDER BY starts DESC`,
        [],
      ),
    readRevisions: (taskIds) =>
      select(`SELECT id, revision FROM ${tasks} WHERE id = ANY($1)`, [taskIds]),
    listen: (listener) =>
      database.listen(channel, {
        notified(notice) {
          const words = new Set(notice.split(" "));
          if (words.has(senderId)) return;
          listener({
            mayHaveQueued: words.has("queued"),
            mayHaveChanged: (taskId) => words.has(abbreviate(taskId)),
          });
        },
      }),
    async close() {
      await Promise.all([database.close(), renewals.close()]);
    },
  };
  return store;
}
