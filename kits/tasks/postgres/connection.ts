import pg from "pg";
import type PgBoss from "pg-boss";

/** Lets pg-boss run its SQL on our pool, or inside our transaction. */
export function executorOf(sql: pg.Pool | pg.PoolClient): PgBoss.Db {
  return { executeSql: (text, values) => sql.query(text, values) };
}

export async function transaction<T>(
  pool: pg.Pool,
  work: (sql: pg.PoolClient) => Promise<T>,
) {
  const sql = await pool.connect();
  try {
    // An instance that freezes, or drops off the network, must not keep its locks.
    await sql.query(`BEGIN ISOLATION LEVEL READ COMMITTED;
      SET LOCAL idle_in_transaction_session_timeout = '10s'`);
    const result = await work(sql);
    await sql.query("COMMIT");
    sql.release();
    return result;
  } catch (error) {
    sql.release(true); // Closing the connection rolls back.
    throw error;
  }
}

/** Listens on a connection of its own, and makes a new one when that breaks. Returns a way to stop. */
export function listenTo(
  config: pg.ClientConfig,
  channel: string,
  listener: (payload: string) => void,
) {
  let connection: pg.Client;
  let retry: NodeJS.Timeout | undefined;
  const reconnect = () => (retry = setTimeout(connect, 1000));

  function connect() {
    const next = (connection = new pg.Client(config));
    next.on("notification", ({ payload }) => payload && listener(payload));
    next.on("error", () => void next.end());
    next.once("end", reconnect);
    next
      .connect()
      .then(() => next.query(`LISTEN ${channel}`))
      .catch(() => next.end());
  }

  connect();
  return async () => {
    clearTimeout(retry);
    await connection.off("end", reconnect).end();
  };
}
