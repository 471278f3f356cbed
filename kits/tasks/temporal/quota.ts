import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { toError } from "#runtime/server/errors.js";
import type { Service } from "./service.js";

/**
 * How long a count of workflows is reused. Temporal's rate limit for counts is
 * far below its limit for starts.
 */
const COUNT_CACHE_MS = 5000;
/**
 * A caller at its limit waits this long before its workflows are counted again.
 * Temporal's count lags behind, and refused calls must not use up the rate
 * limit for counts.
 */
const RECOUNT_DELAY_MS = 250;

/**
 * The prefix of the ids of one owner's tasks. Temporal can count workflows by
 * this prefix, so users need not register a search attribute.
 */
export function makeIdPrefix(taskQueue: string, owner: string) {
  const hash = createHash("sha256").update(JSON.stringify([taskQueue, owner]));
  return `mcp-task-${hash.digest("hex").slice(0, 16)}-`;
}

export function isTaskId(text: string) {
  return /^mcp-task-[0-9a-f]{16}-[0-9a-f-]{36}$/.test(text);
}

type Room = { left: number };

/** Limits each owner's running workflows. It is approximate, since Temporal's count lags and instances count separately. */
export class Quota {
  readonly #service: Service;
  readonly #limit: number;
  readonly #rooms = new Map<string, Promise<Room>>();

  constructor(service: Service, limit: number) {
    this.#service = service;
    this.#limit = limit;
  }

  /** Whether one more workflow may start with this prefix. */
  async admit(prefix: string) {
    const known = this.#rooms.get(prefix);
    if (known && (await known).left-- > 0) return true;
    // Some of the tasks that used up the room may have ended since.
    const latest = this.#rooms.get(prefix);
    const room =
      latest && latest !== known
        ? latest
        : this.#recount(prefix, known ? RECOUNT_DELAY_MS : 0);
    return (await room).left-- > 0;
  }

  #recount(prefix: string, delayMs: number) {
    const room = sleep(delayMs)
      .then(() => this.#count(prefix))
      .then((running) => ({
        left: this.#limit - running,
      }));
    this.#rooms.set(prefix, room);
    setTimeout(() => {
      if (this.#rooms.get(prefix) === room) this.#rooms.delete(prefix);
    }, COUNT_CACHE_MS).unref();
    return room;
  }

  async #count(prefix: string) {
    const service = this.#service;
    const query = `WorkflowId STARTS_WITH "${prefix}" AND ExecutionStatus = "Running"`;
    try {
      const count = () => service.client.workflow.count(query);
      return (await service.call(count, { deadlineMs: 1000 })).count;
    } catch (cause) {
      // Temporal counts in a separate store, and workflows can run while that
      // is down. So the call is admitted.
      const message = `maxPerCaller is not enforced, since Temporal cannot count workflows: ${toError(cause).message}`;
      service.reportOnce("count", message, { cause });
      return 0;
    }
  }
}
