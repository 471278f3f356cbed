import type { Client } from "@modelcontextprotocol/client";
import type { InputRequest, InputResponse } from "#generated/core/types.js";
import { tasksClient } from "#generated/tasks/client.js";
import type { Task } from "#generated/tasks/types.js";
import { abortWith, raceWithSignal } from "#runtime/waiting.js";
import { createTaskError } from "./errors.js";
import type { Retry } from "./retry.js";
import { watchStates } from "./states.js";

/**
 * Answers one request for input. A request from a task deserves no more trust
 * than the same request in a direct call. `signal` aborts once the answer is no
 * longer wanted.
 */
export type OnInput = (
  request: InputRequest,
  about: { key: string; taskId: string | undefined; signal: AbortSignal },
) => InputResponse | Promise<InputResponse>;

/**
 * Passes one request to `onInput`. It rejects as soon as the signal aborts,
 * even if the callback ignores the signal.
 */
export async function askUser(
  onInput: OnInput | undefined,
  ...[request, about]: Parameters<OnInput>
) {
  const { key, taskId, signal } = about;
  const question = `${JSON.stringify(key)} (${request.method})`;
  if (!onInput)
    throw createTaskError(
      "unanswered",
      taskId,
      `The server asks for ${question}. Pass onInput to answer it.`,
    );
  signal.throwIfAborted();
  try {
    return await raceWithSignal(onInput(request, about), signal);
  } catch (cause) {
    const message = `onInput gave no answer to ${question}.`;
    throw createTaskError("unanswered", taskId, message, { cause });
  }
}

/** The callbacks for a task's questions and for its changes of status. */
export type Callbacks = {
  /** Answers what the server asks, before or during a task, one request at a time. */
  onInput?: OnInput;
  /** Called with the handle, and then whenever the task has changed. */
  onStatus?: (task: Task) => void;
};

/** Follows a task to its end, answering its questions on the way, and returns its result. */
export async function follow(
  client: Client,
  retry: Retry,
  start: Task | Pick<Task, "taskId">,
  { onInput, onStatus, signal: outer }: Callbacks & { signal: AbortSignal },
) {
  const { taskId } = start;
  const over = new AbortController();
  const { signal } = over;
  const untie = abortWith(over, outer);
  const asked = new Set<string>();
  let answering = Promise.resolve();
  let reported = "";

  function report(task: Task) {
    const { status, statusMessage, lastUpdatedAt } = task;
    const state = JSON.stringify([status, statusMessage, lastUpdatedAt]);
    if (state !== reported) onStatus?.(task);
    reported = state;
  }

  async function answer(key: string, request: InputRequest) {
    const response = await askUser(onInput, request, { key, taskId, signal });
    const params = { taskId, inputResponses: { [key]: response } };
    await retry(taskId, signal, () =>
      tasksClient(client).update(params, { signal }),
    );
  }

  try {
    if ("status" in start) report(start);
    for await (const task of watchStates(client, retry, start, signal)) {
      report(task);
      switch (task.status) {
        case "completed":
          return task.result;
        case "failed": {
          const { code, message, data } = task.error;
          throw createTaskError("failed", taskId, message, { code, data });
        }
        case "cancelled":
          throw createTaskError(
            "cancelled",
            taskId,
            task.statusMessage ?? `Task ${taskId} was cancelled.`,
          );
        case "input_required":
          // The answer is not awaited, since the task may end before the user gives it.
          for (const [key, request] of Object.entries(task.inputRequests)) {
            if (asked.has(key)) continue;
            asked.add(key);
            answering = answering
              .then(() => answer(key, request))
              .catch((error: unknown) => over.abort(error));
          }
      }
    }
    throw new Error(`The states of task ${taskId} ended before the task did.`);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    untie();
    over.abort();
  }
}
