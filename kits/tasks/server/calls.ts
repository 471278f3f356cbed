import { createHash } from "node:crypto";
import type { TasksContext } from "#generated/tasks/server.js";
import type { CreateTaskResult } from "#generated/tasks/types.js";
import { canonicalJson } from "#runtime/envelope.js";
import type { Retry } from "#runtime/server/definitions.js";
import { INVALID_PARAMS, type Report } from "#runtime/server/errors.js";
import { callerIdentity } from "#runtime/server/report.js";
import { activeTraceparent, spanContextIn } from "#runtime/server/telemetry.js";
import { findDirectRun, followDirectRun } from "./direct.js";
import { toDetailedTask, type StoredCall, type TaskHome } from "./home.js";
import { prepareCall } from "./prepare.js";
import type { DEFAULT_SETTINGS } from "./settings.js";
import { refuseTooDeep, refuseTooLarge } from "./storable.js";
import {
  parseArguments,
  type TaskMethod,
  type ToolDefinition,
} from "./tool.js";

/** What serves requests once the home is open. */
export type Service = {
  home: TaskHome;
  tools: ToolDefinition[];
  methods: TaskMethod[];
  ownerOf: (context: TasksContext) => string;
  report: Report;
};

type Settings = typeof DEFAULT_SETTINGS;
type Call = Pick<StoredCall, "tool" | "arguments" | "prepared" | "direct">;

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
  const digestCall = () =>
    createHash("sha256")
      .update(canonicalJson([service.ownerOf(context), name, sent]))
      .digest("base64url");
  const waiting = await findDirectRun(home, context, digestCall);
  if (waiting) {
    const responses = context.inputResponses ?? {};
    return followDirectRun(home, waiting, { context, responses, report });
  }

  const args = await parseArguments(tool, sent);
  const wanted = (await config.asTask?.(args, context)) ?? true;
  if (wanted && config.requiresTasks) context.requireExtension();
  const round =
    config.prepare &&
    (await prepareCall(home.secret, digestCall(), context, (call) =>
      config.prepare?.(args, call, context),
    ));
  if (round && "resultType" in round) return round;

  const call = { tool: name, arguments: sent, prepared: round?.prepared };
  if (wanted && context.negotiated)
    return startTask(service, settings, call, context);
  const direct = { ...call, direct: digestCall() };
  const task = await createTask(service, settings, direct, context);
  return followDirectRun(home, task, { context, responses: {}, report });
}

/** Creates a task, and returns its handle. */
export async function startTask(
  service: Service,
  settings: Settings,
  call: Call,
  context: TasksContext,
): Promise<CreateTaskResult> {
  const task = await createTask(service, settings, call, context);
  // A client that has gone never gets the handle, so nobody else could ever cancel the task.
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
    ...given,
    caller: callerIdentity(context.caller),
    capabilities: context.clientCapabilities,
    // The task's runs link to the span of this request, or else to the client's.
    traceparent: [activeTraceparent(), context._meta["traceparent"]].find(
      (value): value is string => spanContextIn(value) !== undefined,
    ),
  };
  refuseTooLarge(call, {
    subject: "The call",
    code: INVALID_PARAMS,
    limit: maxBytes,
  });
  return home.create({ owner: ownerOf(context), call, ttlMs, pollIntervalMs });
}
