import {
  createRequestStateCodec,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { TasksContext } from "#generated/tasks/server.js";
import type { Retry } from "#runtime/server/definitions.js";
import { invalidParams } from "#runtime/server/errors.js";
import { callerIdentity } from "#runtime/server/report.js";
import { abortWith } from "#runtime/waiting.js";
import { createCallContext, type CallContext } from "./context.js";
import { toInputRequests, type Question } from "./home.js";
import { matchAnswers, Questions } from "./questions.js";
import { toStorable } from "./storable.js";

type State = { call: string; questions: Question[] };

/**
 * Runs a tool's `prepare`. No task exists yet, so an unanswered question ends the request
 * with `input_required`, and the retry runs `prepare` again with the answers so far.
 * They travel in `requestState`, signed and bound to the digest `call`.
 */
export async function prepareCall(
  secret: string,
  call: string,
  context: TasksContext & Retry,
  prepare: (call: CallContext) => unknown,
) {
  const codec = createRequestStateCodec<State>({
    key: secret,
    ttlSeconds: 3600,
  });
  const answers: Question[] = [];
  if (typeof context.requestState === "string") {
    // The codec reads its second argument only for a `bind` option.
    const state = await codec
      .verify(context.requestState, {} as ServerContext)
      .catch(() => undefined);
    if (state?.call !== call)
      throw invalidParams("Invalid or expired requestState");
    const open = state.questions.filter(({ response }) => !response);
    answers.push(
      ...state.questions.filter(({ response }) => response),
      ...(await matchAnswers(open, context.inputResponses ?? {})),
    );
  }

  const round = new AbortController();
  abortWith(round, context.signal);
  let onQuestion = () => {};
  // Waiting one turn of the event loop gathers the questions that are asked together.
  const asked = new Promise<undefined>((resolve) => {
    onQuestion = () => void setImmediate(resolve, undefined);
  });
  const questions = new Questions(answers, round.signal, onQuestion);
  const caller = callerIdentity(context.caller);
  const run = async () => ({
    prepared: toStorable(
      await prepare(createCallContext(round.signal, questions.ask, caller)),
    ),
  });
  const finished = await Promise.race([run(), asked]);
  if (finished) return finished;

  const open = questions.unanswered;
  const reason = "The call goes on when the client has answered.";
  round.abort(new DOMException(reason, "AbortError"));
  return {
    resultType: "input_required",
    inputRequests: toInputRequests(open),
    requestState: await codec.mint({ call, questions: [...answers, ...open] }),
  } as const;
}
