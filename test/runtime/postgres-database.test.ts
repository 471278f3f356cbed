import pg from "pg";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { openDatabase } from "#runtime/postgres/database.js";
import { describeWith } from "../support/availability.js";
import {
  openBreakableLink,
  hasPostgres,
  createDatabaseSource,
  query,
} from "../support/postgres.js";

describeWith("PostgreSQL", hasPostgres, "connections to PostgreSQL", () => {
  const databases = createDatabaseSource();
  afterAll(databases.removeAll);
  const soon = (check) => vi.waitFor(check, { timeout: 20_000 });

  async function listening(options = {}) {
    const url = await databases.create();
    const link = await openBreakableLink(url);
    const database = openDatabase(pg, {
      connectionString: link.url,
      ...options,
    });
    onTestFinished(() => database.close().then(link.close));
    const heard = [];
    database.listen('a "b"', {
      notified: (payload) => heard.push(payload),
      connected: () => heard.push("connected"),
    });
    const notify = (text) =>
      query(url, `SELECT pg_notify('a "b"', $1)`, [text]);
    return { link, database, heard, notify };
  }

  test("a listener connects again after its connection is cut, and says so", async () => {
    const { link, heard, notify } = await listening();
    await soon(() => expect(heard).toEqual(["connected"]));
    link.cut();
    link.mend();
    await soon(() => expect(heard).toEqual(["connected", "connected"]));
    await notify("text");
    await soon(() => expect(heard.slice(2)).toEqual(["text"]));
  });

  test("a listener finds out that its connection has gone silent", async () => {
    vi.useFakeTimers({
      toFake: ["setTimeout", "clearTimeout"],
      shouldAdvanceTime: true,
    });
    onTestFinished(() => void vi.useRealTimers());
    const { link, heard } = await listening();
    await soon(() => expect(heard).toEqual(["connected"]));
    link.silence();
    link.mend();
    await vi.advanceTimersByTimeAsync(41_000);
    await soon(() => expect(heard).toEqual(["connected", "connected"]));
  });

  test("`listen: false` opens no connection beside the pool", async () => {
    const { database, heard, notify } = await listening({ listen: false });
    await notify("text");
    const { rows } = await database.pool.query(
      "SELECT query FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'",
    );
    expect([rows, heard]).toEqual([[], []]);
  });

  test("`close` fails the queries that a silent database leaves unanswered", async () => {
    const { link, database, heard } = await listening({ query_timeout: 0 });
    await soon(() => expect(heard).toEqual(["connected"]));
    await database.pool.query("SELECT 1");
    link.silence();
    const failure = database.pool.query("SELECT 1").catch((error) => error);
    await soon(() => expect(database.pool.idleCount).toBe(0));
    await database.close();
    expect(await failure).toBeInstanceOf(Error);
  });
});
