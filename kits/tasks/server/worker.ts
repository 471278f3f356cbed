import {
  expiryOf,
  fenced,
  interrupted,
  isHeld,
  type TaskRecord,
} from "./record.js";
import { Run, type RunOptions } from "./run.js";
import { Slots } from "./slots.js";
import type { TaskStore } from "./store.js";

/** Takes queued tasks while it has room, keeps their leases, and frees those of workers that died. */
export class Worker {
  readonly #store: TaskStore;
  readonly #options: RunOptions;
  readonly #slots: Slots;
  readonly #runs = new Set<Run>();
  #claiming: Promise<void> | undefined;
  #woken = false;
  #closed = false;
  #recoverFrom = 0;

  constructor(store: TaskStore, maxRunning: number, options: RunOptions) {
    this.#store = store;
    this.#options = options;
    this.#slots = new Slots(maxRunning, () => this.wake());
  }

  /** Looks for work. A call that comes during one look causes one more. */
  wake() {
    this.#woken = true;
    if (this.#claiming || this.#closed || this.#slots.free === 0) return;
    this.#woken = false;
    this.#claiming = this.#store
      .claim(this.#slots.free, this.#options.leaseMs)
      .then((records) => records.forEach((record) => this.#start(record)))
      .catch(this.#options.onError)
      .finally(() => {
        this.#claiming = undefined;
        if (this.#woken) this.wake();
      });
  }

  async renew() {
    if (this.#runs.size > 0)
      await this.#store.renew(this.#held(), this.#options.leaseMs);
  }

  async recover() {
    const { leaseMs } = this.#options;
    // While the store is away or stalls, no worker can renew, so all get time to do it afterwards.
    const postpone = () => (this.#recoverFrom = Date.now() + leaseMs);
    const askedAt = Date.now();
    const lapsed = await this.#store.lapsed().catch((error: unknown) => {
      postpone();
      throw error;
    });
    if (Date.now() - askedAt > leaseMs / 2) postpone();
    if (Date.now() < this.#recoverFrom) return;
    for (const lease of lapsed) {
      // A lease of our own lapses when the event loop stalls, but its run is alive.
      const ours = this.#held().some(
        (record) => record.taskId === lease.taskId && isHeld(record, lease),
      );
      if (!ours)
        await this.#options.update(lease.taskId, fenced(lease, interrupted));
    }
  }

  async close() {
    this.#closed = true;
    await this.#claiming;
    await Promise.all([...this.#runs].map((run) => run.handOver()));
  }

  #held() {
    return [...this.#runs].map((run) => run.record);
  }

  #start(record: TaskRecord) {
    if (expiryOf(record) <= Date.now()) return;
    const run = new Run(record, this.#slots.slot(), this.#options);
    this.#runs.add(run);
    run.over.addEventListener("abort", () => this.#runs.delete(run));
    if (!this.#closed) void run.start();
  }
}
