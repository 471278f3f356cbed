// Whatever a server keeps for a caller is counted against a budget, so that a request is refused before memory runs out.

const MIB = 1024 * 1024;

/** Whose limit has been reached. */
export type Shortage = "caller" | "server";

/** The part of a budget that one thing holds, such as a request or a session. */
export type Lease = {
  /** Takes more, unless that would pass a limit. A negative amount gives some back. */
  grow(amount: number): Shortage | undefined;
  /** Takes more even past a limit, unless one has been passed already. It is for memory that is already in use, such as a result that has been made. */
  overdraw(amount: number): Shortage | undefined;
  /** Adds a holder, who must release it too. */
  retain(): void;
  /** Removes a holder. When the last has gone, the budget gets the whole lease back. */
  release(): void;
};

export type Budget = {
  /** An empty lease. The caller is undefined where the host has verified none. */
  lease(caller: string | undefined): Lease;
};

export type Limits = {
  total: number;
  /** How much of the total one caller may hold. */
  share: number;
  /**
   * Callers without a token cannot be told apart. Holding them all to one caller's share would leave the rest
   * of the budget unused, so their leases up to this size need only fit the total. Default: any size.
   */
  small?: number;
};

export function createBudget({
  total,
  share,
  small = Infinity,
}: Limits): Budget {
  let used = 0;
  const usedBy = new Map<string | undefined, number>();
  const add = (caller: string | undefined, amount: number): void => {
    used += amount;
    const held = (usedBy.get(caller) ?? 0) + amount;
    if (held > 0) usedBy.set(caller, held);
    else usedBy.delete(caller);
  };
  return {
    lease(caller) {
      let size = 0;
      let holders = 1;
      /** Takes `amount` if there is room for `needed`. */
      const take = (amount: number, needed: number): Shortage | undefined => {
        if (holders === 0) return undefined;
        if (amount > 0) {
          const hasShare = caller !== undefined || size + amount > small;
          if (hasShare && (usedBy.get(caller) ?? 0) + needed > share)
            return "caller";
          if (used + needed > total) return "server";
        }
        size += amount;
        add(caller, amount);
        return undefined;
      };
      return {
        grow: (amount) => take(amount, amount),
        overdraw: (amount) => take(amount, 0),
        retain() {
          holders++;
        },
        release() {
          if (holders > 0 && --holders === 0) add(caller, -size);
        },
      };
    },
  };
}

type NodeProcess = {
  getBuiltinModule?(
    name: "node:v8",
  ): { getHeapStatistics?(): { heap_size_limit: number } } | undefined;
};

/** The bytes by which budgets are sized: a sixteenth of the heap's limit, and at least 32 MiB. */
export function measureMemoryUnit(): number {
  // An edge runtime does not tell its limit, and is small.
  const { process } = globalThis as { process?: NodeProcess };
  const heap = process?.getBuiltinModule?.("node:v8")?.getHeapStatistics?.();
  return Math.max(32 * MIB, Math.floor((heap?.heap_size_limit ?? 0) / 16));
}

/** About what V8 needs for an object or an array, for a property, and for an item. */
const WEIGHTS = { container: 64, property: 32, item: 12 };

/**
 * About how many bytes a JSON text takes once it is parsed. Its length alone would mislead:
 * 4 MB of `{},` become 100 MB. The text need not be valid.
 */
export function weighJson(text: string, itemBytes = WEIGHTS.item): number {
  let weight = text.length;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = findStringEnd(text, at);
    else if (character === ",") weight += itemBytes;
    else if (character === ":") weight += WEIGHTS.property;
    else if (character === "{" || character === "[")
      weight += WEIGHTS.container;
  }
  return weight;
}

function findStringEnd(text: string, start: number): number {
  for (let end = start; ;) {
    end = text.indexOf('"', end + 1);
    if (end < 0) return text.length;
    let backslashes = 0;
    while (text[end - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return end;
  }
}
