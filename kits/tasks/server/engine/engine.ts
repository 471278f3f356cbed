import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { outsideRequests } from "#runtime/server/async-context.js";
import { createShortageError, type Report } from "#runtime/server/errors.js";
import { raceWithSignal } from "#runtime/waiting.js";
import {
  ANONYMOUS,
  createLimitError,
  listOpenQuestions,
  type NewTask,
  type Question,
  type TaskHome,
} from "../home.js";
import { toStoreError } from "../store/errors.js";
import { toOwnerColumn, weigh } from "../store/queries.js";
import { updateRecord, type UpdateOptions } from "../store/store.js";
import { getMemoryShare } from "./capacity.js";
import { Feed } from "./feed.js";
import {
  addAnswers,
  cancel,
  fail,
  getPhase,
  hasExpired,
  isTaskId,
  NO_TASK_ID,
  type Change,
  type TaskRecord,
} from "./record.js";
import { Telemetry } from "./telemetry.js";
import { toErrorContext } from "./work.js";
import { Worker, type WorkerOptions } from "./worker.js";

export type EngineOptions = Omit<
  WorkerOptions,
  "feed" | "update" | "heartbeatMs" | "closed" | "onError"
> & { secret: string; report: Report };

const REMOVAL_BATCH = 500;
const SMALL_ANSWER = 16 * 1024;

/**
 * How long `close` waits for the last writes. A task whose write did not finish
 * is recovered once its lease lapses.
 */
const CLOSE_MS = 2000;

/** The home of tasks that are kept in SQLite or PostgreSQL, and run by the server's own processes. */
export class Engine implements TaskHome {
  readonly secret: string;
  readonly #options: EngineOptions;
  readonly #feed: Feed;
  readonly #worker: Worker;
  readonly #telemetry: Telemetry;
  readonly #closed = new AbortController();
  #closing: Promise<void> | undefined;
  /**
   * The latest removal of a direct run. No request awaits a removal, so `close`
   * does. They finish in order, so the latest is enough.
   */
  #lastRemoval: Promise<void> | undefined;

  constructor(options: EngineOptions) {
    const { store, leaseMs } = options;
    const heartbeatMs = Math.min(1000, Math.max(20, leaseMs / 15));
    const feed = new Feed(store);
    const telemetry = new Telemetry(store);
    const worker = new Worker({
      ...options,
      work: telemetry.observe(options.work),
      feed,
      update: (...args) => this.#update(...args),
      heartbeatMs,
      closed: this.#closed.signal,
      onError: this.#reportStoreError,
    });
    this.secret = options.secret;
    this.#options = options;
    this.#feed = feed;
    this.#worker = worker;
    this.#telemetry = telemetry;
    store.listen?.(({ mayHaveQueued, mayHaveChanged }) => {
      if (mayHaveQueued) worker.searchQueue();
      feed.catchUp(mayHaveChanged).catch(this.#reportStoreError);
    });
    const jobs = [
      () => worker.searchQueue(),
      () => worker.renewLeases(),
      () => worker.recoverLapsed(),
      () => feed.catchUp(),
      () => this.#removeExpired(),
      () => telemetry.getInstruments(),
    ];
    for (const job of jobs) void this.#repeat(job, heartbeatMs);
  }

  async create(task: NewTask) {
    const { attemptsByTool, maxPerCaller } = this.#options;
    const now = Date.now();
    const record: TaskRecord = {
      taskId: randomUUID(),
      revision: 0,
      createdAt: now,
      lastUpdatedAt: now,
      attempt: 0,
      maxAttempts: attemptsByTool.get(task.call.tool) ?? 1,
      leased: false,
      questions: [],
      ...task,
    };
    if (await this.#add(record).catch(this.#throwStoreError)) return record;
    throw createLimitError(maxPerCaller);
  }

  async read(taskId: string) {
    if (!isTaskId(taskId)) return undefined;
    const record = await this.#options.store
      .get(taskId)
      .catch(this.#throwStoreError);
    return record && !hasExpired(record) ? record : undefined;
  }

  /**
   * Refuses a large answer that might not fit in memory. The task may be
   * running on any instance, so the running tasks of all instances are counted.
   */
  async answer(taskId: string, answers: Question[], owner: string) {
    const { store, maxRunningBytes } = this.#options;
    const weight = weigh(JSON.stringify(answers.map((q) => q.response)));
    if (weight > SMALL_ANSWER) {
      const column = toOwnerColumn(owner);
      let [own, left] = [weight, maxRunningBytes];
      for (const held of await store.weighLeased().catch(this.#throwStoreError))
        if (held.owner === column) own += held.weight;
        else left -= held.weight;
      if (own > getMemoryShare(column, left))
        throw createShortageError(
          "server",
          "has no memory for an answer this large.",
        );
    }
    await this.#update(taskId, (record) => addAnswers(record, answers)).catch(
      this.#throwStoreError,
    );
  }

  async cancel(taskId: string) {
    await this.#update(taskId, cancel).catch(this.#throwStoreError);
  }

  async forget(taskId: string) {
    // Once the store has closed, the task is left to expire.
    if (this.#closed.signal.aborted) return;
    this.#lastRemoval = this.#options.store.remove(taskId);
    // The watchers are told before the removal finishes, so that the tool stops
    // even if the store is unreachable.
    this.#feed.publish(taskId, undefined);
    await this.#lastRemoval;
  }

  watch(...args: Parameters<Feed["watch"]>) {
    this.#feed.watch(...args);
  }

  /**
   * Tests a read and a write. Renewing an empty list of leases changes nothing,
   * but a read-only database refuses it.
   */
  async isReady() {
    const { store, leaseMs } = this.#options;
    await Promise.all([store.get(NO_TASK_ID), store.renew([], leaseMs)]);
    return true;
  }

  drain(signal: AbortSignal) {
    return this.#worker.drain(signal);
  }

  close() {
    return (this.#closing ??= outsideRequests(async () => {
      const deadline = AbortSignal.timeout(CLOSE_MS);
      await this.#worker.close(deadline);
      await raceWithSignal(this.#lastRemoval, deadline).catch(() => {});
      this.#closed.abort();
      this.#telemetry.close();
      await this.#options.store.close();
    }));
  }

  /** Returns false if the owner has too many tasks. */
  async #add(record: TaskRecord) {
    while (!(await this.#worker.add(record)))
      if (record.owner !== ANONYMOUS || !(await this.#dropUnanswered()))
        return false;
    return true;
  }

  async #update(taskId: string, change: Change, options?: UpdateOptions) {
    const updating = updateRecord(this.#options.store, taskId, change, options);
    const { before, after } = await updating;
    if (after?.outcome && !before?.outcome) this.#telemetry.countEnded(after);
    this.#feed.publish(taskId, after);
    if (after && after !== before && getPhase(after) === "queued")
      this.#worker.searchQueue();
    return after;
  }

  /**
   * Fails the oldest task that waits for an answer, to make room for a new one,
   * and returns false if there is none. Without authorization all callers share
   * one limit, and unanswered tasks would keep it full until they expired.
   */
  async #dropUnanswered() {
    const taskId = await this.#options.store.findOldestAsking(ANONYMOUS);
    if (taskId === undefined) return false;
    const message = "Nobody answered the task, and its place was needed.";
    const after = await this.#update(taskId, (record) =>
      listOpenQuestions(record).length > 0
        ? fail(record, message, { reason: "abandoned" })
        : record,
    );
    return !after || after.outcome !== undefined;
  }

  async #removeExpired() {
    const { store } = this.#options;
    while ((await store.removeExpired(REMOVAL_BATCH)) === REMOVAL_BATCH)
      if (this.#closed.signal.aborted) return;
  }

  /** Runs a background job until the engine closes. The timer does not keep the process alive, so a stdio server ends with its input. */
  async #repeat(job: () => unknown, intervalMs: number) {
    const { signal } = this.#closed;
    while (!signal.aborted) {
      await outsideRequests(job).catch(this.#reportStoreError);
      await sleep(intervalMs, undefined, { ref: false });
    }
  }

  readonly #reportStoreError = (cause: unknown, record?: TaskRecord) => {
    // Closing the store fails the background queries that are under way.
    if (this.#closed.signal.aborted && !record) return;
    const context = record && toErrorContext(record);
    this.#options.report(
      toStoreError(this.#options.store.place, cause),
      context,
    );
  };

  readonly #throwStoreError = (cause: unknown): never => {
    throw toStoreError(this.#options.store.place, cause);
  };
}
