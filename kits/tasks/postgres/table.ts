import type pg from "pg";
import type PgBoss from "pg-boss";
import {
  claimed,
  phaseOf,
  type Change,
  type Lease,
  type TaskRecord,
} from "../server/record.js";
import { recordOf, rowOf, type Notice } from "../server/store.js";
import { executorOf } from "./connection.js";
import { queue } from "./install.js";

export type Insertion = { record: TaskRecord; limit: number };
export type Update = { taskId: string; change: Change };

/** The writes to the table of tasks, within one transaction. Rows are locked in the order of their ids, against deadlock. */
export class Table {
  readonly #sql: pg.PoolClient;
  readonly #boss: PgBoss;
  readonly #schema: string;
  readonly #tasks: string;

  constructor(sql: pg.PoolClient, boss: PgBoss, schema: string) {
    this.#sql = sql;
    this.#boss = boss;
    this.#schema = schema;
    this.#tasks = `${schema}.tasks`;
  }

  async insert(insertions: Insertion[]) {
    const counts = await this.#lockOwners(
      insertions.map(({ record }) => record.owner),
    );
    const admitted = insertions.map(({ record, limit }) => {
      const count = counts.get(record.owner) ?? 0;
      if (count < limit) counts.set(record.owner, count + 1);
      return count < limit;
    });
    const records = insertions
      .filter((_, index) => admitted[index])
      .map(({ record }) => record);
    await this.#sql.query(
      `INSERT INTO ${this.#tasks} SELECT * FROM json_populate_recordset(NULL::${this.#tasks}, $1)`,
      [JSON.stringify(records.map(rowOf))],
    );
    await this.#announce(records);
    return admitted;
  }

  async update(updates: Update[]) {
    const before = await this.#lock(updates.map(({ taskId }) => taskId));
    const latest = new Map(before.map((record) => [record.taskId, record]));
    const results = updates.map(({ taskId, change }) => {
      const record = latest.get(taskId);
      if (record) latest.set(taskId, change(record));
      return latest.get(taskId);
    });
    const changed = [...latest.values()].filter(
      (record, index) => record !== before[index],
    );
    await this.#save(changed);
    await this.#announce(changed);
    return results;
  }

  /** Takes up to `count` jobs. Those of tasks that were cancelled or have expired are `stale`, and bring no work. */
  async claim(count: number, leaseMs: number) {
    const db = executorOf(this.#sql);
    const jobs = await this.#boss.fetch<{ taskId: string }>(queue, {
      db,
      batchSize: count,
    });
    if (jobs.length === 0) return { records: [], stale: false };
    await this.#boss.deleteJob(
      queue,
      jobs.map((job) => job.id),
      { db },
    );
    const locked = await this.#lock(jobs.map((job) => job.data.taskId));
    const records = locked
      .filter((record) => phaseOf(record) === "queued")
      .map(claimed);
    await this.#save(records);
    await this.renew(records, leaseMs);
    return { records, stale: records.length < jobs.length };
  }

  /** Leases run on the database's clock, since those of the instances may differ. */
  async renew(leases: Lease[], leaseMs: number) {
    await this.#sql.query(
      `UPDATE ${this.#tasks} SET leased_until = clock_timestamp() + $3 * interval '1 millisecond'
       WHERE id = ANY(ARRAY(
         SELECT id FROM ${this.#tasks}
         WHERE (id, attempt) IN (SELECT * FROM unnest($1::uuid[], $2::int[])) AND phase = 'leased'
         ORDER BY id FOR UPDATE))`,
      [
        leases.map((lease) => lease.taskId),
        leases.map((lease) => lease.attempt),
        leaseMs,
      ],
    );
  }

  /** Counts the unfinished tasks of owners, under locks that keep two instances from both taking a last place. */
  async #lockOwners(owners: string[]) {
    const columns = [...new Set(owners)].map((owner) => JSON.stringify(owner));
    await this.#sql.query(
      `SELECT pg_advisory_xact_lock(hashtext($1), hash)
       FROM (SELECT hashtext(unnest($2::text[])) AS hash ORDER BY hash) hashes`,
      [this.#schema, columns],
    );
    const { rows } = await this.#sql.query<{ owner: string; count: number }>(
      `SELECT owner, count(*)::int FROM ${this.#tasks} WHERE owner = ANY($1) AND phase <> 'ended' GROUP BY owner`,
      [columns],
    );
    return new Map(
      rows.map(({ owner, count }) => [JSON.parse(owner) as string, count]),
    );
  }

  async #lock(taskIds: string[]) {
    const { rows } = await this.#sql.query<{ record: string }>(
      `SELECT record FROM ${this.#tasks} WHERE id = ANY($1) ORDER BY id FOR UPDATE`,
      [taskIds],
    );
    return rows.map(recordOf);
  }

  async #save(records: TaskRecord[]) {
    await this.#sql.query(
      `UPDATE ${this.#tasks} t
       SET phase = r.phase, attempt = r.attempt, revision = r.revision, record = r.record
       FROM json_populate_recordset(NULL::${this.#tasks}, $1) r WHERE t.id = r.id AND t.id = ANY($2)`,
      // The ids are repeated so that the planner knows how few rows there are.
      [
        JSON.stringify(records.map(rowOf)),
        records.map((record) => record.taskId),
      ],
    );
  }

  /** The jobs are part of the transaction, so no crash leaves a queued task without one. */
  async #announce(records: TaskRecord[]) {
    const jobs = records
      .filter((record) => phaseOf(record) === "queued")
      .map(({ taskId, attempt }) => ({
        name: queue,
        data: { taskId },
        priority: attempt,
      }));
    if (jobs.length > 0)
      await this.#boss.insert(jobs, { db: executorOf(this.#sql) });
    const notices = records.map((record): Notice => ({
      taskId: record.taskId,
      revision: record.revision,
      queued: phaseOf(record) === "queued",
    }));
    await this.#sql.query(
      "SELECT pg_notify($1, notice) FROM json_array_elements_text($2) notice",
      [this.#schema, JSON.stringify(notices)],
    );
  }
}
