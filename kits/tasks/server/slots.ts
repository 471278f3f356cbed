/** One run's share of the limit. Taking or releasing it twice is the same as once. */
export type Slot = { take(): Promise<void>; release: () => void };

/** The limit on tools that execute at once. */
export class Slots {
  readonly #limit: number;
  readonly #onFree: () => void;
  readonly #holders = new Set<Slot>();
  readonly #waiting = new Map<Slot, () => void>();

  constructor(limit: number, onFree: () => void) {
    this.#limit = limit;
    this.#onFree = onFree;
  }

  get free() {
    return this.#limit - this.#holders.size;
  }

  slot(): Slot {
    let taken: Promise<void> | undefined;
    const slot: Slot = {
      take: () =>
        (taken ??= new Promise((resolve) => {
          this.#waiting.set(slot, resolve);
          this.#admit();
        })),
      release: () => {
        taken = undefined;
        this.#waiting.delete(slot);
        if (!this.#holders.delete(slot)) return;
        this.#admit();
        this.#onFree();
      },
    };
    return slot;
  }

  #admit() {
    for (const [slot, resolve] of this.#waiting) {
      if (this.free === 0) return;
      this.#waiting.delete(slot);
      this.#holders.add(slot);
      resolve();
    }
  }
}
