/** Returns what was last made under `name` if its inputs, which are JSON, have not changed. Else makes it anew. */
export type Cache = <T>(
  name: string,
  inputs: unknown,
  make: () => Promise<T>,
) => Promise<T>;

export function createCache(): Cache {
  const entries = new Map<string, { key: string; value: unknown }>();
  return async <T>(name: string, inputs: unknown, make: () => Promise<T>) => {
    const key = JSON.stringify(inputs);
    const entry = entries.get(name);
    if (entry?.key === key) return entry.value as T;
    const value = await make();
    entries.set(name, { key, value });
    return value;
  };
}

/** For a single run, which makes nothing twice. */
export const noCache: Cache = (_name, _inputs, make) => make();
