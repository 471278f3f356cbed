/**
 * Why a call has no result. After `unreachable` and `unanswered` the task still
 * exists, and can be resumed.
 */
export type TaskErrorReason =
  "failed" | "cancelled" | "expired" | "unreachable" | "unanswered";

/** A call that ended without a result. */
export type TaskError = Error & {
  name: "TaskError";
  reason: TaskErrorReason;
  /** Undefined if the call had not become a task. */
  taskId: string | undefined;
  /** The JSON-RPC error code of a task that failed. */
  code?: number;
  /** The JSON-RPC error data of a task that failed. */
  data?: unknown;
};

export function createTaskError(
  reason: TaskErrorReason,
  taskId: string | undefined,
  message: string,
  details?: Pick<TaskError, "cause" | "code" | "data">,
): TaskError {
  const fields = { name: "TaskError", reason, taskId } as const;
  return Object.assign(new Error(message), fields, details);
}

/** Whether a call ended without a result, for the given reason if there is one. */
export function isTaskError(
  error: unknown,
  reason?: TaskErrorReason,
): error is TaskError {
  if (!(error instanceof Error) || error.name !== "TaskError") return false;
  return reason === undefined || (error as TaskError).reason === reason;
}
