import { AsyncResource } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { outsideRequests } from "#runtime/server/async-context.js";
import type { TaskHome, TaskState } from "../server/home.js";

type Listener = Parameters<TaskHome["watch"]>[2];
type Watcher = { seen: TaskState; listener: Listener };
type Poll = { watchers: Set<Watcher>; activeAt: number };

const SHORTEST_DELAY_MS = 25;
/**
 * Each of an owner's watched tasks adds this much to the delay between polls,
 * so one owner causes at most 200 reads a second.
 */
const DELAY_PER_TASK_MS = 5;

/**
 * Watches tasks by polling, more often just after a change. Long polls of the
 * history would be quicker, but a namespace allows only a limited number, and
 * one subscription could use them all.
 */
export class Polls {
  readonly #read: TaskHome["read"];
  readonly #onError: (error: unknown) => void;
  readonly #polls = new Map<string, Poll>();
  readonly #countByOwner = new Map<string, number>();

  constructor(read: TaskHome["read"], onError: (error: unknown) => void) {
    this.#read = read;
    this.#onError = onError;
  }

  watch(task: TaskState, signal: AbortSignal, listener: Listener) {
    if (signal.aborted || task.outcome) return;
    // A listener runs in its own async context, and not in that of the shared poll.
    const watcher = { seen: task, listener: AsyncResource.bind(listener) };
    const running = this.#polls.get(task.taskId);
    const poll = running ?? { watchers: new Set(), activeAt: 0 };
    poll.watchers.add(watcher);
    poll.activeAt = Date.now();
    signal.addEventListener("abort", () => poll.watchers.delete(watcher));
    if (running) return;
    this.#polls.set(task.taskId, poll);
    void outsideRequests(() => this.#run(task, poll));
  }

  close() {
    for (const { watchers } of this.#polls.values()) watchers.clear();
  }

  async #run({ taskId, owner, pollIntervalMs }: TaskState, poll: Poll) {
    this.#count(owner, 1);
    while (poll.watchers.size > 0) {
      const quietMs = Date.now() - poll.activeAt;
      await sleep(
        Math.max(
          SHORTEST_DELAY_MS,
          Math.min(quietMs / 4, pollIntervalMs, 1000),
          (this.#countByOwner.get(owner) ?? 0) * DELAY_PER_TASK_MS,
        ),
        undefined,
        { ref: false },
      );
      await this.#readOnce(taskId, poll).catch(this.#onError);
    }
    this.#polls.delete(taskId);
    this.#count(owner, -1);
  }

  async #readOnce(taskId: string, poll: Poll) {
    // A watcher that joins during the read may already have seen a later state,
    // so only the present ones get this result.
    const watchers = [...poll.watchers];
    if (watchers.length === 0) return;
    const task = await this.#read(taskId);
    for (const watcher of watchers) {
      if (!poll.watchers.has(watcher) || isDeepStrictEqual(task, watcher.seen))
        continue;
      poll.activeAt = Date.now();
      if (task && !task.outcome) watcher.seen = task;
      else poll.watchers.delete(watcher);
      watcher.listener(task);
    }
  }

  #count(owner: string, change: number) {
    const count = (this.#countByOwner.get(owner) ?? 0) + change;
    if (count > 0) this.#countByOwner.set(owner, count);
    else this.#countByOwner.delete(owner);
  }
}
