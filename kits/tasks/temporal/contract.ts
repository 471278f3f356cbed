// What a server and a workflow tell each other. Running workflows hold these
// values, so a change that an earlier release would misread needs a new version.
import type {
  ClientCapabilities,
  Error as JsonRpcError,
  InputResponse,
} from "#generated/core/types.js";
import type { CallerIdentity } from "#runtime/server/report.js";

export const FORMAT_VERSION = 1;

/** The key of the memo that the server writes as it starts a workflow. */
export const CALL_MEMO = "mcpTask";

export type CallMemo = {
  version: number;
  /** The `taskQueue` of `temporalTasks`, which tells this server's tasks from another's in the same namespace. */
  taskQueue: string;
  owner: string;
  tool: string;
  /** For a direct run, the digest that every retry must match. */
  direct?: string | undefined;
  /**
   * The arguments as the client sent them. They are stored only if the tool has
   * a `scopeChallenge`, which sees them on every later request.
   */
  arguments?: unknown;
  caller?: CallerIdentity | undefined;
  capabilities: ClientCapabilities;
  createdAt: number;
  ttlMs: number;
  pollIntervalMs: number;
};

/** The key of the memo that the workflow writes. A query would fail while no worker is up, but a memo can always be read. */
export const STATE_MEMO = "mcpTaskState";

export type StateMemo = {
  version: number;
  updatedAt: number;
  statusMessage?: string;
  /** The questions that wait for an answer. */
  questions?: OpenQuestion[];
  /** The key of every question of this run, since no key may be used twice. */
  keys?: string[];
};

export type OpenQuestion = {
  key: string;
  /** The params of `elicitation/create`. */
  params: { message: string; requestedSchema?: unknown };
  /**
   * The schema library that made `requestedSchema`, if one did. The server then
   * removes the keywords that a form may not have.
   */
  vendor?: string;
};

/**
 * The signal that answers a question is named with this prefix and the
 * question's key. It is a signal because an update would fail while no worker
 * is up.
 */
export const ANSWER_SIGNAL = "mcpTaskAnswer:";

/** The argument of that signal: the client's answer, or why the question cannot be asked. */
export type Reply = { response: InputResponse } | { error: JsonRpcError };

/** The type of an `ApplicationFailure` that is meant for the client. Its first detail is `{ code, data }`. */
export const RPC_ERROR = "McpError";
