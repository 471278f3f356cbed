import {
  INTERNAL_ERROR,
  toPublicError,
  readErrorText,
  rpcError,
  type Report,
} from "#runtime/server/errors.js";
import { extendReport, type ErrorContext } from "#runtime/server/report.js";
import { METHOD_PREFIX } from "../../own-method.js";
import { createCallContext, type TaskContext } from "../context.js";
import type { Outcome } from "../home.js";
import { requireCapability, type Ask } from "../questions.js";
import { refuseTooLarge, toStorable } from "../storable.js";
import {
  checkMethodResult,
  checkToolResult,
  parseArguments,
  type AroundRun,
  type Runnable,
} from "../tool.js";
import type { TaskRecord } from "./record.js";

/** Runs a task's tool. It never rejects, and a tool that throws after its signal has aborted gives no outcome. */
export type Work = (
  record: TaskRecord,
  controls: {
    signal: AbortSignal;
    status: (message: string) => void;
    ask: Ask;
  },
) => Promise<Outcome | undefined>;

/** The context that `onerror` gets with an error of this task. */
export function toErrorContext({ taskId, call }: TaskRecord): ErrorContext {
  const { tool, caller } = call;
  return tool.startsWith(METHOD_PREFIX)
    ? { method: tool.slice(METHOD_PREFIX.length), caller, taskId }
    : { method: "tools/call", tool, caller, taskId };
}

type WorkOptions = {
  aroundRun: AroundRun | undefined;
  maxBytes: number;
  report: Report;
};

export function createWork(
  tools: Runnable[],
  { aroundRun = (_, run) => run(), maxBytes, report }: WorkOptions,
): Work {
  const limitSize = (subject: string, value: unknown) =>
    refuseTooLarge(value, { subject, code: INTERNAL_ERROR, limit: maxBytes });

  /**
   * An exception that was not meant for the client goes to `onerror`, and the
   * client does not see its text.
   */
  function toFailure(thrown: unknown, record: TaskRecord): Outcome {
    const reportOfTask = extendReport(report, toErrorContext(record));
    const { code, message, data } = toPublicError(thrown, reportOfTask);
    try {
      const error = { code, message, data: toStorable(data) };
      limitSize("The tool's error", error);
      return { status: "failed", error };
    } catch (unstorable) {
      const { code, message, data } = toPublicError(unstorable, reportOfTask);
      return { status: "failed", error: { code, message, data } };
    }
  }

  async function runTool({ call }: TaskRecord, task: TaskContext<unknown>) {
    const tool = tools.find(({ name }) => name === call.tool);
    if (!tool)
      throw rpcError(
        INTERNAL_ERROR,
        `The server no longer has the tool ${call.tool}.`,
      );
    const run = (args: unknown) =>
      aroundRun(
        { tool: tool.name, ...task },
        () => new Promise((resolve) => resolve(tool.run(args, task))),
      );
    if ("entry" in tool)
      return checkMethodResult(tool, await run(call.arguments));
    const args = await parseArguments(tool, call.arguments);
    return checkToolResult(tool, await run(args));
  }

  return async (record, { signal, status, ask }) => {
    const { taskId, call, attempt } = record;
    const askIfDeclared: Ask = async (name, request) => {
      // Each retry of a direct run declares its own capabilities, so the host
      // checks those questions when it sends them.
      if (!call.direct) requireCapability(request, call.capabilities);
      return ask(name, request);
    };
    try {
      const result = await runTool(record, {
        taskId,
        attempt,
        prepared: call.prepared,
        status: (message) => status(readErrorText(message) ?? ""),
        ...createCallContext(signal, askIfDeclared, call.caller),
      });
      limitSize("The tool's result", result);
      return { status: "completed", result };
    } catch (thrown) {
      return signal.aborted ? undefined : toFailure(thrown, record);
    }
  };
}
