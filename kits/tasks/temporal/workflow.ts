// This module runs in Temporal's sandbox, so it may import no package and nothing of Node.
import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import type { ElicitResult } from "#generated/core/types.js";
import type { CallContext } from "../server/context.js";
import { parse } from "../server/parse.js";
import {
  ANSWER_SIGNAL,
  CALL_MEMO,
  FORMAT_VERSION,
  RPC_ERROR,
  STATE_MEMO,
  type CallMemo,
  type OpenQuestion,
  type Reply,
  type StateMemo,
} from "./contract.js";

/** What is used of `@temporalio/workflow`. It is passed in, so that a server's project compiles without that package. */
export type WorkflowModule = {
  workflowInfo(): {
    workflowId: string;
    memo?: Record<string, unknown>;
    continuedFromExecutionRunId?: string;
  };
  upsertMemo(memo: Record<string, unknown>): void;
  defineSignal(name: string): unknown;
  setHandler(signal: never, handler: never): void;
  condition(isMet: () => boolean): Promise<void>;
  ApplicationFailure: {
    nonRetryable(message: string, type: string, ...details: unknown[]): Error;
  };
};

/** The context of a task inside its workflow. */
export type WorkflowTask = Pick<CallContext, "caller" | "elicit"> & {
  /** The workflow's id, which serves as an idempotency key. */
  taskId: string;
  /** Sets the task's `statusMessage`. In a direct run it is sent as progress. */
  status: (message: string) => void;
  /** An error to throw, which fails the task with this code, message and data. */
  rpcError: (code: number, message: string, data?: unknown) => Error;
};

const INVALID_PARAMS = -32602;

// A memo past Temporal's limit of 2 MiB would leave the workflow stuck for good.
const MAX_STATUS_LENGTH = 4096;
const MAX_QUESTIONS_LENGTH = 131_072;

/**
 * Call it first in a workflow, with `import * as temporal from "@temporalio/workflow"`.
 *
 * - A status is cut at 4,096 characters, and the open questions together may have 131,072.
 * - To stop waiting for an answer, ask inside `CancellationScope.withTimeout`, which withdraws the question.
 * - A child workflow cannot ask, so it must let its parent do so.
 * - `continueAsNew` keeps the task, clears its status and withdraws its questions. If you give it a `memo`,
 *   keep `mcpTask` in that.
 */
export function workflowTask(temporal: WorkflowModule): WorkflowTask {
  const info = temporal.workflowInfo();
  const call = info.memo?.[CALL_MEMO] as CallMemo | undefined;
  // Continue-as-new drops this module's memo, and with it the list of used
  // keys. So the random end of the previous run's id is added to each key, to
  // keep it unique.
  const run = info.continuedFromExecutionRunId?.slice(-12);

  const read = (): Partial<StateMemo> =>
    temporal.workflowInfo().memo?.[STATE_MEMO] ?? {};

  function write(patch: Partial<StateMemo>) {
    const state: StateMemo = {
      ...read(),
      ...patch,
      version: FORMAT_VERSION,
      updatedAt: Date.now(),
    };
    temporal.upsertMemo({ [STATE_MEMO]: state });
  }

  function rpcError(code: number, message: string, data?: unknown) {
    const details = { code, data };
    return temporal.ApplicationFailure.nonRetryable(
      message,
      RPC_ERROR,
      details,
    );
  }

  /**
   * Only an `ApplicationFailure` fails a workflow. Temporal would retry after
   * any other exception, for ever.
   */
  function createUsageError(message: string) {
    return temporal.ApplicationFailure.nonRetryable(message, "TypeError");
  }

  function status(message: string) {
    const statusMessage = message.slice(0, MAX_STATUS_LENGTH);
    if (statusMessage !== read().statusMessage) write({ statusMessage });
  }

  function open(name: string, question: Omit<OpenQuestion, "key">) {
    if (!call)
      throw createUsageError(
        "Nobody can answer elicit, since no tool call started this workflow. A child workflow must let its parent ask.",
      );
    const { keys = [], questions: others = [] } = read();
    const used = new Set(keys);
    const stem = run ? `${name}-${run}` : name;
    let key = stem;
    for (let number = 2; used.has(key); number++) key = `${stem}-${number}`;
    const questions = [...others, { ...question, key }];
    if (JSON.stringify(questions).length > MAX_QUESTIONS_LENGTH)
      throw createUsageError(
        `With ${JSON.stringify(key)}, the open questions are longer than ${MAX_QUESTIONS_LENGTH} characters.`,
      );
    write({ keys: [...keys, key], questions });
    return key;
  }

  async function ask(name: string, question: Omit<OpenQuestion, "key">) {
    const key = open(name, question);
    const replies: Reply[] = [];
    const signal = temporal.defineSignal(ANSWER_SIGNAL + key) as never;
    const onReply = (reply: Reply) => void replies.push(reply);
    temporal.setHandler(signal, onReply as never);
    try {
      await temporal.condition(() => replies.length > 0);
    } finally {
      // A question whose scope is cancelled, as by a timeout, is withdrawn too.
      const { questions = [] } = read();
      write({ questions: questions.filter((other) => other.key !== key) });
    }
    const [first] = replies as [Reply];
    if ("response" in first) return first.response as ElicitResult;
    throw rpcError(first.error.code, first.error.message, first.error.data);
  }

  function describeForm(key: string, schema: StandardSchemaWithJSON) {
    try {
      return schema["~standard"].jsonSchema.input({ target: "draft-2020-12" });
    } catch (error) {
      throw createUsageError(
        `The form of ${JSON.stringify(key)} has no JSON Schema: ${String(error)}`,
      );
    }
  }

  async function elicit(key: string, params: OpenQuestion["params"]) {
    const schema = params.requestedSchema;
    if (!isStandardSchema(schema)) return ask(key, { params });
    const { action, content } = await ask(key, {
      params: { ...params, requestedSchema: describeForm(key, schema) },
      vendor: schema["~standard"].vendor,
    });
    if (action !== "accept") return { action };
    const form = await parse(schema, content ?? {}, (issues) =>
      rpcError(
        INVALID_PARAMS,
        `The answer to ${JSON.stringify(key)} does not fit its form: ${issues}`,
      ),
    );
    return { action, content: form };
  }

  return {
    taskId: info.workflowId,
    caller: call?.caller,
    status,
    elicit: elicit as WorkflowTask["elicit"],
    rpcError,
  };
}

function isStandardSchema(schema: unknown): schema is StandardSchemaWithJSON {
  return "~standard" in Object(schema);
}
