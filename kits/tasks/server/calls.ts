import { createHash } from "node:crypto";
import {
  createRequestStateCodec,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { TasksContext } from "#generated/tasks/server.js";
import type { CreateTaskResult } from "#generated/tasks/types.js";
import { toCanonicalJson } from "#runtime/envelope.js";
import type { Retry } from "#runtime/server/definitions.js";
import {
  INVALID_PARAMS,
  invalidParams,
  type Report,
} from "#runtime/server/errors.js";
import { describeCaller } from "#runtime/server/report.js";
import {
  readActiveTraceparent,
  parseTraceparent,
} from "#runtime/server/telemetry.js";
import { abortWith } from "#runtime/waiting.js";
import { createCallContext, type CallContext } from "./context.js";
import { followDirectRun, parseDirectState } from "./direct.js";
import {
  toDetailedTask,
  toInputRequests,
  type Question,
  type StoredCall,
  type TaskHome,
} from "./home.js";
import { matchAnswers, Questions } from "./questions.js";
import type { DEFAULT_SETTINGS } from "./settings.js";
import { refuseTooDeep, refuseTooLarge, toStorable } from "./storable.js";
import { parseArguments, type ToolDefinition } from "./tool.js";

/** What every request needs. It exists once the plugin's `setup` has opened the home. */
export type Service = {
  home: TaskHome;
  /** The tools, and the methods that start tasks. */
  tools: ToolDefinition[];
  ownerOf: (context: TasksContext) => string;
  report: Report;
};

type Settings = typeof DEFAULT_SETTINGS;
type Call = Pick<StoredCall, "tool" | "arguments" | "prepared" | "direct">;

const BAD_STATE = "Invalid or expired requestState";

/** Answers `tools/call`: with a handle, with questions, or with the result of a direct run. */
export async function callTool(
  service: Service,
  tool: ToolDefinition,
  settings: Settings,
  sent: unknown,
  context: TasksContext & Retry,
) {
  const { home, report } = service;
  const { name, config } = tool;
  refuseTooDeep([sent, context.clientCapabilities]);
  // A retry must have the same owner, tool and arguments, though their keys may be in any order.
  // Arguments may be large, so they are digested at most once, and only if a retry can follow.
  let digest: string | undefined;
  const digestCall = () =>
    (digest ??= createHash("sha256")
      .update(toCanonicalJson([service.ownerOf(context), name, sent]))
      .digest("base64url"));
  const waitingId = parseDirectState(context.requestState);
  if (waitingId !== undefined) {
    const waiting = await home.read(waitingId);
    if (waiting?.call.direct !== digestCall()) throw invalidParams(BAD_STATE);
    const responses = context.inputResponses ?? {};
    return followDirectRun(home, waiting, { context, responses, report });
  }

  const args = await parseArguments(tool, sent);
  const wanted = (await config.asTask?.(args, context)) ?? true;
  if (wanted && config.requiresTasks) context.requireExtension();
  const round = config.prepare
    ? await prepareCall(home.secret, digestCall(), context, (call) =>
        config.prepare?.(args, call, context),
      )
    : { prepared: undefined };
  if (!("prepared" in round)) return round;

  const call = { tool: name, arguments: sent, prepared: round.prepared };
  if (wanted && context.negotiated)
    return startTask(service, settings, call, context);
  const direct = { ...call, direct: digestCall() };
  const task = await createTask(service, settings, direct, context);
  return followDirectRun(home, task, { context, report });
}

type PrepareState = { call: string; questions: Question[] };

/**
 * Runs a tool's `prepare`. No task exists yet, so an unanswered question ends the request
 * with `input_required`, and the retry runs `prepare` again with the answers so far.
 * They travel in `requestState`, signed and bound to the digest `call`.
 */
async function prepareCall(
  secret: string,
  call: string,
  context: TasksContext & Retry,
  prepare: (call: CallContext) => unknown,
) {
  const codec = createRequestStateCodec<PrepareState>({
    key: secret,
    ttlSeconds: 3600,
  });
  const answers: Question[] = [];
  if (typeof context.requestState === "string") {
    // The codec reads its second argument only for a `bind` option.
    const state = await codec
      .verify(context.requestState, {} as ServerContext)
      .catch(() => undefined);
    if (state?.call !== call) throw invalidParams(BAD_STATE);
    const open = state.questions.filter(({ response }) => !response);
    answers.push(...state.questions.filter(({ response }) => response));
    answers.push(...(await matchAnswers(open, context.inputResponses ?? {})));
  }

  const round = new AbortController();
  abortWith(round, context.signal);
  let onQuestion = () => {};
  // Waiting one turn of the event loop gathers the questions that are asked together.
  const asked = new Promise<undefined>((resolve) => {
    onQuestion = () => void setImmediate(resolve, undefined);
  });
  const questions = new Questions(answers, round.signal, onQuestion);
  const caller = describeCaller(context.caller);
  const given = createCallContext(round.signal, questions.ask, caller);
  const run = async () => ({ prepared: toStorable(await prepare(given)) });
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

/** Creates a task, and returns its handle. */
export async function startTask(
  service: Service,
  settings: Settings,
  call: Call,
  context: TasksContext,
): Promise<CreateTaskResult> {
  const task = await createTask(service, settings, call, context);
  // If the client has disconnected, it will never get the handle and could not
  // cancel the task, so cancel it here.
  if (context.signal.aborted) await service.home.cancel(task.taskId);
  return { resultType: "task", ...toDetailedTask(task) };
}

function createTask(
  { home, ownerOf }: Service,
  { ttlMs, pollIntervalMs, maxBytes }: Settings,
  given: Call,
  context: TasksContext,
) {
  context.signal.throwIfAborted();
  const call = {
    caller: describeCaller(context.caller),
    capabilities: context.clientCapabilities,
    // The task's runs link to the span of this request, or else to the client's.
    traceparent: [readActiveTraceparent(), context._meta["traceparent"]].find(
      (value): value is string => parseTraceparent(value) !== undefined,
    ),
    ...given,
  };
  refuseTooLarge(call, {
    subject: "The call",
    code: INVALID_PARAMS,
    limit: maxBytes,
  });
  return home.create({ owner: ownerOf(context), call, ttlMs, pollIntervalMs });
}
