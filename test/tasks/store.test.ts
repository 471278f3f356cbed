import { randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { describe, expect, test, vi } from "vitest";
import {
  addAnswers,
  addQuestion,
  cancel,
  claim,
  end,
  fence,
  recover,
  setStatus,
} from "../../kits/tasks/server/engine/record.js";
import { scratch } from "../support/folders.js";
import { findFreePort, query } from "../support/postgres.js";
import {
  describeStores,
  insert,
  oddText,
  openStore as open,
  postgres,
  sqlite,
  task,
  update,
} from "./stores.js";

const hour = 3_600_000;
const done = { status: "completed", result: { content: [] } };

const ids = (records) => records.map((record) => record.taskId);

const readSecret = async (store) => (await store.readFormat()).secret;

const listQueued = async (store, query = {}) =>
  (
    await store.listQueued({
      afterOwner: "",
      limit: 100,
      tools: ["job"],
      anyToolBefore: 0,
      dueBy: Date.now(),
      reservation: -1,
      ...query,
    })
  ).map(({ id }) => id);

const lease = (store, taskId, leaseMs = hour, claimId = "worker") =>
  update(store, taskId, (record) => claim(record, claimId, 3), { leaseMs });

async function fill(store, count) {
  const records = Array.from({ length: count }, () => task());
  for (const record of records) await insert(store, record, 1000);
  return records;
}

describeStores("a store", (kind) => {
  test("keeps a task and its secret after it is closed", async () => {
    const place = await kind.emptyPlace();
    const first = await kind.open(place);
    const [record] = await fill(first, 1);
    const secret = await readSecret(first);
    await first.close();
    const second = await open(kind, place);
    expect(await second.get(record.taskId)).toEqual(record);
    expect(await second.get(randomUUID())).toBeUndefined();
    expect(await readSecret(second)).toBe(secret);
    expect(await readSecret(await open(kind))).not.toBe(secret);
  });

  test("keeps NUL and odd Unicode in every field", async () => {
    const store = await open(kind);
    const call = {
      tool: oddText,
      arguments: { [oddText]: oddText },
      capabilities: {},
    };
    const record = task({ owner: oddText, call });
    await insert(store, record, 1);
    await update(store, record.taskId, (r) => setStatus(r, oddText));
    expect(await listQueued(store, { tools: [oddText] })).toHaveLength(1);
    expect(await store.get(record.taskId)).toMatchObject({
      owner: oddText,
      call,
      statusMessage: oddText,
    });
    expect(await insert(store, task({ owner: oddText }), 1)).toBe(false);
    expect(await insert(store, task({ owner: "nul \0" }), 1)).toBe(true);
  });

  test("limits an owner's unfinished tasks exactly, across connections", async () => {
    const place = await kind.emptyPlace();
    const stores = [await open(kind, place), await open(kind, place)];
    const records = Array.from({ length: 20 }, () => task());
    const stored = await Promise.all(
      records.map((r, i) => insert(stores[i % 2], r, 5)),
    );
    expect(stored.filter(Boolean)).toHaveLength(5);
    expect(await insert(stores[0], task({ owner: "bob" }), 5)).toBe(true);
    await update(stores[0], records[stored.indexOf(true)].taskId, (r) =>
      end(r, done),
    );
    expect(await insert(stores[0], task(), 5)).toBe(true);
  });

  test("loses none of many simultaneous changes", async () => {
    const store = await open(kind);
    const [{ taskId }] = await fill(store, 1);
    const ask = (i) =>
      update(store, taskId, (r) =>
        addQuestion(r, { key: `q${i}`, request: {} }),
      );
    await Promise.all(Array.from({ length: 20 }, (_, i) => ask(i)));
    expect((await store.get(taskId)).questions).toHaveLength(20);
  });

  test("leases each task to one worker", async () => {
    const place = await kind.emptyPlace();
    const stores = [await open(kind, place), await open(kind, place)];
    for (const taskId of ids(await fill(stores[0], 10))) {
      const seen = await Promise.all(
        [0, 1, 2, 3].map((n) => lease(stores[n % 2], taskId, hour, `${n}`)),
      );
      expect(new Set(seen.map(({ claimId }) => claimId)).size).toBe(1);
    }
  });

  test("lists the tasks that may start, by owner and then by age", async () => {
    const store = await open(kind);
    const now = Date.now();
    const call = { tool: "job", arguments: "x".repeat(50_000) };
    const [bob, newer, older, large, ...others] = [
      task({ owner: "bob", createdAt: now - 9 }),
      task({ createdAt: now - 1 }),
      task({ createdAt: now - 2 }),
      task({ owner: "cy", call }),
      task({ outcome: { status: "cancelled" } }),
      task({ startsAt: now + hour }),
      task({ createdAt: 0 }),
      task({ call: { tool: "other" } }),
    ];
    for (const record of [bob, newer, older, large, ...others])
      await insert(store, record);
    expect(await listQueued(store)).toEqual(ids([older, newer, bob, large]));
    expect(
      await listQueued(store, { afterOwner: '"ann"', maxWeight: 50_000 }),
    ).toEqual([bob.taskId]);
  });

  test("reports the leases that nobody renewed, the last begun first", async () => {
    const store = await open(kind);
    const leases = [];
    for (const taskId of ids(await fill(store, 3))) {
      leases.push(await lease(store, taskId, 1));
      await sleep(5);
    }
    const [renewed, stale, left] = leases;
    await store.renew([renewed, { ...stale, attempt: 0 }], hour);
    expect(ids(await store.listLapsed())).toEqual(ids([left, stale]));
  });

  test("ignores the fenced writes of a worker that lost its lease", async () => {
    const store = await open(kind);
    const [{ taskId }] = await fill(store, 1);
    const old = await lease(store, taskId);
    const free = fence(old, (r) => recover(r, 0));
    await update(store, taskId, free);
    const current = await lease(store, taskId);
    await update(store, taskId, free, { known: old });
    expect(await store.get(taskId)).toEqual(current);
  });

  test("queues a task that was interrupted while it needed input only at the last answer", async () => {
    const store = await open(kind);
    const [{ taskId }] = await fill(store, 1);
    const questions = ["a", "b"].map((key) => ({ key, request: {} }));
    await lease(store, taskId);
    await update(store, taskId, (r) =>
      recover(questions.reduce(addQuestion, r), 0),
    );
    for (const question of questions) {
      expect(await listQueued(store)).toEqual([]);
      await update(store, taskId, (r) =>
        addAnswers(r, [{ ...question, response: { roots: [] } }]),
      );
    }
    expect(await listQueued(store)).toEqual([taskId]);
  });

  test("never changes a task that has ended", async () => {
    const store = await open(kind);
    const [{ taskId }] = await fill(store, 1);
    const last = await update(store, taskId, (r) => end(r, done));
    for (const change of [
      (r) => recover(r, 0),
      cancel,
      (r) => setStatus(r, "late"),
      (r) => addQuestion(r, { key: "late", request: {} }),
    ])
      await update(store, taskId, change);
    expect(await store.get(taskId)).toEqual(last);
  });

  test("removes expired tasks in batches, and no others", async () => {
    const store = await open(kind);
    const old = Array.from({ length: 3 }, () => task({ createdAt: 0 }));
    for (const record of old) await insert(store, record, 10);
    const [fresh] = await fill(store, 1);
    expect([
      await store.removeExpired(2),
      await store.removeExpired(2),
    ]).toEqual([2, 1]);
    expect(await store.readRevisions(ids([...old, fresh]))).toEqual([
      { id: fresh.taskId, revision: 0 },
    ]);
  });

  test("refuses a newer format", async () => {
    const place = await kind.emptyPlace();
    await (await kind.open(place)).close();
    await kind.query(place, `UPDATE ${kind.formatTable} SET version = 4`);
    await expect(kind.open(place)).rejects.toThrow(
      /Cannot open the task store .*format is version 4, and this code reads version 3/,
    );
  });

  test("opens many times at once where there is nothing yet", async () => {
    const place = await kind.emptyPlace();
    const stores = await Promise.all(
      Array.from({ length: 6 }, () => open(kind, place)),
    );
    expect(new Set(await Promise.all(stores.map(readSecret))).size).toBe(1);
  });
});

describe("the SQLite store", () => {
  test("makes a file that only its owner can read", async () => {
    const place = await sqlite.emptyPlace();
    await fill(await open(sqlite, place), 1);
    for (const file of [place, `${place}-wal`])
      expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test("fails only the write that a full disk has no room for", async () => {
    const store = await open(sqlite);
    // SQLite takes this limit for a full disk, but only on the connection that sets it.
    const exec = vi.spyOn(Database.prototype, "exec");
    const [small, large] = ids(await fill(store, 2));
    const db = exec.mock.contexts[0];
    exec.mockRestore();
    db.exec("PRAGMA max_page_count = 100");
    const report = (taskId, words) =>
      update(store, taskId, (r) => setStatus(r, words));
    expect(
      await Promise.allSettled([
        report(small, "Small"),
        report(large, "x".repeat(10_000_000)),
        insert(store, task(), 10),
      ]),
    ).toMatchObject([
      { value: { statusMessage: "Small" } },
      { reason: { publicReason: "the disk is full" } },
      { value: true },
    ]);
    expect(db.prepare("PRAGMA fullfsync").all()).toEqual([{ fullfsync: 1 }]);
  });

  test("makes no file for :memory:", async () => {
    expect(await fill(await open(sqlite, ":memory:"), 1)).toHaveLength(1);
    expect(existsSync(":memory:")).toBe(false);
  });

  test("names a file that is no database", async () => {
    const file = join(
      scratch({ "notes.txt": "Not a database.\n".repeat(20) }),
      "notes.txt",
    );
    await expect(sqlite.open(file)).rejects.toThrow(
      `${file}: file is not a database`,
    );
  });
});

postgres.describe("the PostgreSQL store", () => {
  test("keeps schemas apart", async () => {
    const connectionString = await postgres.emptyPlace();
    const one = await open(postgres, {
      connectionString,
      schema: "one",
      max: 1,
    });
    const two = await open(postgres, { connectionString, schema: "two" });
    await fill(one, 1);
    expect(await listQueued(two)).toEqual([]);
    expect(await listQueued(one)).toHaveLength(1);
  });

  test("refuses a schema name that would need quoting", async () => {
    await expect(postgres.open({ schema: "a; b" })).rejects.toThrow(
      "lower-case letters",
    );
  });

  test("says why it cannot connect, without the password", async () => {
    const url = `postgres://user:hunter2@127.0.0.1:${await findFreePort()}/tasks`;
    const { message } = await postgres.open(url).catch((error) => error);
    expect(message).toMatch(/Cannot open the task store .*ECONNREFUSED/);
    expect(message).not.toContain("hunter2");
  });

  test("tells other instances of changes, even after its connections break", async () => {
    const place = await postgres.emptyPlace();
    const [writer, reader] = [
      await open(postgres, place),
      await open(postgres, place),
    ];
    const notices = [];
    reader.listen((notice) => notices.push(notice));
    const heard = async (owner) => {
      notices.length = 0;
      const written = [];
      await vi.waitFor(async () => {
        const record = task({ owner });
        written.push(record.taskId);
        await insert(writer, record, 1000);
        expect(written.some(notices.at(-1).mayHaveChanged)).toBe(true);
      }, 60_000);
    };
    await heard("before");
    await query(
      place,
      "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()",
    );
    await heard("after");
  });
});

test("a read of SQLite that met a lock leaves later reads no old snapshot", async () => {
  // Readers meet a lock only until the file is in WAL mode, so the test makes that switch itself.
  const { exec } = Database.prototype;
  const spy = vi
    .spyOn(Database.prototype, "exec")
    .mockImplementation(function (text) {
      return text.includes("journal_mode") ? this : exec.call(this, text);
    });
  const place = await sqlite.emptyPlace();
  const store = await open(sqlite, place).finally(() => spy.mockRestore());
  const record = task();
  await insert(store, record);
  const readRevision = async () =>
    (await store.readRevisions([record.taskId]))[0].revision;
  await store.get(record.taskId);

  const other = new Database(place);
  other.exec("BEGIN EXCLUSIVE");
  // This read is tried again on a timer, and nothing below lets a timer fire.
  const interrupted = store.get(record.taskId);
  other.exec("COMMIT; PRAGMA journal_mode = WAL");
  expect(await readRevision()).toBe(0);
  other.exec("UPDATE mcp_tasks SET revision = 1");
  expect(await readRevision()).toBe(1);
  expect(await interrupted).toMatchObject({ taskId: record.taskId });
  other.close();
});
