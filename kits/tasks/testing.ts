import type { InputResponse } from "#generated/core/types.js";
import { getOwn } from "#runtime/extension.js";
import type { TaskContext } from "./server.js";
import { createCallContext } from "./server/context.js";
import type { Ask } from "./server/questions.js";

export type TestTaskOptions = Partial<
  Pick<TaskContext, "caller" | "signal" | "taskId" | "attempt">
> & {
  /** The client's answer to each question, by its key. Any other question throws. */
  answers?: Record<string, InputResponse>;
};

/** `statuses` holds each message that the tool has given to `status`. */
export type TestTask<Prepared> = TaskContext<Prepared> & { statuses: string[] };

/**
 * Makes the context for a tool's `run` or `prepare` in a unit test. Give
 * `prepared` if the tool has `prepare`.
 */
export function testTask<Prepared>(
  options: TestTaskOptions & { prepared: Prepared },
): TestTask<Prepared>;
export function testTask(options?: TestTaskOptions): TestTask<undefined>;
export function testTask(
  options: TestTaskOptions & { prepared?: unknown } = {},
): TestTask<unknown> {
  const { answers, caller, signal, ...fields } = options;
  const ask: Ask = (key) => {
    const answer = getOwn(answers, key);
    return answer
      ? Promise.resolve(answer)
      : Promise.reject(new Error(`testTask has no answer to "${key}".`));
  };
  const statuses: string[] = [];
  return {
    ...createCallContext(signal ?? new AbortController().signal, ask, caller),
    taskId: crypto.randomUUID(),
    attempt: 1,
    prepared: undefined,
    status: (message) => void statuses.push(message),
    statuses,
    ...fields,
  };
}
