/** Wraps a function so that it computes its answer for each argument only once. */
export function cached<Key, Value>(
  compute: (key: Key) => Value,
): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

/** Creates a function that gives each different key a number of its own. */
export function createNumbering(): (key: unknown) => number {
  let count = 0;
  return cached(() => count++);
}

/** Wraps a function so that it runs on its first call only, and later calls reuse the answer. */
export function once<Value>(compute: () => Value): () => Value {
  const known = cached(compute);
  return () => known(undefined);
}
