import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { outsideRequests } from "#runtime/server/async-context.js";
import { toRow } from "../store/queries.js";
import type { TaskStore } from "../store/store.js";
import { Capacity, type Place } from "./capacity.js";
import { claim, fence, recover, type TaskRecord } from "./record.js";
import { Run, type RunOptions } from "./run.js";

export type WorkerOptions = RunOptions & {
  store: TaskStore;
  maxRunning: number;
  maxRunningBytes: number;
  maxPerCaller: number;
};

/** How often a closing worker looks whether its runs have finished. */
const DRAIN_POLL_MS = 10;

/** A task whose tool this instance lacks is left to the others for this many leases, which outlast a rolling deployment. */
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
  /** Owners take turns in the order of their names, and this one had the last. */
  #lastOwner = "";
  /** A start time that never comes, and is this worker's own. No other worker claims a task that has it. */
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
    const place = mayStart && this.#capacity.reserve(row.owner, row.weight);
    if (!place) {
      // If this process died, another would run a direct call for nobody, and its client would then repeat it.
      const startsAt = record.call.direct ? this.#reservation : 0;
      const queued = toRow({ ...record, startsAt });
      const isStored = await store.insert(queued, maxPerCaller);
      this.#hasBacklog = true;
      this.searchQueue();
      return isStored;
    }
    const storing = store.insert(row, maxPerCaller, leaseMs);
    this.#track(record.taskId, place, async (run) =>
      (await storing.catch(() => false))
        ? run.complete(leased)
        : place.release(),
    );
    return storing;
  }

  /** Starts queued tasks. A call that comes during one search causes one more. */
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
    // Whatever kept this worker from the store may have kept the others too, so they all get a lease's time to renew.
    if (this.#isOutOfTouch()) this.#recoverFrom = Date.now() + leaseMs;
    this.#lastRenewalAt = Date.now();
  }

  /**
   * Frees or fails the tasks whose leases have lapsed. One of them may be what crashes the process.
   * So those that have crashed before start again one after another, the last to have started first,
   * which lets the guilty one use up its attempts before most of the others have begun.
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

  /** Goes round the owners until the process is full, or a whole round has started nothing. */
  async #startQueued() {
    const capacity = this.#capacity;
    const mayStart = () => this.#state !== "closed" && capacity.freeTurns > 0;
    let isIdleRound = this.#lastOwner === "";
    let hasLeftTasks = false;
    while (mayStart()) {
      const { rows, isLastPage } = await this.#readQueue();
      for (const { id, owner, weight } of rows) {
        if (!mayStart()) break;
        this.#lastOwner = owner;
        const place = capacity.reserve(owner, weight);
        if (place) this.#track(id, place, (run) => run.complete());
        isIdleRound &&= !place;
        hasLeftTasks ||= !place;
      }
      if (!isLastPage || !mayStart()) continue;
      this.#lastOwner = "";
      if (isIdleRound) {
        // The search does not see the tasks that are too large for now.
        this.#hasBacklog = hasLeftTasks || capacity.maxWeight !== undefined;
        return;
      }
      isIdleRound = true;
    }
    this.#hasBacklog = true;
  }

  /** The next tasks after the last owner. Only their columns are read, so a task costs no memory before it has a place. */
  async #readQueue() {
    const { store, attemptsByTool, leaseMs } = this.#options;
    // The tasks whose claims are still being written are listed too.
    const claiming = new Set(
      [...this.#runs].flatMap(({ taskId, lease }) => (lease ? [] : taskId)),
    );
    const limit = this.#capacity.freeTurns + claiming.size;
    const rows = await store.listQueued({
      afterOwner: this.#lastOwner,
      limit,
      maxWeight: this.#capacity.maxWeight,
      // A draining worker starts only the direct runs whose clients wait on it.
      dueBy: this.#state === "serving" ? Date.now() : -1,
      reservation: this.#reservation,
      tools: [...attemptsByTool.keys()],
      anyToolBefore: Date.now() - LEASES_WITHOUT_TOOL * leaseMs,
    });
    const isLastPage = rows.length < limit;
    return { rows: rows.filter(({ id }) => !claiming.has(id)), isLastPage };
  }

  #track(taskId: string, place: Place, start: (run: Run) => Promise<void>) {
    const run = new Run(taskId, place, this.#options);
    this.#runs.add(run);
    if (this.#state === "closed") run.stopForClosing();
    // A task must not inherit the tenant or the span of the request that made room for it.
    void outsideRequests(() => start(run)).then(() => this.#runs.delete(run));
  }
}
