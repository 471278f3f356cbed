import {
  INTERNAL_ERROR,
  publicError,
  rpcError,
  type Report,
} from "#runtime/server/errors.js";
import { requireCapability } from "./answers.js";
import { callContext } from "./context.js";
import type { Ask } from "./questions.js";
import type { Outcome } from "./record.js";
import type { Work } from "./run.js";
import { storable } from "./storable.js";
import { argumentsOf, resultOf, type TaskTool } from "./tool.js";

/** An instance without the tool leaves the task for one lease. So many claims outlast a rolling deployment. */
const maxClaimsWithoutTool = 60;

/** Runs a stored call, in whichever process has claimed it. */
export function workOf(tools: TaskTool[], report: Report): Work {
  return async ({ taskId, call, attempt }, { signal, status, ask }) => {
    const tool = tools.find(({ name }) => name === call.tool);
    if (!tool && attempt < maxClaimsWithoutTool) return undefined;
    const askIfDeclared: Ask = async (name, request) => {
      requireCapability(request, call.capabilities);
      return ask(name, request);
    };
    try {
      if (!tool)
        throw rpcError(
          INTERNAL_ERROR,
          `The server no longer has the tool ${call.tool}.`,
        );
      const context = callContext(signal, askIfDeclared, call.caller);
      const task = {
        ...context,
        taskId,
        attempt,
        prepared: call.prepared,
        status,
      };
      const result = await resultOf(
        tool,
        await argumentsOf(tool, call.arguments),
        task,
      );
      return { status: "completed", result };
    } catch (thrown) {
      return signal.aborted ? undefined : failure(thrown, report);
    }
  };
}

function failure(thrown: unknown, report: Report): Outcome {
  const { code, message, data } = publicError(thrown, report);
  try {
    return { status: "failed", error: { code, message, data: storable(data) } };
  } catch (notJson) {
    return failure(notJson, report);
  }
}
