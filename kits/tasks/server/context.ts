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

/** What a tool has before any task exists. `key` names a question for the client. */
export type CallContext = {
  /** Undefined where the host does no authorization. */
  caller: CallerIdentity | undefined;
  /** Aborts when the work is no longer wanted: cancelled, expired, or moved elsewhere. */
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

/** What a tool has while it runs, as a task or directly. */
export type TaskContext<Prepared = undefined> = CallContext & {
  /** The same in every attempt, so it serves as an idempotency key. */
  taskId: string;
  /** 1, or more if the task has been taken up before. */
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
    const refusal = `The answer to ${JSON.stringify(key)} does not fit its form`;
    const refuse = (faults: string) => invalidParams(`${refusal}: ${faults}`);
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

/** An abort rejects every open question, and one that the tool has yet to await must not crash the process. */
function markHandled<T>(answer: Promise<T>) {
  answer.catch(() => {});
  return answer;
}
