import type { Client, RequestOptions } from "@modelcontextprotocol/client";
import type { CallToolResult, InputResponse } from "#generated/core/types.js";
import { CallToolResultSchema } from "#generated/core/validators.js";
import { tasksCall, tasksClient } from "#generated/tasks/client.js";
import { isCreateTaskResult } from "#generated/tasks/guards.js";
import { TASKS_ID } from "#generated/tasks/methods.js";
import type { CreateTaskResult, Task } from "#generated/tasks/types.js";
import { checkToolOutput } from "#runtime/client/core-calls.js";
import { assertWellFormed, decodeResult } from "#runtime/client/decode.js";
import { findIssue } from "#runtime/envelope.js";
import { isLegacyByDefault } from "#runtime/sdk-patches/client/negotiation.js";
import { isTaskError, createTaskError } from "./client/errors.js";
import { askUser, follow, type Callbacks } from "./client/follow.js";
import { createRetry, sleep, type RetryOptions } from "./client/retry.js";
import {
  shareStartsByKey,
  type SavedTask,
  type SavedTasks,
} from "./client/saved.js";
import {
  METHOD_PREFIX,
  type FinalResultOf,
  type MethodWithTask,
} from "./own-method.js";

export { typedTools, type ToolResult } from "#runtime/tools.js";
export { isTaskError, type TaskError } from "./client/errors.js";
export type { OnInput } from "./client/follow.js";
export type { SavedTask, SavedTasks } from "./client/saved.js";

/** Options for every call. A call may bring callbacks of its own. */
export type WithTasksOptions = Callbacks &
  RetryOptions & {
    /** Keeps the ids of unfinished tasks, so that a restarted client can resume them. */
    saved?: SavedTasks;
  };

/** Options for waiting on one task. */
export type ResumeOptions = Callbacks & {
  /** Ends the wait, and cancels the task unless another call of this object waits for it. */
  signal?: AbortSignal;
};

/** `timeout` and `onprogress` apply to the `tools/call` request, and not to the task that it starts. */
export type CallOptions = ResumeOptions &
  Pick<RequestOptions, "timeout" | "onprogress"> & {
    /** Your name for the job. If a task is saved or starting under it, the call waits for that task and starts no other. */
    key?: string;
  };

type CallParams = {
  name: string;
  arguments?: Record<string, unknown>;
  _meta?: Record<string, unknown>;
};

/** `handle` is the server's answer to the call, so a resumed task has none. */
type StartedTask = { task: SavedTask; handle?: Task };
type Started = StartedTask | { result: object };

/** A call before it is sent. `name` is what its task is saved under. */
type Call = { name: string; send(): Promise<{ resultType: string }> };

const MAX_ROUNDS = 50;

const NEEDS_NEGOTIATION =
  "withTasks needs a client that asks for revision 2026-07-28, since earlier ones have no such tasks. " +
  'Make it with new Client(info, { versionNegotiation: { mode: "auto" } }), or with the mode "legacy" to do without tasks.';

/**
 * Calls tools through an SDK client, and waits for their final results however the server delivers them.
 * It follows a task by subscription where the server has one, and otherwise polls. It never repeats the
 * first request. If the server or its issuer refuses a later one, the call rejects with the SDK's own
 * error, and the task stays saved.
 */
export function withTasks(client: Client, shared: WithTasksOptions = {}) {
  const { saved } = shared;
  const retry = createRetry(client, shared);
  const startOnce = shareStartsByKey<Started>(saved);
  /** How many calls are waiting for each task. */
  const waiting = new Map<string, number>();
  const mergeOptions = <T extends ResumeOptions>(options: T) => ({
    ...shared,
    ...options,
    signal: options.signal ?? new AbortController().signal,
  });

  /** Retries the call for as long as the server answers `input_required`. */
  async function send(params: CallParams, options: CallOptions) {
    if (isLegacyByDefault(client)) throw new TypeError(NEEDS_NEGOTIATION);
    const { onInput, signal, timeout, onprogress } = mergeOptions(options);
    const sending = {
      signal,
      allowInputRequired: true,
      ...(timeout && { timeout }),
      ...(onprogress && { onprogress }),
    };
    let retried = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const result = await tasksCall(
        client,
        "tools/call",
        { ...params, ...retried },
        sending,
      );
      if (result.resultType !== "input_required") return result;
      const { inputRequests = {}, requestState } = result;
      const answers: [string, InputResponse][] = [];
      for (const [key, request] of Object.entries(inputRequests))
        answers.push([
          key,
          await askUser(onInput, request, { key, taskId: undefined, signal }),
        ]);
      if (answers.length === 0) await sleep(250, signal);
      retried = { inputResponses: Object.fromEntries(answers), requestState };
    }
    const message = `The tool ${params.name} still asks for input after ${MAX_ROUNDS} rounds.`;
    throw createTaskError("unanswered", undefined, message);
  }

  /** Ignores a failure, since the caller has stopped waiting either way. */
  async function cancel(taskId: string) {
    await tasksClient(client)
      .cancel({ taskId }, { timeout: 5000 })
      .catch(() => {});
  }

  async function start(call: Call, { key }: CallOptions): Promise<Started> {
    const result = await call.send();
    if (!isCreateTaskResult(result)) return { result };
    const task = {
      taskId: result.taskId,
      tool: call.name,
      ...(key !== undefined && { key }),
    };
    try {
      // The task of an extension's method can be resumed only by its key, so it
      // is not saved without one.
      if (key !== undefined || !call.name.startsWith(METHOD_PREFIX))
        await saved?.save(task);
    } catch (error) {
      await cancel(task.taskId);
      throw error;
    }
    return { task, handle: result };
  }

  /** Finds the task that is saved under the call's key, or else starts one. */
  async function findOrStart(call: Call, options: CallOptions) {
    const { key, signal } = mergeOptions(options);
    if (key === undefined) return start(call, options);
    if (!saved)
      throw new TypeError(
        "A call with a key needs the `saved` option of withTasks.",
      );
    return startOnce(JSON.stringify([call.name, key]), signal, async () => {
      const task = (await saved.list()).find(
        (task) => task.key === key && task.tool === call.name,
      );
      return task ? { task } : start(call, options);
    });
  }

  function countWaiting(taskId: string, change: number) {
    const count = (waiting.get(taskId) ?? 0) + change;
    if (count > 0) waiting.set(taskId, count);
    else waiting.delete(taskId);
  }

  async function collect(started: StartedTask, options: ResumeOptions) {
    const { taskId } = started.task;
    let result;
    try {
      countWaiting(taskId, 1);
      result = await follow(
        client,
        retry,
        started.handle ?? { taskId },
        mergeOptions(options),
      ).finally(() => countWaiting(taskId, -1));
    } catch (caught) {
      const error = explainAbort(caught, options.signal, taskId);
      // Several calls may wait for one task. Only the last to stop waiting
      // cancels the task or removes its saved id.
      if (waiting.has(taskId)) throw error;
      if (options.signal?.aborted) await cancel(taskId);
      const ended =
        isTaskError(error) &&
        ["failed", "cancelled", "expired"].includes(error.reason);
      if (ended) await saved?.remove(taskId);
      throw error;
    }
    await saved?.remove(taskId);
    return result;
  }

  const begin = (call: Call, options: CallOptions) =>
    findOrStart(call, options).catch((error: unknown) => {
      throw explainAbort(error, options.signal, undefined);
    });

  return {
    /** Resolves with the tool's result, or rejects with a `TaskError` if a task ends without one. */
    async callTool(
      params: CallParams,
      options: CallOptions = {},
    ): Promise<CallToolResult> {
      const { name } = params;
      const call = { name, send: () => send(params, options) };
      const started = await begin(call, options);
      if ("result" in started) return started.result as CallToolResult;
      return checkResult(client, name, await collect(started, options));
    },

    /**
     * Like `callTool`, for a method of an extension that requires Tasks. `send`
     * calls the method through the extension's generated client. The task is
     * saved only if the call has a `key`, and repeating the call resumes it.
     */
    async callMethod<
      Entry extends MethodWithTask,
      Result extends { resultType: string },
    >(
      { method, results, cacheable }: Entry,
      send: () => Promise<Result>,
      options: ResumeOptions & Pick<CallOptions, "key"> = {},
    ) {
      type Final = Exclude<Result, CreateTaskResult> | FinalResultOf<Entry>;
      const call = { name: METHOD_PREFIX + method, send };
      const started = await begin(call, options);
      if ("result" in started) return started.result as Final;
      const result = {
        ...(await collect(started, options)),
        resultType: "complete",
      };
      const subject = { extension: TASKS_ID, method };
      return (
        results["complete"]
          ? decodeResult(subject, result, results, cacheable)
          : result
      ) as Final;
    },

    /** Waits for a tool's task that an earlier call started, such as one of `saved.list()`. */
    resume: async (
      task: SavedTask,
      options: ResumeOptions = {},
    ): Promise<CallToolResult> => {
      if (task.tool.startsWith(METHOD_PREFIX))
        throw new TypeError(
          `To resume the task of ${task.tool}, repeat callMethod with its key.`,
        );
      return checkResult(client, task.tool, await collect({ task }, options));
    },
  };
}

function explainAbort(
  error: unknown,
  signal: AbortSignal | undefined,
  taskId: string | undefined,
) {
  if (!signal?.aborted) return error;
  return createTaskError("cancelled", taskId, "The call was aborted.", {
    cause: signal.reason,
  });
}

/** Checks a task's result as the SDK checks a direct one. */
async function checkResult(
  client: Client,
  tool: string,
  value: object | undefined,
) {
  const result = { resultType: "complete", ...value };
  const subject = { extension: TASKS_ID, method: "tasks/get" };
  const issue = findIssue(CallToolResultSchema, result);
  assertWellFormed(subject, "tool's result", issue, result);
  await checkToolOutput(client, tool, result);
  return result as CallToolResult;
}
