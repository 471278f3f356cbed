import type { WorkflowExecutionDescription } from "@temporalio/client";
import {
  INTERNAL_ERROR,
  toError,
  toWireError,
} from "#runtime/server/errors.js";
import type { Outcome } from "../server/home.js";
import { checkToolResult, type ToolDefinition } from "../server/tool.js";
import { RPC_ERROR, type CallMemo } from "./contract.js";
import { listCauses, type Service } from "./service.js";

type Failure = Error & { type?: unknown; details?: unknown[] | null };

/** The outcome of a workflow's task, or undefined if the task has not ended. */
export async function readOutcome(
  service: Service,
  workflow: WorkflowExecutionDescription,
  call: CallMemo,
  tool: ToolDefinition,
): Promise<Outcome | undefined> {
  const { workflowId, runId, status, raw } = workflow;
  // A task counts as cancelled as soon as that is requested. This works while
  // no worker is up, and holds whatever the workflow does afterwards.
  if (raw.workflowExtendedInfo?.cancelRequested || status.name === "CANCELLED")
    return { status: "cancelled" };
  if (!workflow.closeTime || status.name === "CONTINUED_AS_NEW")
    return undefined;

  function failUnexpectedly(cause: unknown): Outcome {
    const why = toError(listCauses(cause).at(-1) ?? cause).message;
    service.reportOnce(
      workflowId,
      `The workflow ${workflow.type} failed: ${why}`,
      {
        cause,
        method: "tools/call",
        tool: call.tool,
        caller: call.caller,
        taskId: workflowId,
      },
    );
    return failWith(INTERNAL_ERROR, "Internal error");
  }

  const ending = await service.call(() =>
    service.client.workflow.result(workflowId, runId).then(
      (returned: unknown) => ({ returned }),
      (error: unknown) => {
        if (toError(error).name !== "WorkflowFailedError") throw error;
        return { error };
      },
    ),
  );
  if ("error" in ending)
    return (
      explainFailure(listCauses(ending.error)) ?? failUnexpectedly(ending.error)
    );
  try {
    const result = await checkToolResult(tool, ending.returned);
    return { status: "completed", result };
  } catch (invalid) {
    return failUnexpectedly(invalid);
  }
}

/** The outcome of a failure that the client may be told about. */
function explainFailure(causes: Failure[]) {
  const meant = causes.find(({ type }) => type === RPC_ERROR);
  const { code, data } = (meant?.details?.[0] ?? {}) as Record<string, unknown>;
  if (meant && Number.isSafeInteger(code))
    return failWith(code as number, meant.message, data);
  if (!causes.some(isInterruption)) return undefined;
  return failWith(
    INTERNAL_ERROR,
    "The task was interrupted, and its outcome is unknown. Its workflow may have acted.",
    { reason: "interrupted" },
  );
}

/** An activity times out when its worker dies, and fails with the type `WorkerShutdown` when its worker shuts down. */
function isInterruption({ name, type }: Failure) {
  return (
    ["TimeoutFailure", "TerminatedFailure"].includes(name) ||
    type === "WorkerShutdown"
  );
}

function failWith(code: number, message: string, data?: unknown): Outcome {
  return { status: "failed", error: toWireError({ code, message, data }) };
}
