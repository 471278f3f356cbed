import { AsyncResource } from "node:async_hooks";
import type { TaskStore } from "../store/store.js";
import type { TaskRecord } from "./record.js";

/** Receives each newer state of a task, and `undefined` once it is removed. It must not throw. */
type Listener = (record: TaskRecord | undefined) => void;

type Watcher = {
  revision: number;
  listener: Listener;
  /**
   * The async context of the watcher. Without it, the listener would run in the
   * context of the request that changed the task.
   */
  context: AsyncResource;
};

/** Tells the watchers in this process of each change to a task, whichever process made it. */
export class Feed {
  readonly #store: TaskStore;
  readonly #watchers = new Map<string, Set<Watcher>>();

  constructor(store: TaskStore) {
    this.#store = store;
  }

  /** Reports what happens after the given state, until the signal aborts. */
  watch(
    { taskId, revision }: TaskRecord,
    signal: AbortSignal,
    listener: Listener,
  ) {
    if (signal.aborted) return;
    const context = new AsyncResource("TaskWatcher");
    const watcher = { revision, listener, context };
    const watchers = this.#watchers.get(taskId) ?? new Set();
    this.#watchers.set(taskId, watchers.add(watcher));
    signal.addEventListener("abort", () => {
      watchers.delete(watcher);
      if (watchers.size === 0) this.#watchers.delete(taskId);
    });
  }

  publish(taskId: string, record: TaskRecord | undefined) {
    const revision = record?.revision ?? Infinity;
    for (const watcher of this.#findBehind(taskId, revision)) {
      watcher.revision = revision;
      watcher.context.runInAsyncScope(watcher.listener, undefined, record);
    }
  }

  /** Reads the watched tasks that another process has changed. `mayHaveChanged` narrows the search. */
  async catchUp(mayHaveChanged: (taskId: string) => boolean = () => true) {
    const taskIds = [...this.#watchers.keys()].filter(mayHaveChanged);
    if (taskIds.length === 0) return;
    const rows = await this.#store.readRevisions(taskIds);
    const revisions = new Map(rows.map((row) => [row.id, row.revision]));
    for (const taskId of taskIds) {
      const revision = revisions.get(taskId) ?? Infinity;
      if (this.#findBehind(taskId, revision).length > 0)
        this.publish(taskId, await this.#store.get(taskId));
    }
  }

  #findBehind(taskId: string, revision: number) {
    const watchers = [...(this.#watchers.get(taskId) ?? [])];
    return watchers.filter((watcher) => watcher.revision < revision);
  }
}
