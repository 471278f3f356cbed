import {
  INTERNAL_ERROR,
  publicError,
  rpcError,
  type Report,
} from "#runtime/server/errors.js";
import { requireCapability } from "./answers.js";
import { callContext } from "./context.js";
import type { Ask } from "./questions.js";
import type { Work } from "./run.js";
import { argumentsOf, resultOf, storable, type TaskTool } from "./tool.js";

/** Runs a stored call, in whichever process has claimed it. */
export function workOf(tools: TaskTool[], report: Report): Work {
  return async (
    { taskId, call, attempt, maxAttempts },
    { signal, status, ask },
  ) => {
    const tool = tools.find(({ name }) => name === call.tool);
    // During a rolling deployment, another instance may have the tool.
    if (!tool && attempt < maxAttempts) return undefined;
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
      if (signal.aborted) return undefined;
      const { code, message, data } = publicError(thrown, report);
      return {
        status: "failed",
        error: { code, message, data: storable(data) },
      };
    }
  };
}
