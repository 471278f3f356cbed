import { sha256Of } from "../load/sha256.js";

/**
 * Gives what was last made under `name` if its inputs have not changed and it
 * still `holds`. Else makes it anew. Inputs and values are JSON.
 */
export type Cache = <T>(
  name: string,
  inputs: unknown,
  make: () => Promise<T>,
  holds?: (value: T) => boolean,
) => Promise<T>;

/** The last value under each name, with the hash of its inputs. */
export type Entries = Map<string, { key: string; value: unknown }>;

/** Works on `entries`. `elsewhere` may know a value by its key alone. */
export function createCache(
  entries: Entries = new Map(),
  elsewhere: (key: string) => unknown = () => undefined,
): Cache {
  return async <T>(
    name: string,
    inputs: unknown,
    make: () => Promise<T>,
    holds: (value: T) => boolean = () => true,
  ) => {
    const key = sha256Of(JSON.stringify(inputs));
    const entry = entries.get(name);
    const isSame = entry?.key === key;
    const known = (isSame ? entry.value : elsewhere(key)) as T | undefined;
    const value = known !== undefined && holds(known) ? known : await make();
    if (!isSame || value !== known) entries.set(name, { key, value });
    return value;
  };
}

/** For a single run, which makes nothing twice. */
export const noCache: Cache = (_name, _inputs, make) => make();
