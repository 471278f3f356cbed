import { setTimeout as sleep } from "node:timers/promises";
import { toError } from "#runtime/server/errors.js";
import { takeTurns } from "#runtime/waiting.js";
import type { Change, Lease, TaskRecord } from "../engine/record.js";
import { toRow, type Queries, type Row } from "./queries.js";

/** The version of a store's tables, and the random secret that was created with them. */
export type Format = { version: number; secret: string };

/**
 * A hint that another process has changed some tasks. It may be a false alarm,
 * and it may be lost.
 */
export type Notice = {
  mayHaveQueued: boolean;
  mayHaveChanged: (taskId: string) => boolean;
};

/**
 * Where tasks are kept. Each method is atomic across processes, and a write is durable once it resolves.
 * A write with `leaseMs` also starts or extends the task's lease.
 */
export type TaskStore = Queries & {
  /** Where the store is, for messages. It holds no password. */
  readonly place: string;
  readFormat(): Promise<Format>;
  /** Brings the tables of an earlier version up to date. Another process may be doing the same. */
  upgrade(version: number): Promise<void>;
  /** Returns false if the owner already has `limit` unfinished tasks. */
  insert(row: Row, limit: number, leaseMs?: number): Promise<boolean>;
  /** Returns false if the task is no longer at `revision`, or another transaction has locked it. */
  replace(row: Row, revision: number, leaseMs?: number): Promise<boolean>;
  remove(taskId: string): Promise<void>;
  /** Removes up to `limit` expired tasks, and says how many. */
  removeExpired(limit: number): Promise<number>;
  /** Extends those of the leases that are still held. */
  renew(leases: Lease[], leaseMs: number): Promise<void>;
  /** The leases that were not renewed in time, with the most recently started run first. */
  listLapsed(): Promise<Lease[]>;
  /** The revision of each of the tasks that exists. */
  readRevisions(taskIds: string[]): Promise<Pick<Row, "id" | "revision">[]>;
  listen?(listener: (notice: Notice) => void): void;
  /** Resolves quickly, even if the database does not answer. */
  close(): Promise<void>;
};

export type UpdateOptions = {
  /** The last known state of the task. If it is still current, the update needs no read. */
  known?: TaskRecord | undefined;
  /** Set by the task's own worker, which has already reserved the memory for it. */
  leaseMs?: number;
};

const UPDATE_TIMEOUT_MS = 10_000;

/**
 * An update holds several copies of its task in memory. So requests update
 * records above this size one at a time, and drop their copy while they wait.
 */
const LARGE_RECORD = 256 * 1024;
const inLine = takeTurns(1);

/**
 * Applies a change to a task, and tries again if another write came first. It
 * holds no lock meanwhile, so a process that freezes blocks nobody.
 */
export async function updateRecord(
  store: TaskStore,
  taskId: string,
  change: Change,
  { known, leaseMs }: UpdateOptions = {},
  hasMemory = leaseMs !== undefined,
): Promise<{ before?: TaskRecord; after?: TaskRecord }> {
  const deadline = Date.now() + UPDATE_TIMEOUT_MS;
  for (let tries = 0; ; tries++) {
    const before = (tries === 0 && known) || (await store.get(taskId));
    if (!before) return {};
    const after = change(before);
    if (after === before) return { before, after };
    const row = toRow(after);
    if (!hasMemory && row.record.length > LARGE_RECORD)
      return inLine(() => updateRecord(store, taskId, change, {}, true));
    if (await store.replace(row, before.revision, leaseMs))
      return { before, after };
    if (tries > 3 && Date.now() > deadline)
      throw new Error(`Another transaction keeps the task ${taskId} locked.`);
    if (tries > 0) await sleep(Math.random() * Math.min(2 * tries, 100));
  }
}

/** The database is reachable, but refuses this write. Other writes may succeed. */
export class RefusedWrite extends Error {
  /** The part of the cause that a client may be told. */
  readonly publicReason: string;

  constructor(cause: unknown, diskFull: boolean) {
    super(toError(cause).message, { cause });
    this.publicReason = diskFull
      ? "the disk is full"
      : "the database refused it";
  }
}
