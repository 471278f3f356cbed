import { setImmediate } from "node:timers/promises";
import { outsideRequests } from "#runtime/server/async-context.js";
import { RefusedWrite } from "./store.js";

type Call<In, Out> = {
  item: In;
  bytes: number;
  resolve: (result: Out) => void;
  reject: (error: unknown) => void;
};

const MAX_BATCH_LENGTH = 500;
const MAX_BATCH_BYTES = 4 * 2 ** 20;

/**
 * How many items, from the start of the list, go in the next batch. An item
 * that is too large for any batch gets one to itself.
 */
export function countBatch(items: { bytes: number }[]) {
  let total = 0;
  const over = items.findIndex(
    ({ bytes }, index) =>
      (total += bytes) > MAX_BATCH_BYTES || index === MAX_BATCH_LENGTH,
  );
  return over === -1 ? items.length : Math.max(1, over);
}

/**
 * Gathers the calls that arrive together, or while a batch is under way, into
 * one batch. Writes then share a transaction, and its flush to the disk.
 */
export function batchCalls<In, Out>(run: (items: In[]) => Promise<Out[]>) {
  const waiting: Call<In, Out>[] = [];
  let running = false;

  async function settle(calls: Call<In, Out>[]) {
    try {
      const results = await run(calls.map(({ item }) => item));
      calls.forEach(({ resolve }, index) => resolve(results[index] as Out));
    } catch (error) {
      if (calls.length === 1 || !(error instanceof RefusedWrite)) {
        for (const { reject } of calls) reject(error);
        return;
      }
      // The whole batch was rolled back. Retrying each half isolates the write
      // that is refused, and lets the others succeed.
      const middle = Math.ceil(calls.length / 2);
      await settle(calls.slice(0, middle));
      await settle(calls.slice(middle));
    }
  }

  async function runAll() {
    while (waiting.length > 0) {
      await setImmediate();
      await settle(waiting.splice(0, countBatch(waiting)));
    }
    running = false;
  }

  return (item: In, bytes = 0) =>
    new Promise<Out>((resolve, reject) => {
      waiting.push({ item, bytes, resolve, reject });
      if (!running) void outsideRequests(runAll);
      running = true;
    });
}
