import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { outsideRequests } from "#runtime/server/async-context.js";
import { toRow } from "../store/queries.js";
import type { TaskStore } from "../store/store.js";
import { Capacity, type Allotment } from "./capacity.js";
import { claim, fence, recover, type TaskRecord } from "./record.js";
import { Run, type RunOptions } from "./run.js";

export type WorkerOptions = RunOptions & {
  store: TaskStore;
  maxRunning: number;
  maxRunningBytes: number;
  maxPerCaller: number;
};

/** How often a closing worker checks whether its runs have finished. */
const DRAIN_POLL_MS = 10;

/**
 * During a rolling deployment, another instance may have a tool that this one
 * lacks. So this one ignores such a task for this many lease periods, and only
 * then fails it.
 */
const LEASES_WITHOUT_TOOL = 20;

/** Starts tasks while it has room, renews their leases, and recovers the tasks of workers that died. */
export class Worker {
  readonly #options: WorkerOptions;
  readonly #capacity: Capacity;
  readonly #runs = new Set<Run>();
  #state: "serving" | "draining" | "closed" = "serving";
  /** Whether tasks may be waiting for room. A new task then joins the queue behind them. */
  #hasBacklog = false;
  #isSearching = false;
  #mustSearchAgain = false;
  /**
   * The owner whose task was considered last. The queue is searched owner by
   * owner, in the order of their names.
   */
  #lastOwner = "";
  /**
   * A `startsAt` far in the future, which is unique to this worker. It reserves
   * a queued task, since only this worker claims tasks that have it.
   */
  readonly #reservation = 2 ** 52 + randomInt(2 ** 47);
  #lastRenewalAt = 0;
  #recoverFrom = Infinity;

  constructor(options: WorkerOptions) {
    this.#options = options;
    this.#capacity = new Capacity(
      { running: options.maxRunning, bytes: options.maxRunningBytes },
      () => this.#hasBacklog && this.searchQueue(),
    );
  }

  /** Stores a new task, unless its owner has too many. If it can start here at once it is stored as claimed, which saves a write. */
  async add(record: TaskRecord) {
    const { store, maxPerCaller, leaseMs } = this.#options;
    const leased = claim(record, randomUUID(), record.maxAttempts);
    const row = toRow(leased);
    const mayStart = this.#state === "serving" && !this.#hasBacklog;
    const allotment = mayStart && this.#capacity.reserve(row.owner, row.weight);
    if (!allotment) {
      // A queued direct run is reserved for this worker. If this process died,
      // the client would repeat its call, and the tool would run twice if
      // another instance took the first.
      const startsAt = record.call.direct ? this.#reservation : 0;
      const queued = toRow({ ...record, startsAt });
      const isStored = await store.insert(queued, maxPerCaller);
      this.#hasBacklog = true;
      this.searchQueue();
      return isStored;
    }
    const storing = store.insert(row, maxPerCaller, leaseMs);
    this.#track(record.taskId, allotment, async (run) =>
      (await storing.catch(() => false))
        ? run.complete(leased)
        : allotment.release(),
    );
    return storing;
  }

  /** Starts queued tasks. If it is called during a search, one more search follows. */
  searchQueue() {
    this.#mustSearchAgain = true;
    if (this.#isSearching) return;
    this.#isSearching = true;
    void outsideRequests(async () => {
      while (this.#mustSearchAgain) {
        this.#mustSearchAgain = false;
        await this.#startQueued().catch(this.#options.onError);
      }
      this.#isSearching = false;
    });
  }

  async renewLeases() {
    const { store, leaseMs } = this.#options;
    const leases = [...this.#runs].flatMap(({ lease }) => lease ?? []);
    await store.renew(leases, leaseMs);
    // If this worker could not reach the store, the others may not have either.
    // So it gives them one lease period to renew before it recovers their
    // tasks.
    if (this.#isOutOfTouch()) this.#recoverFrom = Date.now() + leaseMs;
    this.#lastRenewalAt = Date.now();
  }

  /**
   * Queues again, or fails, the tasks whose leases have lapsed. One of them may
   * be what crashes the process. So tasks that have crashed before are
   * restarted at intervals, beginning with the one that started last. A task
   * that causes the crash then uses up its attempts before most of the others
   * start.
   */
  async recoverLapsed() {
    const { store, update, leaseMs } = this.#options;
    if (Date.now() < this.#recoverFrom) return;
    const leases = await store.listLapsed();
    const gapMs = (2 * leaseMs) / Math.max(6, leases.length);
    for (const [index, lease] of leases.entries()) {
      if (this.#isOutOfTouch() || Date.now() < this.#recoverFrom) return;
      if (this.#isRunning(lease.taskId)) continue;
      const delayMs = Math.round(index * gapMs);
      const change = fence(lease, (record) => recover(record, delayMs));
      await update(lease.taskId, change);
    }
  }

  /** Claims no more tasks, and waits for those that it has. */
  async drain(signal: AbortSignal) {
    if (this.#state === "serving") this.#state = "draining";
    await this.#waitForRuns((run) => run.isWorthWaitingFor, signal);
  }

  /** Stops every tool, and waits until its task is given back or its outcome is stored. */
  async close(deadline: AbortSignal) {
    this.#state = "closed";
    for (const run of this.#runs) run.stopForClosing();
    await this.#waitForRuns(() => true, deadline);
  }

  async #waitForRuns(counts: (run: Run) => boolean, signal: AbortSignal) {
    // A search that is under way may yet start a task.
    const isBusy = () => this.#isSearching || [...this.#runs].some(counts);
    while (!signal.aborted && isBusy()) await sleep(DRAIN_POLL_MS);
  }

  #isOutOfTouch() {
    return Date.now() - this.#lastRenewalAt > this.#options.leaseMs / 2;
  }

  #isRunning(taskId: string) {
    return [...this.#runs].some((run) => run.taskId === taskId);
  }

  /**
   * Starts queued tasks owner by owner, until the process is full or a whole
   * pass over the owners has started nothing.
   */
  async #startQueued() {
    const capacity = this.#capacity;
    const mayStart = () => this.#state !== "closed" && capacity.freeSlots > 0;
    let isIdleRound = this.#lastOwner === "";
    let hasLeftTasks = false;
    while (mayStart()) {
      const { rows, isLastPage } = await this.#readQueue();
      for (const { id, owner, weight } of rows) {
        if (!mayStart()) break;
        this.#lastOwner = owner;
        const allotment = capacity.reserve(owner, weight);
        if (allotment) this.#track(id, allotment, (run) => run.complete());
        isIdleRound &&= !allotment;
        hasLeftTasks ||= !allotment;
      }
      if (!isLastPage || !mayStart()) continue;
      this.#lastOwner = "";
      if (isIdleRound) {
        // The query leaves out tasks above `maxWeight`, so some may still be
        // waiting whenever that is set.
        this.#hasBacklog = hasLeftTasks || capacity.maxWeight !== undefined;
        return;
      }
      isIdleRound = true;
    }
    this.#hasBacklog = true;
  }

  /**
   * Lists the queued tasks of the owners after `#lastOwner`. It reads no
   * records, so a task takes no memory until it has a slot.
   */
  async #readQueue() {
    const { store, attemptsByTool, leaseMs } = this.#options;
    // A task whose claim is still being written is listed as queued, so the
    // limit allows for those, and they are filtered out.
    const claiming = new Set(
      [...this.#runs].flatMap(({ taskId, lease }) => (lease ? [] : taskId)),
    );
    const limit = this.#capacity.freeSlots + claiming.size;
    const rows = await store.listQueued({
      afterOwner: this.#lastOwner,
      limit,
      maxWeight: this.#capacity.maxWeight,
      // A draining worker starts only the direct runs that are reserved for it,
      // since their clients are waiting.
      dueBy: this.#state === "serving" ? Date.now() : -1,
      reservation: this.#reservation,
      tools: [...attemptsByTool.keys()],
      anyToolBefore: Date.now() - LEASES_WITHOUT_TOOL * leaseMs,
    });
    const isLastPage = rows.length < limit;
    return { rows: rows.filter(({ id }) => !claiming.has(id)), isLastPage };
  }

  #track(
    taskId: string,
    allotment: Allotment,
    start: (run: Run) => Promise<void>,
  ) {
    const run = new Run(taskId, allotment, this.#options);
    this.#runs.add(run);
    if (this.#state === "closed") run.stopForClosing();
    // The run must not inherit the async context, such as the tenant or the
    // span, of the request that triggered this search.
    void outsideRequests(() => start(run)).then(() => this.#runs.delete(run));
  }
}
