// A direct run is a task that the server follows for a client which gets no handle.
// A question ends the request with `input_required`, while the tool stays suspended.
// The client's retry brings the answer, and follows the task from there, on any instance.

import type { TasksContext } from "#generated/tasks/server.js";
import type { Fields } from "#runtime/extension.js";
import {
  INTERNAL_ERROR,
  rpcError,
  toError,
  type Report,
} from "#runtime/server/errors.js";
import { raceWithSignal } from "#runtime/waiting.js";
import {
  listOpenQuestions,
  toInputRequests,
  type Question,
  type TaskHome,
  type TaskState,
} from "./home.js";
import { findMissingCapability, matchAnswers } from "./questions.js";

/**
 * The `requestState` of a direct run is this prefix and the task's id. It needs
 * no signature, since a retry must also match the digest in the stored task.
 */
const STATE_PREFIX = "task:";

/** A client may time out unless it hears progress, so a quiet tool's status is repeated this often. */
const PROGRESS_INTERVAL_MS = 5000;

/**
 * How long a result is kept after its delivery. If a retry was sent twice, its
 * copy may be waiting on another instance, which needs up to a second to see
 * the result.
 */
const LINGER_MS = 2000;

/**
 * If the store is unreachable, the removal of a run is tried again once a
 * second, up to this many times.
 */
const FORGET_TRIES = 3600;

/** The id of the direct run that a `requestState` names, if it names one. */
export function parseDirectState(requestState: unknown) {
  const isDirect =
    typeof requestState === "string" && requestState.startsWith(STATE_PREFIX);
  return isDirect ? requestState.slice(STATE_PREFIX.length) : undefined;
}

/** `responses` is undefined in the first round. */
type Request = { context: TasksContext; responses?: Fields; report: Report };

/**
 * Passes the request's answers to the task, and returns the task's result or
 * its next questions.
 */
export async function followDirectRun(
  home: TaskHome,
  task: TaskState,
  { context, responses, report }: Request,
) {
  const { taskId } = task;
  const forget = (triesLeft = FORGET_TRIES) =>
    void home.forget(taskId).catch((error: unknown) => {
      if (triesLeft === FORGET_TRIES) report(toError(error), { taskId });
      if (triesLeft > 0) setTimeout(forget, 1000, triesLeft - 1).unref();
    });
  // A client that has a `requestState` may send its retry again, to any
  // instance. So the run must go on even if this request is aborted.
  const mayRepeat = responses !== undefined && !context.legacy;
  const answers = await matchAnswers(listOpenQuestions(task), responses ?? {});
  const latest = await answerAndWait(home, task, answers, context).catch(
    (error: unknown) => {
      if (!mayRepeat) forget();
      throw error;
    },
  );
  if (!latest)
    throw rpcError(INTERNAL_ERROR, "The call has expired.", {
      reason: "expired",
    });

  const { outcome } = latest;
  if (outcome && mayRepeat) setTimeout(forget, LINGER_MS).unref();
  else if (outcome) forget();
  if (outcome?.status === "completed") return outcome.result;
  if (outcome?.status === "cancelled")
    throw rpcError(INTERNAL_ERROR, "The call was cancelled.");
  if (outcome) {
    const { code, message, data } = outcome.error;
    throw rpcError(code, message, data);
  }

  const questions = listUnanswered(latest, answers);
  const declared = context.clientCapabilities;
  // The host refuses a question that the client cannot answer, so no retry will come.
  if (questions.some(({ request }) => findMissingCapability(request, declared)))
    forget();
  // On a legacy connection the host asks within this request, which the client may yet cancel.
  else if (context.legacy) context.signal.onabort = () => forget();
  return {
    resultType: "input_required",
    inputRequests: toInputRequests(questions),
    requestState: STATE_PREFIX + taskId,
  };
}

/**
 * The open questions that this request has not just answered. A home may still
 * list a question as open for a while after it took the answer.
 */
function listUnanswered(task: TaskState, answers: Question[]) {
  return listOpenQuestions(task).filter(({ key }) =>
    answers.every((answer) => answer.key !== key),
  );
}

/**
 * Stores the answers, and sends progress until the task ends, asks another
 * question or is removed.
 */
async function answerAndWait(
  home: TaskHome,
  task: TaskState,
  answers: Question[],
  context: TasksContext,
) {
  // A status from before the question was sent in an earlier round.
  let message = answers.length > 0 ? task.statusMessage : undefined;
  const timer = setInterval(
    () => sendProgress(context, message),
    PROGRESS_INTERVAL_MS,
  );
  const watching = new AbortController();
  const stopped = new Promise<TaskState | undefined>((resolve) => {
    const onChange = (latest: TaskState | undefined) => {
      const isOver = !latest || latest.outcome;
      if (!isOver && latest.statusMessage !== message)
        sendProgress(context, (message = latest.statusMessage));
      if (isOver || listUnanswered(latest, answers).length > 0) resolve(latest);
    };
    onChange(task);
    home.watch(task, watching.signal, onChange);
  });
  try {
    if (answers.length > 0) await home.answer(task.taskId, answers, task.owner);
    return await raceWithSignal(stopped, context.signal);
  } finally {
    clearInterval(timer);
    watching.abort(null);
  }
}

/**
 * The last progress value of each request, since the protocol requires it to
 * rise. The key is the signal, because on a legacy connection all rounds belong
 * to one request and share it.
 */
const lastProgress = new WeakMap<AbortSignal, number>();

function sendProgress(context: TasksContext, message: string | undefined) {
  const progress = (lastProgress.get(context.signal) ?? 0) + 1;
  lastProgress.set(context.signal, progress);
  void context
    .progress({ progress, ...(message !== undefined && { message }) })
    .catch(() => {});
}
