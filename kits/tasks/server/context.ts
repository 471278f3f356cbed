import {
  inputRequired,
  type ElicitInputParams,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import type {
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitRequestParams,
  ElicitResult,
  InputRequest,
  ListRootsResult,
} from "#generated/core/types.js";
import { invalidParams } from "#runtime/server/errors.js";
import type { CallerIdentity } from "#runtime/server/report.js";
import { parse } from "./parse.js";
import type { Ask } from "./questions.js";

/** The answer to a form, with content that has passed its schema. */
export type Elicited<Content> =
  | { action: "accept"; content: Content }
  | { action: "decline" | "cancel"; content?: undefined };

/**
 * The context of a tool's `prepare`, which runs before the task exists. `key`
 * names a question for the client.
 *
 * A question fails with -32021 if the client did not declare its kind. Questions
 * that are asked together are sent together, and the tool goes on once all are
 * answered. A key that is used again gets a number, as in `milk-2`. In a later
 * attempt, a question with the same key and params gets its stored answer, so
 * keep clocks and random values out of the params.
 */
export type CallContext = {
  /** Undefined where the host does no authorization. */
  caller: CallerIdentity | undefined;
  /** Aborts when the task is cancelled, expires, or is taken over by another process. */
  signal: AbortSignal;
  /** Asks the user to fill in a form, described by a schema such as a Zod object. */
  elicit<Schema extends StandardSchemaWithJSON>(
    key: string,
    params: { message: string; requestedSchema: Schema },
  ): Promise<Elicited<StandardSchemaWithJSON.InferOutput<Schema>>>;
  /** Asks the user with params as they are on the wire: a form in JSON Schema, or a URL. */
  elicit(key: string, params: ElicitRequestParams): Promise<ElicitResult>;
  /** Asks the client's model. */
  sample(
    key: string,
    params: CreateMessageRequestParams,
  ): Promise<CreateMessageResult>;
  /** Asks for the client's roots. */
  roots(key: string): Promise<ListRootsResult>;
};

/** The context of a running tool, whether the client got a task or waits for a direct result. */
export type TaskContext<Prepared = undefined> = CallContext & {
  /** The same in every attempt, so it serves as an idempotency key. */
  taskId: string;
  /** The number of this attempt, from 1. It is higher if an earlier one was interrupted. */
  attempt: number;
  /** What the tool's `prepare` returned. */
  prepared: Prepared;
  /** Sets the task's `statusMessage`. In a direct run it is sent as progress. */
  status: (message: string) => void;
};

export function createCallContext(
  signal: AbortSignal,
  ask: Ask,
  caller: CallerIdentity | undefined,
): CallContext {
  async function elicit(
    key: string,
    params: ElicitRequestParams | ElicitInputParams,
  ) {
    const schema = "requestedSchema" in params && params.requestedSchema;
    if (!schema || !("~standard" in schema))
      return ask(key, { method: "elicitation/create", params } as InputRequest);
    const request = inputRequired.elicit(params) as InputRequest;
    const { action, content = {} } = (await ask(key, request)) as ElicitResult;
    if (action !== "accept") return { action };
    const subject = `The answer to ${JSON.stringify(key)} does not fit its form`;
    const refuse = (issues: string) => invalidParams(`${subject}: ${issues}`);
    const form = await parse(schema as StandardSchemaWithJSON, content, refuse);
    return { action, content: form };
  }
  const context = {
    caller,
    signal,
    elicit: (key: string, params: ElicitRequestParams) =>
      markHandled(elicit(key, params)),
    sample: (key: string, params: CreateMessageRequestParams) =>
      markHandled(ask(key, { method: "sampling/createMessage", params })),
    roots: (key: string) => markHandled(ask(key, { method: "roots/list" })),
  };
  // The cast is safe because `matchAnswers` validates each answer for the kind of its question.
  return context as CallContext;
}

/**
 * Prevents an unhandled rejection. An abort rejects every open question, even
 * one that the tool has not awaited yet.
 */
function markHandled<T>(answer: Promise<T>) {
  answer.catch(() => {});
  return answer;
}
