/** Carries items from callbacks to one `for await` loop. */
export type Queue<Item> = {
  push(item: Item): void;
  /** Ends the loop after the items that are waiting. */
  end: () => void;
  /** Makes the loop throw after the items that are waiting. */
  fail: (error: unknown) => void;
  items: AsyncIterable<Item>;
};

/** `onLeave` runs when the loop ends, for any reason. */
export function createQueue<Item>(onLeave: () => void): Queue<Item> {
  const waiting: Item[] = [];
  let outcome: { error: unknown } | "ended" | undefined;
  let wake: (() => void) | undefined;
  const finish = (how: typeof outcome): void => {
    outcome ??= how;
    wake?.();
  };
  return {
    push(item) {
      if (!outcome) waiting.push(item);
      wake?.();
    },
    end: () => finish("ended"),
    fail: (error) => finish({ error }),
    items: {
      async *[Symbol.asyncIterator]() {
        try {
          while (waiting.length > 0 || !outcome) {
            if (waiting.length > 0) yield* waiting.splice(0);
            else await new Promise<void>((resolve) => (wake = resolve));
          }
          if (outcome !== "ended") throw outcome.error;
        } finally {
          onLeave();
        }
      },
    },
  };
}
