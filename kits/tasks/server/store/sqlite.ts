import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { batchCalls } from "./batch.js";
import { toOpenError } from "./errors.js";
import {
  ADDED_COLUMNS,
  ADDED_INDEXES,
  DROPPED_INDEXES,
  fillAddedColumns,
  FORMAT_VERSION,
  checkFormat,
  writeTables,
} from "./format.js";
import { assertMayCreate, openOnDemand } from "./opening.js";
import { CHANGING_COLUMNS, createQueries, type Select } from "./queries.js";
import { RefusedWrite, type Format, type TaskStore } from "./store.js";

/** What is used of libsql. Its own types are not imported, so that a project with another store compiles without it. */
type Database = {
  readonly open: boolean;
  readonly inTransaction: boolean;
  exec(text: string): unknown;
  prepare(text: string): Statement;
  close(): unknown;
};

type Statement = {
  all(values?: unknown[]): unknown[];
  get(values: unknown[]): unknown;
  run(values: unknown[]): { changes: number };
};

const BUSY_TIMEOUT_MS = 5000;

/**
 * A prepared statement that meets a lock stays active until it runs again, and meanwhile the connection
 * goes on reading an old snapshot. So this takes the lock for a statement that will not run again.
 */
const BEGIN_READING = "BEGIN; SELECT count(*) FROM sqlite_master";

const DIALECT = {
  tasks: "mcp_tasks",
  format: "mcp_tasks_format",
  uuid: "text",
  time: "bigint",
};

/**
 * Keeps tasks in one SQLite file, or in `":memory:"`. The file is opened, and made if need be, when the
 * result is first awaited. Processes on one machine may share it, and wait up to 5 seconds for its lock.
 */
export function sqliteStore(file: string): Promise<TaskStore> {
  // Only a shell expands "~", and SQLite would make a folder of that name.
  if (typeof file !== "string" || /^(~[\\/]|$)/.test(file))
    throw new TypeError(
      `sqliteStore needs the path of a file, but got ${JSON.stringify(file)}. For the home folder, use os.homedir().`,
    );
  const path = file === ":memory:" ? file : resolve(file);
  return openOnDemand(() => openFile(path));
}

async function openFile(path: string) {
  let db: Database | undefined;
  try {
    const Driver = await importDriver();
    if (path !== ":memory:" && !existsSync(path)) {
      assertMayCreate();
      mkdirSync(dirname(path), { recursive: true });
      // Arguments and results are private, and SQLite would make the file readable by all.
      writeFileSync(path, "", { flag: "a", mode: 0o600 });
    }
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
      throw new Error("it is a folder. Give the path of a file in it.");
    const opened = (db = new Driver(path));
    await retryWhileLocked(() => setUp(opened));
    const store = createStore(opened, path);
    await store.readFormat();
    return store;
  } catch (error) {
    db?.close();
    throw toOpenError(path, error);
  }
}

/** The driver is native code, which no bundle can hold. A bundler does not follow a name in a parameter, so a server with another store needs no libsql. */
async function importDriver(name = "libsql") {
  const driver = (await import(/* webpackIgnore: true */ name)) as {
    default: new (path: string) => Database;
  };
  return driver.default;
}

/** Makes the tables where there are none. It leaves those of an earlier version as they are. */
function setUp(db: Database) {
  // On macOS, a plain fsync leaves the data in the drive's cache.
  db.exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
  // Mapping the file keeps a poll quick when the tasks outgrow SQLite's cache.
  db.exec(`PRAGMA mmap_size = ${2 ** 30}`);
  if (transact(db, () => listColumns(db), BEGIN_READING).length === 0) {
    assertMayCreate();
    transact(db, () => {
      if (listColumns(db).length === 0) db.exec(writeTables(DIALECT));
    });
  }
  db.exec("PRAGMA journal_mode = WAL");
}

function listColumns(db: Database) {
  const columns = db.prepare("PRAGMA table_info(mcp_tasks)").all();
  return (columns as { name: string }[]).map(({ name }) => name);
}

function addColumns(db: Database) {
  const present = listColumns(db);
  for (const [name, type] of ADDED_COLUMNS)
    if (!present.includes(name))
      db.exec(`ALTER TABLE mcp_tasks ADD COLUMN ${name} ${type}`);
}

/** The driver would go on using a closed database through its prepared statements. */
function assertOpen(db: Database) {
  if (!db.open) throw new Error("The task store is closed.");
}

function hasCode(error: unknown, prefix: string) {
  return (error as { code?: string }).code?.startsWith(prefix) ?? false;
}

/** Waits for another process's lock. SQLite's own `busy_timeout` would stop the event loop meanwhile. */
async function retryWhileLocked<T>(work: () => T) {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!hasCode(error, "SQLITE_BUSY") || Date.now() > deadline) throw error;
      await sleep(Math.random() * 20);
    }
  }
}

/** The driver's own transactions hide an error after which SQLite has already rolled back, such as a full disk. */
function transact<T>(db: Database, work: () => T, begin = "BEGIN IMMEDIATE") {
  assertOpen(db);
  try {
    db.exec(begin);
    const result = work();
    db.exec("COMMIT");
    return result;
  } finally {
    if (db.inTransaction) db.exec("ROLLBACK");
  }
}

// The driver binds values by position much faster than by name.
const COLUMNS = ["id", "owner", ...CHANGING_COLUMNS] as const;
const INSERT = `INSERT INTO mcp_tasks (${COLUMNS.join()}, leased_until) VALUES (${"?,".repeat(COLUMNS.length)} ?)`;
const REPLACE = `
  UPDATE mcp_tasks SET ${CHANGING_COLUMNS.join(" = ?, ")} = ?, leased_until = coalesce(?, leased_until)
  WHERE id = ? AND revision = ?`;
const COUNT_UNFINISHED =
  "SELECT count(*) AS tasks FROM mcp_tasks WHERE owner = ? AND phase <> 'ended'";

function createStore(db: Database, place: string): TaskStore {
  // Statements are prepared at first use, since the tables of an earlier version lack some columns.
  const statements = new Map<string, Statement>();
  function prepare(text: string) {
    assertOpen(db);
    const statement =
      statements.get(text) ?? db.prepare(text.replaceAll("$", "?"));
    statements.set(text, statement);
    return statement;
  }
  // A read that met a lock runs again before any other, which would otherwise get an old snapshot.
  let interrupted: (() => unknown) | undefined;
  const select: Select = <Found>(text: string, values: unknown[]) =>
    retryWhileLocked(() => {
      const read = () => prepare(text).all(values) as Found[];
      const earlier = interrupted;
      interrupted = undefined;
      let running = earlier;
      try {
        earlier?.();
        running = read;
        return read();
      } catch (error) {
        if (hasCode(error, "SQLITE_BUSY")) interrupted = running;
        throw error;
      }
    });

  const commit = batchCalls((writes: (() => unknown)[]) =>
    retryWhileLocked(() =>
      transact(db, () => writes.map((write) => write())),
    ).catch((error: unknown) => {
      if (hasCode(error, "SQLITE_BUSY")) throw error;
      throw new RefusedWrite(error, hasCode(error, "SQLITE_FULL"));
    }),
  );
  const write = <T>(change: () => T, bytes?: number) =>
    commit(change, bytes) as Promise<T>;
  const changeRows = (text: string, values: unknown[]) =>
    prepare(text).run(values).changes;
  const toDeadline = (leaseMs?: number) =>
    leaseMs === undefined ? null : Date.now() + leaseMs;

  const store: TaskStore = {
    place,
    ...createQueries("mcp_tasks", select),
    readFormat: () =>
      select<Format>("SELECT * FROM mcp_tasks_format", []).then(checkFormat),
    // Each step is its own transaction, so other processes write between them, and an upgrade that was cut short can be repeated.
    async upgrade(version) {
      await write(() => addColumns(db));
      await fillAddedColumns(store, version);
      for (const step of [
        ...ADDED_INDEXES.map(
          ([name, on]) =>
            `CREATE INDEX IF NOT EXISTS ${name} ON mcp_tasks ${on}`,
        ),
        ...DROPPED_INDEXES.map((name) => `DROP INDEX IF EXISTS ${name}`),
        `UPDATE mcp_tasks_format SET version = ${FORMAT_VERSION}`,
      ])
        await write(() => db.exec(step));
    },
    insert: (row, limit, leaseMs) =>
      write(() => {
        const counted = prepare(COUNT_UNFINISHED).get([row.owner]);
        if ((counted as { tasks: number }).tasks >= limit) return false;
        const values = COLUMNS.map((column) => row[column]);
        return changeRows(INSERT, [...values, toDeadline(leaseMs)]) === 1;
      }, row.record.length),
    replace: (row, revision, leaseMs) =>
      write(() => {
        const values = CHANGING_COLUMNS.map((column) => row[column]);
        const rest = [toDeadline(leaseMs), row.id, revision];
        return changeRows(REPLACE, [...values, ...rest]) === 1;
      }, row.record.length),
    remove: (taskId) =>
      write(
        () => void changeRows("DELETE FROM mcp_tasks WHERE id = ?", [taskId]),
      ),
    removeExpired: (limit) =>
      write(() =>
        changeRows(
          "DELETE FROM mcp_tasks WHERE rowid IN (SELECT rowid FROM mcp_tasks WHERE expires <= ? LIMIT ?)",
          [Date.now(), limit],
        ),
      ),
    renew: (leases, leaseMs) =>
      write(() => {
        for (const { taskId, attempt } of leases)
          changeRows(
            "UPDATE mcp_tasks SET leased_until = ? WHERE id = ? AND attempt = ? AND phase = 'leased'",
            [toDeadline(leaseMs), taskId, attempt],
          );
      }),
    listLapsed: () =>
      select(
        "SELECT id AS taskId, attempt FROM mcp_tasks WHERE phase = 'leased' AND leased_until < ? ORDER BY starts DESC",
        [Date.now()],
      ),
    readRevisions: (taskIds) =>
      select(
        "SELECT id, revision FROM mcp_tasks WHERE id IN (SELECT value FROM json_each(?))",
        [JSON.stringify(taskIds)],
      ),
    close: () => Promise.resolve(void db.close()),
  };
  return store;
}
