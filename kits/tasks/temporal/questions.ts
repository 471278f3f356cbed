import {
  inputRequired,
  type ElicitInputParams,
} from "@modelcontextprotocol/server";
import type { WorkflowExecutionDescription } from "@temporalio/client";
import type { InputRequest } from "#generated/core/types.js";
import { InputRequestSchema } from "#generated/core/validators.js";
import { assertValid } from "#runtime/envelope.js";
import { toPublicError } from "#runtime/server/errors.js";
import type { Question } from "../server/home.js";
import { requireCapability } from "../server/questions.js";
import {
  ANSWER_SIGNAL,
  type CallMemo,
  type OpenQuestion,
  type Reply,
} from "./contract.js";
import { isNotFound, type Service } from "./service.js";

/**
 * Sends the workflow the answer to a question, or an error. Temporal keeps the
 * signal until a worker takes it.
 */
export async function sendReply(
  service: Service,
  taskId: string,
  key: string,
  reply: Reply,
) {
  const handle = service.client.workflow.getHandle(taskId);
  try {
    await service.call(() => handle.signal(ANSWER_SIGNAL + key, reply));
  } catch (error) {
    // The workflow has just ended, and an answer that comes too late is ignored.
    if (!isNotFound(error)) throw error;
  }
}

/**
 * The questions that the client should answer. If one is invalid, or the client
 * has not declared its kind, the workflow gets an error as its reply. So the
 * workflow's side needs no validator and no rules of the protocol.
 */
export async function readQuestions(
  service: Service,
  workflow: WorkflowExecutionDescription,
  call: CallMemo,
  listed: OpenQuestion[],
) {
  const taskId = workflow.workflowId;
  const questions: Question[] = [];
  for (const question of await dropSettled(service, workflow, listed)) {
    const { key } = question;
    try {
      const request = toRequest(question);
      requireCapability(request, call.capabilities);
      questions.push({ key, request });
    } catch (thrown) {
      const { code, message, data } = toPublicError(thrown, (cause) =>
        service.reportOnce(taskId, cause.message, {
          cause,
          tool: call.tool,
          taskId,
        }),
      );
      await sendReply(service, taskId, key, { error: { code, message, data } });
    }
  }
  return questions;
}

function toRequest({ key, params, vendor }: OpenQuestion) {
  // The SDK removes the keywords that a form may not have only from a Standard
  // Schema, so the JSON Schema is wrapped as one.
  const input = () => params.requestedSchema;
  const standard = { version: 1, vendor, validate() {}, jsonSchema: { input } };
  const request = vendor
    ? inputRequired.elicit({
        ...params,
        requestedSchema: { "~standard": standard },
      } as unknown as ElicitInputParams)
    : { method: "elicitation/create", params };
  assertValid(
    InputRequestSchema,
    request,
    `input request ${JSON.stringify(key)}`,
  );
  return request as InputRequest;
}

/**
 * Leaves out the questions that are already answered. The memo changes only
 * when a worker runs the workflow, so until then the answers are found as
 * signals at the end of its history.
 */
async function dropSettled(
  service: Service,
  { workflowId, runId, historyLength, raw }: WorkflowExecutionDescription,
  questions: OpenQuestion[],
) {
  if (questions.length === 0 || !raw.pendingWorkflowTask) return questions;
  const { workflowService, options } = service.client;
  const signals = new Set<unknown>();
  let nextPageToken: Uint8Array = new Uint8Array();
  do {
    const request = {
      namespace: options.namespace,
      execution: { workflowId, runId },
      maximumPageSize: 10,
      nextPageToken,
    };
    const page = await service.call(() =>
      workflowService.getWorkflowExecutionHistoryReverse(request),
    );
    for (const event of page.history?.events ?? []) {
      signals.add(event.workflowExecutionSignaledEventAttributes?.signalName);
      const isInMemo = Number(event.eventId) <= historyLength;
      if (event.workflowTaskCompletedEventAttributes && isInMemo)
        return questions.filter(({ key }) => !signals.has(ANSWER_SIGNAL + key));
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
  // No worker has had this run yet, so it has asked nothing.
  return [];
}
