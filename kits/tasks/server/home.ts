import type {
  ClientCapabilities,
  Error as JsonRpcError,
  InputRequest,
  InputResponse,
} from "#generated/core/types.js";
import type { DetailedTask, Task } from "#generated/tasks/types.js";
import { INTERNAL_ERROR, rpcError } from "#runtime/server/errors.js";
import type { CallerIdentity } from "#runtime/server/report.js";

/** One input request, and its answer once there is one. */
export type Question = {
  key: string;
  request: InputRequest;
  response?: InputResponse;
};

/** How a task ended. */
export type Outcome =
  | { status: "completed"; result: Record<string, unknown> }
  | { status: "failed"; error: JsonRpcError }
  | { status: "cancelled" };

/** All that another process needs to run the tool. It never holds a token. */
export type StoredCall = {
  tool: string;
  /** As the client sent them, before the tool's schema has parsed them. */
  arguments: unknown;
  prepared?: unknown;
  caller?: CallerIdentity | undefined;
  capabilities: ClientCapabilities;
  /** The span of the request that made the task. */
  traceparent?: string | undefined;
  /**
   * Set only for a direct run. It is a digest of the owner, the tool and the
   * arguments, which every retry must match.
   */
  direct?: string | undefined;
};

export type NewTask = {
  /** Only requests with the same owner see the task. */
  owner: string;
  call: StoredCall;
  ttlMs: number;
  pollIntervalMs: number;
};

/** A task at one moment. Times are in milliseconds since 1970. */
export type TaskState = NewTask & {
  taskId: string;
  createdAt: number;
  lastUpdatedAt: number;
  statusMessage?: string | undefined;
  questions: Question[];
  outcome?: Outcome | undefined;
};

/**
 * A home stores tasks and runs them: the engine on SQLite or PostgreSQL, or
 * Temporal. It knows nothing of requests, and is called only after the owner
 * and the scopes were checked. A change is durable once it resolves.
 */
export type TaskHome = {
  /** The same in every instance. It signs the state that a client carries between the rounds of `prepare`. */
  readonly secret: string;
  create(task: NewTask): Promise<TaskState>;
  /** Undefined if the task is unknown or has expired. The id is any text that a client sent. */
  read(taskId: string): Promise<TaskState | undefined>;
  /**
   * Stores answers, which have already been validated. Only the first answer to
   * a question counts.
   */
  answer(taskId: string, answers: Question[], owner: string): Promise<void>;
  /** A task that has already ended keeps its outcome. */
  cancel(taskId: string): Promise<void>;
  /** Removes a direct run that nobody waits for any more, and stops it if it still runs. */
  forget(taskId: string): Promise<void>;
  /** Reports later states in order, until the signal aborts. It may skip some, but never the latest. A task that is gone gives `undefined`. */
  watch(
    task: TaskState,
    signal: AbortSignal,
    listener: (task: TaskState | undefined) => void,
  ): void;
  /** Whether a task could be created now. A rejection counts as false. */
  isReady(): Promise<boolean>;
  /** Starts no more work, and resolves when the rest has finished or the signal aborts. */
  drain?(signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
};

/** The owner of every task on a server that does no authorization. */
export const ANONYMOUS = "";

/** The error for a call whose owner has too many unfinished tasks. */
export function createLimitError(limit: number) {
  const message = `The caller already has ${limit} unfinished tasks. Wait for one, or cancel one.`;
  return rpcError(INTERNAL_ERROR, message, { reason: "limit", limit });
}

/** The questions that the client has yet to answer. */
export function listOpenQuestions({ outcome, questions }: TaskState) {
  return outcome ? [] : questions.filter(({ response }) => !response);
}

export function toInputRequests(questions: Question[]) {
  return Object.fromEntries(questions.map((q) => [q.key, q.request]));
}

/** The task as the client sees it. */
export function toDetailedTask(state: TaskState): DetailedTask {
  const { taskId, statusMessage, ttlMs, pollIntervalMs, outcome } = state;
  const task: Omit<Task, "status"> = {
    taskId,
    ...(statusMessage !== undefined && { statusMessage }),
    createdAt: new Date(state.createdAt).toISOString(),
    lastUpdatedAt: new Date(state.lastUpdatedAt).toISOString(),
    ttlMs,
    pollIntervalMs,
  };
  if (outcome) return { ...task, ...outcome };
  const open = listOpenQuestions(state);
  if (open.length === 0) return { ...task, status: "working" };
  const inputRequests = toInputRequests(open);
  return { ...task, status: "input_required", inputRequests };
}
