import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  WorkflowExecutionDescription,
  WorkflowOptions,
} from "@temporalio/client";
import { INVALID_PARAMS, isRpcError, toError } from "#runtime/server/errors.js";
import {
  ANONYMOUS,
  createLimitError,
  type NewTask,
  type Question,
  type TaskHome,
  type TaskState,
} from "../server/home.js";
import { refuseTooLarge } from "../server/storable.js";
import { parseArguments, type ToolDefinition } from "../server/tool.js";
import {
  CALL_MEMO,
  FORMAT_VERSION,
  STATE_MEMO,
  type CallMemo,
  type StateMemo,
} from "./contract.js";
import { readOutcome } from "./outcome.js";
import { Polls } from "./polls.js";
import { readQuestions, sendReply } from "./questions.js";
import { isTaskId, makeIdPrefix, Quota } from "./quota.js";
import { isNotFound, type Service } from "./service.js";

/** The options of Temporal's `start` that a tool may set. The others would change what a task means. */
export type ToolWorkflowOptions = Partial<
  Pick<
    WorkflowOptions,
    | "taskQueue"
    | "workflowTaskTimeout"
    | "memo"
    | "typedSearchAttributes"
    | "priority"
    | "staticSummary"
    | "staticDetails"
    | "versioningOverride"
  >
>;

/** A tool that `temporalTasks` serves. */
export type WorkflowTool = ToolDefinition & {
  workflow: string;
  workflowOptions: ToolWorkflowOptions;
};

type HomeOptions = {
  taskQueue: string;
  tools: WorkflowTool[];
  secret: string;
  maxBytes: number;
  maxPerCaller: number;
};

/** A workflow that no worker has taken for this long is reported. */
const STUCK_AFTER_MS = 10_000;
const CLOSING_MS = 250;
const RETENTION_CACHE_MS = 60_000;

/** Each task is the workflow of the same id, and nothing is kept anywhere else. */
export class TemporalHome implements TaskHome {
  readonly secret: string;
  readonly #service: Service;
  readonly #options: HomeOptions;
  readonly #quota: Quota;
  readonly #polls: Polls;
  #isClosed = false;
  #retention = { ms: Promise.resolve(Infinity), readAt: 0 };

  constructor(service: Service, options: HomeOptions) {
    this.secret = options.secret;
    this.#service = service;
    this.#options = options;
    this.#quota = new Quota(service, options.maxPerCaller);
    this.#polls = new Polls(
      (taskId) => this.read(taskId),
      (cause) => {
        // The service has already reported an outage.
        if (isRpcError(cause)) return;
        const message = `A task cannot be watched: ${toError(cause).message}`;
        service.reportOnce("watch", message, { cause });
      },
    );
  }

  async create({ owner, call, ttlMs, pollIntervalMs }: NewTask) {
    const { taskQueue, maxPerCaller } = this.#options;
    const tool = this.#findTool(call.tool);
    const { config, workflow, workflowOptions } = tool;
    const prefix = makeIdPrefix(taskQueue, owner);
    if (owner !== ANONYMOUS && !(await this.#quota.admit(prefix)))
      throw createLimitError(maxPerCaller);
    const taskId = prefix + randomUUID();
    const memo: CallMemo = {
      version: FORMAT_VERSION,
      taskQueue,
      owner,
      tool: call.tool,
      direct: call.direct,
      arguments: config.scopeChallenge && call.arguments,
      caller: call.caller,
      capabilities: call.capabilities,
      createdAt: Date.now(),
      ttlMs,
      pollIntervalMs,
    };
    const args = await parseArguments(tool, call.arguments);
    const start = () =>
      this.#service.client.workflow.start(workflow, {
        taskQueue,
        ...workflowOptions,
        workflowId: taskId,
        workflowIdReusePolicy: "REJECT_DUPLICATE",
        workflowExecutionTimeout: ttlMs,
        args: config.prepare ? [args, call.prepared] : [args],
        memo: { ...workflowOptions.memo, [CALL_MEMO]: memo },
        priority: { fairnessKey: prefix, ...workflowOptions.priority },
      });
    const advice = "It is unknown whether the tool has started.";
    await this.#service.call(start, { advice }).catch((error: unknown) => {
      // The workflow may have started even though the call failed. The client
      // gets no id and could never cancel it, so cancel it here.
      this.cancel(taskId).catch(() => {});
      throw error;
    });
    return toNewState(taskId, memo);
  }

  async read(taskId: string) {
    if (!isTaskId(taskId)) return undefined;
    try {
      return await this.#toState(await this.#describe(taskId));
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  async answer(taskId: string, answers: Question[]) {
    const limit = this.#options.maxBytes;
    for (const { key, response } of answers) {
      const subject = `The answer to ${JSON.stringify(key)}`;
      refuseTooLarge(response, { subject, code: INVALID_PARAMS, limit });
    }
    for (const { key, response } of answers)
      if (response) await sendReply(this.#service, taskId, key, { response });
  }

  /** Temporal ignores the request if the workflow has ended. */
  async cancel(taskId: string) {
    const handle = this.#service.client.workflow.getHandle(taskId);
    await this.#service.call(() => handle.cancel()).catch(ignoreNotFound);
  }

  /** The history stays for the namespace's retention, as that of any workflow does. */
  async forget(taskId: string) {
    // A closing server aborts its requests just before it closes its plugins,
    // which looks as if the client had left. A deployment must not cancel
    // workflows, so wait briefly to see whether `close` follows.
    await sleep(CLOSING_MS, undefined, { ref: false });
    if (!this.#isClosed) await this.cancel(taskId);
  }

  watch(...args: Parameters<TaskHome["watch"]>) {
    this.#polls.watch(...args);
  }

  /**
   * Looks up a workflow that does not exist. Unlike Temporal's health check,
   * this also tests the namespace, the credentials and the database.
   */
  async isReady() {
    await this.#describe("mcp-task-none").catch(ignoreNotFound);
    return true;
  }

  /**
   * Stops the polls. The Temporal client is the caller's to close, and the
   * workflows keep running.
   */
  close() {
    this.#isClosed = true;
    this.#polls.close();
    return Promise.resolve();
  }

  #describe(taskId: string) {
    const handle = this.#service.client.workflow.getHandle(taskId);
    return this.#service.call(() => handle.describe());
  }

  /**
   * A task can still be read after its tool is removed from the server, so an
   * unknown name gives an empty definition.
   */
  #findTool(name: string): WorkflowTool {
    const tool = this.#options.tools.find((each) => each.name === name);
    return tool ?? { name, config: {}, workflow: "", workflowOptions: {} };
  }

  async #toState(workflow: WorkflowExecutionDescription) {
    const { workflowId, memo = {}, closeTime } = workflow;
    const call = memo[CALL_MEMO] as CallMemo | null | undefined;
    const state = memo[STATE_MEMO] as StateMemo | undefined;
    if (Math.max(call?.version ?? 0, state?.version ?? 0) > FORMAT_VERSION)
      throw new Error(
        `The workflow ${workflowId} has a memo from a later release of mcp-extgen. Upgrade this server.`,
      );
    if (call?.taskQueue !== this.#options.taskQueue) return undefined;
    const { createdAt } = call;
    // Temporal deletes a closed workflow after the namespace's retention
    // period, so `ttlMs` is shortened to match.
    const closedAt = closeTime?.getTime();
    const keptUntil = closedAt
      ? closedAt + (await this.#readRetention())
      : Infinity;
    const ttlMs = Math.min(call.ttlMs, keptUntil - createdAt);
    if (createdAt + ttlMs <= Date.now()) return undefined;

    const tool = this.#findTool(call.tool);
    const outcome = await readOutcome(this.#service, workflow, call, tool);
    const task: TaskState = {
      ...toNewState(workflowId, call),
      ttlMs,
      lastUpdatedAt: Math.max(
        createdAt,
        workflow.startTime.getTime(),
        state?.updatedAt ?? 0,
        closedAt ?? 0,
      ),
    };
    if (outcome) {
      const statusMessage =
        outcome.status === "failed" ? outcome.error.message : undefined;
      return { ...task, outcome, statusMessage };
    }
    this.#reportIfStuck(workflow, call);
    const listed = state?.questions ?? [];
    const questions = await readQuestions(
      this.#service,
      workflow,
      call,
      listed,
    );
    return { ...task, questions, statusMessage: state?.statusMessage };
  }

  /**
   * The namespace's retention period. If the client is not allowed to read it,
   * it is taken to be infinite.
   */
  #readRetention() {
    if (Date.now() - this.#retention.readAt > RETENTION_CACHE_MS) {
      const { workflowService, options } = this.#service.client;
      const { namespace } = options;
      const ms = this.#service
        .call(() => workflowService.describeNamespace({ namespace }))
        .then(({ config }) => config?.workflowExecutionRetentionTtl?.seconds)
        .then(
          (seconds) => Number(seconds) * 1000 || Infinity,
          () => Infinity,
        );
      this.#retention = { ms, readAt: Date.now() };
    }
    return this.#retention.ms;
  }

  /**
   * Reports a workflow that has no worker, or whose code keeps throwing.
   * Temporal itself would retry for ever and tell nobody.
   */
  #reportIfStuck(workflow: WorkflowExecutionDescription, { tool }: CallMemo) {
    const { workflowId: taskId, type, taskQueue, raw } = workflow;
    const pending = raw.pendingWorkflowTask;
    const waitedMs =
      Date.now() - Number(pending?.scheduledTime?.seconds) * 1000;
    const message =
      (pending?.attempt ?? 0) > 2
        ? `The workflow ${type} is stuck: it throws, its worker does not export it, or a payload is too large. "temporal workflow show --workflow-id ${taskId}" tells which.`
        : waitedMs > STUCK_AFTER_MS &&
          `The workflow ${type} waits for a worker on the task queue ${taskQueue}.`;
    if (message)
      this.#service.reportOnce(`stuck ${tool}`, message, { tool, taskId });
  }
}

function toNewState(taskId: string, memo: CallMemo): TaskState {
  const { owner, tool, direct, caller, capabilities } = memo;
  const { createdAt, ttlMs, pollIntervalMs } = memo;
  return {
    taskId,
    owner,
    call: { tool, direct, caller, capabilities, arguments: memo.arguments },
    createdAt,
    lastUpdatedAt: createdAt,
    ttlMs,
    pollIntervalMs,
    questions: [],
  };
}

function ignoreNotFound(error: unknown) {
  if (!isNotFound(error)) throw error;
}
