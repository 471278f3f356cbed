import { assertSchemaName, type Pool } from "./database.js";

// The tables of the PostgreSQL bus.
//
// Events are appended in batches. An append locks the one row of `bus_head`, so batches commit in
// the order of their positions. Each batch names the batch before it, and a reader follows that
// chain. Whatever loses an event breaks the chain: a batch that was pruned or lost in a failover
// does so by itself, and an instance that could not write does so by giving the head a new id.
//
// Each step is one statement. So a frozen instance holds no lock, and PgBouncer can pool them.

const FORMAT_VERSION = 1;

/** How many bytes of batches are kept, and about how many one read returns. */
const KEPT_BYTES = 256 * 2 ** 20;
const PAGE_BYTES = 2 ** 20;

/** A place in the log: the bytes before it, and the id of the batch that ends there. `pg` gives a bigint as text. */
export type Cursor = { position: string; id: string };

/** `events` is a JSON array. The cursor is the place after it. */
type Batch = Cursor & { previous: string; events: string };

export type EventLog = ReturnType<typeof openEventLog>;

/** One instance's access to the log. The others treat it as dead once it has not renewed its lease for `leaseMs`. */
export function openEventLog(pool: Pool, schema: string, leaseMs: number) {
  assertSchemaName(schema);
  const head = `"${schema}".bus_head`;
  const batches = `"${schema}".bus_batches`;
  const instances = `"${schema}".bus_instances`;
  const channel = `${schema}.bus`;
  const lease = `interval '${leaseMs} milliseconds'`;
  const instance = crypto.randomUUID();
  const select = async <Row>(text: string, values?: unknown[]) =>
    (await pool.query(text, values)).rows as Row[];

  async function readHead(): Promise<Cursor> {
    const [cursor] = await select<Cursor>(
      `SELECT position::text, id FROM ${head}`,
    );
    if (!cursor) throw new Error(`The table ${head} is empty.`);
    return cursor;
  }

  return {
    /** Gets an empty NOTIFY after each append. */
    channel,
    readHead,

    /** Makes the tables unless they are there. Instances that start together take turns. */
    async install(): Promise<void> {
      // With IF NOT EXISTS, a role would need the right to create what it already has.
      // The events are `text` because `jsonb` refuses an escaped NUL.
      await pool.query(`SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        DO $$ BEGIN
          IF getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN
            RAISE 'The encoding % cannot hold every character. Use a UTF8 database.', getdatabaseencoding();
          END IF;
          PERFORM pg_advisory_xact_lock(hashtext('${schema}'));
          IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '${schema}') THEN
            CREATE SCHEMA "${schema}";
          END IF;
          IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = '${schema}' AND tablename = 'bus_head') THEN
            CREATE TABLE ${head} (version int PRIMARY KEY, position bigint NOT NULL, id uuid NOT NULL, previous uuid);
            CREATE TABLE ${batches} (
              position bigint PRIMARY KEY, size int NOT NULL, id uuid NOT NULL, previous uuid NOT NULL,
              expires timestamptz NOT NULL, events text NOT NULL);
            CREATE INDEX ON ${batches} (expires);
            CREATE TABLE ${instances} (id uuid PRIMARY KEY, written bigint NOT NULL, expires timestamptz NOT NULL);
            INSERT INTO ${head} VALUES (${FORMAT_VERSION}, 0, gen_random_uuid());
          END IF;
        END $$`);
      const [format] = await select<{ version: number }>(
        `SELECT version FROM ${head}`,
      );
      if (format?.version !== FORMAT_VERSION)
        throw new Error(
          `Its tables have version ${format?.version ?? "none"}, and this release reads version ${FORMAT_VERSION}.`,
        );
    },

    /** Registers this instance, with the number of batches that it has written. If it has lost events, that breaks the chain for every reader. */
    async join(written: number, hasLost: boolean): Promise<void> {
      await pool.query(
        `WITH joined AS (
           INSERT INTO ${instances} VALUES ($1, $2, now() + ${lease})
           ON CONFLICT (id) DO UPDATE SET written = $2, expires = excluded.expires RETURNING id)
         UPDATE ${head} SET id = gen_random_uuid() FROM joined WHERE $3`,
        [instance, written, hasLost],
      );
    },

    /** Appends this instance's batch of that number. False if the number is not the next, so a retry never appends twice. */
    async append(number: number, events: string): Promise<boolean> {
      const added = await select(
        `WITH counted AS (
           UPDATE ${instances} SET written = $2 WHERE id = $1 AND written = $2::bigint - 1 RETURNING written
         ), moved AS (
           UPDATE ${head} SET position = position + octet_length($3::text), previous = id, id = gen_random_uuid()
           FROM counted RETURNING position, id, previous
         ), added AS (
           INSERT INTO ${batches}
           SELECT position - octet_length($3), octet_length($3), id, previous, now() + 2 * ${lease}, $3 FROM moved
         ), pruned AS (
           DELETE FROM ${batches} WHERE position < (SELECT position - ${KEPT_BYTES} FROM moved)
         )
         SELECT pg_notify('${channel}', '') FROM moved`,
        [instance, number, events],
      );
      return added.length > 0;
    },

    /** Renews the lease. Returns how many batches of this instance the database knows, or undefined if it took the instance for dead. */
    async renew(): Promise<number | undefined> {
      const [row] = await select<{ written: string }>(
        `UPDATE ${instances} SET expires = now() + ${lease} WHERE id = $1 RETURNING written::text`,
        [instance],
      );
      return row && Number(row.written);
    },

    /** Removes old batches and dead instances. A dead instance may have had events to write, so its removal breaks the chain. */
    async sweep(): Promise<void> {
      await pool.query(
        `WITH pruned AS (
           DELETE FROM ${batches} WHERE position = ANY(ARRAY(
             SELECT position FROM ${batches} WHERE expires < now() FOR UPDATE SKIP LOCKED))
         ), dead AS (
           DELETE FROM ${instances} WHERE id = ANY(ARRAY(
             SELECT id FROM ${instances} WHERE expires < now() FOR UPDATE SKIP LOCKED)) RETURNING id
         )
         UPDATE ${head} SET id = gen_random_uuid() WHERE EXISTS (SELECT FROM dead)`,
      );
    },

    /** The next batches after a cursor, and the end of the log at the same moment. */
    async read(from: Cursor): Promise<{ page: Batch[]; end: Cursor }> {
      const rows = await select<Batch & { end: Cursor }>(
        `SELECT json_build_object('position', head.position::text, 'id', head.id) AS end,
           (batch.position + size)::text AS position, batch.id, batch.previous, events
         FROM ${head} head LEFT JOIN ${batches} batch
           ON batch.position >= $1::bigint AND batch.position < $1::bigint + ${PAGE_BYTES}
         ORDER BY batch.position`,
        [from.position],
      );
      const end = rows[0]?.end ?? (await readHead());
      return { page: rows.filter(({ id }) => id), end };
    },

    /** Says that this instance has written all that it ever will. */
    leave: async (): Promise<void> => {
      await pool.query(`DELETE FROM ${instances} WHERE id = $1`, [instance]);
    },
  };
}
