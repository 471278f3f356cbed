import { AsyncLocalStorage } from "node:async_hooks";
import type { TaskStore } from "./store.js";

/**
 * A promise that opens its store only when something awaits it. So a module that
 * names a store can be imported, as a build does, without touching the database.
 */
export function openOnDemand(
  open: () => Promise<TaskStore>,
): Promise<TaskStore> {
  let opening: Promise<TaskStore> | undefined;
  const start = () => (opening ??= open());
  return {
    then: (fulfilled, rejected) => start().then(fulfilled, rejected),
    catch: (rejected) => start().catch(rejected),
    finally: (settled) => start().finally(settled),
    [Symbol.toStringTag]: "Promise",
  };
}

const existingOnly = new AsyncLocalStorage<true>();

/** Calls a user's function that opens a store, and makes it fail where it would create one. */
export function openExisting(open: () => TaskStore | Promise<TaskStore>) {
  return existingOnly.run(true, async () => await open());
}

/** A store calls this before it makes its file or its tables. */
export function assertMayCreate() {
  if (!existingOnly.getStore()) return;
  throw new Error(
    "it does not exist. Check that this is where the server keeps its tasks. A server makes its store when it first starts, and so does the command migrate --create.",
  );
}
