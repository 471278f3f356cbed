import type { Client, RequestOptions } from "@modelcontextprotocol/client";
import type { CallToolResult, InputResponse } from "#generated/core/types.js";
import { CallToolResultSchema } from "#generated/core/validators.js";
import { tasksCall, tasksClient } from "#generated/tasks/client.js";
import { TASKS_ID } from "#generated/tasks/methods.js";
import type { Task } from "#generated/tasks/types.js";
import { checkToolOutput } from "#runtime/client/core-calls.js";
import { assertWellFormed } from "#runtime/client/decode.js";
import { issueIn } from "#runtime/envelope.js";
import { isTaskError, taskError } from "./client/errors.js";
import { follow, type Callbacks } from "./client/follow.js";
import { answerTo } from "./client/input.js";
import { retrying, type RetryOptions } from "./client/retry.js";
import type { SavedTask, SavedTasks } from "./client/saved.js";
import { sleep } from "./client/sleep.js";

export { isTaskError, type TaskError } from "./client/errors.js";
export type { OnInput } from "./client/input.js";
export type { SavedTask, SavedTasks } from "./client/saved.js";

/** What holds for every call. A call may bring callbacks of its own. */
export type WithTasksOptions = Callbacks &
  RetryOptions & {
    /** Keeps the ids of unfinished tasks, so that a restarted client can resume them. */
    saved?: SavedTasks;
  };

/** What holds for one wait. */
export type ResumeOptions = Callbacks & {
  /** Cancels the task. */
  signal?: AbortSignal;
};

/** `timeout` and `onprogress` apply to the `tools/call` request, and not to the task that it starts. */
export type CallOptions = ResumeOptions &
  Pick<RequestOptions, "timeout" | "onprogress"> & {
    /** Your name for the job. If a task is saved under it, the call resumes that task and starts no other. */
    key?: string;
  };

type CallParams = {
  name: string;
  arguments?: Record<string, unknown>;
  _meta?: Record<string, unknown>;
};

const maxRounds = 50;

/** Calls tools through an SDK client, and waits for their final results however the server delivers them. */
export function withTasks(client: Client, shared: WithTasksOptions = {}) {
  const { saved } = shared;
  const retry = retrying(client, shared);
  const withShared = <T extends ResumeOptions>(options: T) => ({
    ...shared,
    ...options,
    signal: options.signal ?? new AbortController().signal,
  });

  /** Retries the call for as long as the server answers `input_required`. */
  async function send(params: CallParams, options: CallOptions) {
    const { onInput, signal, timeout, onprogress } = withShared(options);
    const sending = {
      signal,
      allowInputRequired: true,
      ...(timeout && { timeout }),
      ...(onprogress && { onprogress }),
    };
    let retried = {};
    for (let round = 0; round < maxRounds; round++) {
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
          await answerTo(onInput, request, { key, taskId: undefined, signal }),
        ]);
      if (answers.length === 0) await sleep(250, signal);
      retried = { inputResponses: Object.fromEntries(answers), requestState };
    }
    throw taskError(
      "unanswered",
      undefined,
      `The tool ${params.name} still asks for input after ${maxRounds} rounds.`,
    );
  }

  /** Cancelling is a courtesy: the caller has stopped waiting, whether or not the server hears of it. */
  async function cancel(taskId: string) {
    await tasksClient(client)
      .cancel({ taskId }, { timeout: 5000 })
      .catch(() => {});
  }

  async function collect(
    { taskId, tool }: SavedTask,
    options: ResumeOptions,
    handle?: Task,
  ) {
    let result;
    try {
      result = await follow(
        client,
        retry,
        handle ?? { taskId },
        withShared(options),
      );
    } catch (caught) {
      const error = orCancelled(caught, options.signal, taskId);
      if (options.signal?.aborted) await cancel(taskId);
      const ended =
        isTaskError(error) &&
        ["failed", "cancelled", "expired"].includes(error.reason);
      if (ended) await saved?.remove(taskId);
      throw error;
    }
    await saved?.remove(taskId);
    return toolResult(client, tool, result);
  }

  return {
    /** Resolves with the tool's result, or rejects with a `TaskError` if a task ends without one. */
    async callTool(
      params: CallParams,
      options: CallOptions = {},
    ): Promise<CallToolResult> {
      const { key, signal } = options;
      const tool = params.name;
      if (key !== undefined) {
        if (!saved)
          throw new TypeError(
            "A call with a key needs the `saved` option of withTasks.",
          );
        const earlier = (await saved.list()).find(
          (task) => task.key === key && task.tool === tool,
        );
        if (earlier) return collect(earlier, options);
      }
      const result = await send(params, options).catch((error: unknown) => {
        throw orCancelled(error, signal, undefined);
      });
      if (result.resultType !== "task") return result;
      const task = {
        taskId: result.taskId,
        tool,
        ...(key !== undefined && { key }),
      };
      try {
        await saved?.save(task);
      } catch (error) {
        await cancel(task.taskId);
        throw error;
      }
      return collect(task, options, result);
    },

    /** Waits for a task that an earlier call started, such as one of `saved.list()`. */
    resume: (
      task: SavedTask,
      options: ResumeOptions = {},
    ): Promise<CallToolResult> => collect(task, options),
  };
}

function orCancelled(
  error: unknown,
  signal: AbortSignal | undefined,
  taskId: string | undefined,
) {
  if (!signal?.aborted) return error;
  return taskError("cancelled", taskId, "The call was aborted.", {
    cause: signal.reason,
  });
}

/** Holds a task's result to what the SDK asks of a direct one. */
async function toolResult(
  client: Client,
  tool: string,
  value: object | undefined,
) {
  const result = { resultType: "complete", ...value };
  const subject = { extension: TASKS_ID, method: "tasks/get" };
  assertWellFormed(
    subject,
    "tool's result",
    issueIn(CallToolResultSchema, result),
  );
  await checkToolOutput(client, tool, result);
  return result as CallToolResult;
}
