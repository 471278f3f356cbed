import { ANONYMOUS } from "../home.js";
import { toOwnerColumn } from "../store/queries.js";

/** One task's part of a process: memory for as long as it is there, and a turn to run except while it waits for input. */
export type Place = {
  /** Gives the turn up. */
  pause(): void;
  /** Calls `proceed` once the task has a turn again. */
  resume(proceed: () => void): void;
  release(): void;
};

type Usage = { running: number; bytes: number };

/** An owner may hold this many times what it leaves free. So one owner alone gets three quarters, and another finds room at once. */
const SHARE = 3;

/** A server with no authorization has one owner, so there is nobody to leave room for. */
const SOLE_OWNER = toOwnerColumn(ANONYMOUS);

/** How much an owner may hold of the memory that the others leave. */
export function getMemoryShare(owner: string, left: number) {
  return owner === SOLE_OWNER ? left : (left * SHARE) / (SHARE + 1);
}

/** Shares out the turns and the memory of one process among owners, which it knows by their column in the store. */
export class Capacity {
  readonly #free: Usage;
  readonly #held = new Map<string, Usage>();
  readonly #resuming = new Map<Place, { owner: string; run: () => void }>();
  readonly #onRoom: () => void;
  /** A task that is larger than its owner's whole share could never start, so one at a time is let past the budget. */
  #pastBudget: Place | undefined;

  constructor(limits: Usage, onRoom: () => void) {
    this.#free = { ...limits };
    this.#onRoom = onRoom;
  }

  get freeTurns() {
    return this.#free.running;
  }

  /** The largest task that could start now, or undefined if one of any size could. */
  get maxWeight() {
    return this.#pastBudget && this.#free.bytes;
  }

  /** Returns a place that has its turn, unless the process is full or the owner has its share. */
  reserve(owner: string, weight: number): Place | undefined {
    const held = this.#held.get(owner)?.bytes ?? 0;
    const share = getMemoryShare(owner, this.#free.bytes + held);
    const fits = held + weight <= share;
    const mayPass = weight > share && !this.#pastBudget;
    if (!this.#hasTurn(owner) || !(fits || mayPass)) return undefined;
    const bytes = fits ? weight : 0;
    let running = 1;
    let released = false;
    const place: Place = {
      pause: () => {
        this.#resuming.delete(place);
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
        if (!released) this.#resuming.set(place, { owner, run });
        this.#offerRoom();
      },
      release: () => {
        if (released) return;
        released = true;
        if (!fits) this.#pastBudget = undefined;
        this.#take(owner, { running: 0, bytes: -bytes });
        place.pause();
      },
    };
    this.#take(owner, { running, bytes });
    if (!fits) this.#pastBudget = place;
    return place;
  }

  #hasTurn(owner: string) {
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

  /** Tasks that have their answers get a free turn before new ones do. */
  #offerRoom() {
    for (const [place, { owner, run }] of this.#resuming) {
      if (this.#free.running === 0) return;
      if (!this.#hasTurn(owner)) continue;
      this.#resuming.delete(place);
      run();
    }
    this.#onRoom();
  }
}
