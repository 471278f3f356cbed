import { ANONYMOUS } from "../home.js";
import { toOwnerColumn } from "../store/queries.js";

/**
 * What one task holds in this process: some memory until it is released, and
 * one of the `maxRunning` slots except while it waits for input.
 */
export type Allotment = {
  /** Frees the slot, but keeps the memory. */
  pause(): void;
  /** Calls `proceed` once the task has a slot again. */
  resume(proceed: () => void): void;
  release(): void;
};

type Usage = { running: number; bytes: number };

/**
 * An owner may hold up to this many times the amount that is still free. So a
 * single owner can use three quarters of the process, and a second one can
 * start at once.
 */
const SHARE = 3;

/**
 * Without authorization all tasks have this one owner, which may therefore use
 * the whole process.
 */
const SOLE_OWNER = toOwnerColumn(ANONYMOUS);

/** How many bytes an owner may hold, if the other owners leave `left` bytes unused. */
export function getMemoryShare(owner: string, left: number) {
  return owner === SOLE_OWNER ? left : (left * SHARE) / (SHARE + 1);
}

/**
 * Shares the slots and the memory of one process among owners. An owner is
 * named by its `owner` column in the store.
 */
export class Capacity {
  readonly #free: Usage;
  readonly #held = new Map<string, Usage>();
  readonly #resuming = new Map<Allotment, { owner: string; run: () => void }>();
  readonly #onRoom: () => void;
  /**
   * The one task that runs outside the memory budget. Without this exception, a
   * task that is larger than its owner's whole share could never start.
   */
  #pastBudget: Allotment | undefined;

  constructor(limits: Usage, onRoom: () => void) {
    this.#free = { ...limits };
    this.#onRoom = onRoom;
  }

  get freeSlots() {
    return this.#free.running;
  }

  /** The weight of the largest task that could start now, or undefined if any task could. */
  get maxWeight() {
    return this.#pastBudget && this.#free.bytes;
  }

  /**
   * Reserves a slot and memory. Returns undefined if the process is full, or
   * the owner has used up its share.
   */
  reserve(owner: string, weight: number): Allotment | undefined {
    const held = this.#held.get(owner)?.bytes ?? 0;
    const share = getMemoryShare(owner, this.#free.bytes + held);
    const fits = held + weight <= share;
    const mayPass = weight > share && !this.#pastBudget;
    if (!this.#hasSlot(owner) || !(fits || mayPass)) return undefined;
    const bytes = fits ? weight : 0;
    let running = 1;
    let released = false;
    const allotment: Allotment = {
      pause: () => {
        this.#resuming.delete(allotment);
        this.#take(owner, { running: -running, bytes: 0 });
        running = 0;
        this.#offerRoom();
      },
      resume: (proceed) => {
        const run = () => {
          this.#take(owner, { running: 1 - running, bytes: 0 });
          running = 1;
          proceed();
        };
        if (!released) this.#resuming.set(allotment, { owner, run });
        this.#offerRoom();
      },
      release: () => {
        if (released) return;
        released = true;
        if (!fits) this.#pastBudget = undefined;
        this.#take(owner, { running: 0, bytes: -bytes });
        allotment.pause();
      },
    };
    this.#take(owner, { running, bytes });
    if (!fits) this.#pastBudget = allotment;
    return allotment;
  }

  #hasSlot(owner: string) {
    const free = this.#free.running;
    const held = this.#held.get(owner)?.running ?? 0;
    return free > 0 && (owner === SOLE_OWNER || held < SHARE * free);
  }

  #take(owner: string, amount: Usage) {
    const held = this.#held.get(owner) ?? { running: 0, bytes: 0 };
    for (const kind of ["running", "bytes"] as const) {
      held[kind] += amount[kind];
      this.#free[kind] -= amount[kind];
    }
    if (held.running > 0 || held.bytes > 0) this.#held.set(owner, held);
    else this.#held.delete(owner);
  }

  /** Resumed tasks get a free slot before new ones. */
  #offerRoom() {
    for (const [allotment, { owner, run }] of this.#resuming) {
      if (this.#free.running === 0) return;
      if (!this.#hasSlot(owner)) continue;
      this.#resuming.delete(allotment);
      run();
    }
    this.#onRoom();
  }
}
