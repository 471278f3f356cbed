import { ProtocolError, type Client } from "@modelcontextprotocol/client";
import { tasksClient, tasksListen } from "#generated/tasks/client.js";
import type { DetailedTask, Task } from "#generated/tasks/types.js";
import { abortWith } from "#runtime/waiting.js";
import { createTaskError } from "./errors.js";
import { isTemporary, sleep, type Retry } from "./retry.js";

/** A connection can break without an error, so a subscription is renewed after this long. */
const LONGEST_LISTEN_MS = 60_000;
const ACKNOWLEDGE_WITHIN_MS = 10_000;

/** Yields a task's states until the caller stops. They come from notifications if the server sends them, and otherwise from polls. */
export async function* watchStates(
  client: Client,
  retry: Retry,
  start: Task | Pick<Task, "taskId">,
  signal: AbortSignal,
): AsyncGenerator<DetailedTask, never> {
  const { taskId } = start;
  let notifies = true;
  let latest = "status" in start ? start : undefined;

  async function listen(stop: AbortController) {
    const options = {
      signal: stop.signal,
      timeout: ACKNOWLEDGE_WITHIN_MS,
    };
    try {
      const stream = await tasksListen(client, { taskIds: [taskId] }, options);
      notifies = stream.filter.taskIds?.includes(taskId) ?? false;
      if (notifies) return stream;
      stop.abort();
    } catch (error) {
      notifies = isTemporary(error);
    }
    return undefined;
  }

  async function poll() {
    try {
      return await retry(taskId, signal, () =>
        tasksClient(client).get({ taskId }, { signal }),
      );
    } catch (cause) {
      if (!(cause instanceof ProtocolError && cause.code === -32602))
        throw cause;
      const message = `Task ${taskId} has expired, or the server does not know it.`;
      throw createTaskError("expired", taskId, message, { cause });
    }
  }

  for (let polledAt = Date.now(); ;) {
    const stop = new AbortController();
    const untie = abortWith(stop, signal);
    try {
      // The poll comes after the subscription, so no change can fall between them.
      const stream = notifies ? await listen(stop) : undefined;
      const justCreated = stream && latest === start;
      if (latest && !justCreated)
        await sleep(polledAt + getPollInterval(latest) - Date.now(), signal);
      yield (latest = await poll());
      polledAt = Date.now();
      if (!stream) continue;

      // The server sends no notification when a task expires, so stop listening
      // at that time and poll.
      const listenMs = Math.min(LONGEST_LISTEN_MS, getTimeLeft(latest));
      sleep(listenMs, stop.signal).then(
        () => stop.abort(),
        () => {},
      );
      try {
        for await (const { params } of stream) {
          const stale =
            Date.parse(params.lastUpdatedAt) < Date.parse(latest.lastUpdatedAt);
          if (params.taskId === taskId && !stale) yield (latest = params);
        }
      } catch (error) {
        notifies = isTemporary(error);
      }
    } finally {
      untie();
      stop.abort();
    }
  }
}

function getPollInterval({ pollIntervalMs = 1000 }: Task) {
  return Math.max(pollIntervalMs, 10);
}

function getTimeLeft({ createdAt, ttlMs }: Task) {
  const left = Date.parse(createdAt) + (ttlMs ?? Infinity) - Date.now();
  return Number.isNaN(left) ? Infinity : left;
}
