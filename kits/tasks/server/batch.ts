import { setImmediate } from "node:timers/promises";

/**
 * Gathers the calls that arrive together, or while a batch is under way, into
 * one batch. Writes then share a transaction, and its flush to the disk.
 */
export function batched<In, Out>(run: (items: In[]) => Out[] | Promise<Out[]>) {
  let previous: Promise<unknown> = Promise.resolve();
  let gathering: { items: In[]; results: Promise<Out[]> } | undefined;

  function nextBatch() {
    const items: In[] = [];
    const results = previous.then(async () => {
      await setImmediate();
      gathering = undefined;
      return run(items);
    });
    previous = results.catch(() => {});
    return { items, results };
  }

  return async (item: In) => {
    const { items, results } = (gathering ??= nextBatch());
    const index = items.push(item) - 1;
    return (await results)[index] as Out;
  };
}
