// The requests about an existing task. Each one first checks the owner, and then the token's scopes.

import { setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { TasksContext } from "#generated/tasks/server.js";
import type {
  DetailedTask,
  TaskSubscriptionNotifications,
} from "#generated/tasks/types.js";
import { isFields, type Fields } from "#runtime/extension.js";
import { insufficientScope, invalidParams } from "#runtime/server/errors.js";
import { METHOD_PREFIX } from "../own-method.js";
import type { Service } from "./calls.js";
import {
  listOpenQuestions,
  toDetailedTask,
  type StoredCall,
  type TaskState,
} from "./home.js";
import { matchAnswers } from "./questions.js";

const MAX_TASKS_IN_FILTER = 1000;

export async function getTask(
  service: Service,
  taskId: string,
  context: TasksContext,
) {
  return presentTask(await requireTask(service, taskId, context), context);
}

/** The plugin does not validate these params. Each answer is checked against the question that it answers. */
export async function updateTask(
  service: Service,
  { taskId, inputResponses }: Fields,
  context: TasksContext,
) {
  if (typeof taskId !== "string" || !isFields(inputResponses))
    throw invalidParams(
      "tasks/update needs the string taskId and the object inputResponses.",
    );
  const task = await requireTask(service, taskId, context);
  const answers = await matchAnswers(listOpenQuestions(task), inputResponses);
  if (answers.length > 0)
    await service.home.answer(taskId, answers, task.owner);
}

export async function cancelTask(
  service: Service,
  taskId: string,
  context: TasksContext,
) {
  await requireTask(service, taskId, context);
  await service.home.cancel(taskId);
}

export async function acceptFilter(
  service: Service,
  { taskIds = [] }: TaskSubscriptionNotifications,
  context: TasksContext,
) {
  if (taskIds.length > MAX_TASKS_IN_FILTER)
    throw invalidParams(
      `One subscription can follow at most ${MAX_TASKS_IN_FILTER} tasks.`,
    );
  const accepted: string[] = [];
  for await (const task of readPermitted(service, taskIds, context))
    accepted.push(task.taskId);
  return accepted.length > 0 ? { taskIds: accepted } : undefined;
}

type SubscriptionContext = TasksContext & {
  notify(name: "status", task: DetailedTask): Promise<void>;
};

/**
 * Sends each task's present state and then its changes, so the client never
 * needs to poll. It rejects if a state cannot be sent, which ends the
 * subscription.
 */
export function notifyOfChanges(
  service: Service,
  { taskIds = [] }: TaskSubscriptionNotifications,
  context: SubscriptionContext,
) {
  // Each task adds a listener to the signal, and Node 20 would warn of a leak
  // above ten.
  setMaxListeners(0, context.signal);
  async function followAll(fail: (error: unknown) => void) {
    for await (const task of readPermitted(service, taskIds, context)) {
      const notify = createNotifier(context);
      const sent = notify(task);
      if (!task.outcome)
        service.home.watch(task, context.signal, (latest) => {
          if (latest) notify(latest).catch(fail);
        });
      await sent;
    }
  }
  return new Promise<never>((_, fail) => void followAll(fail).catch(fail));
}

/**
 * Returns a function that sends the states of one task. It skips a state that
 * looks the same to the client as the last one.
 */
function createNotifier(context: SubscriptionContext) {
  let last: DetailedTask | undefined;
  return async (state: TaskState) => {
    // A final state may hold a large result, and no state follows it, so it is
    // not kept for comparison.
    const visible = state.outcome ? undefined : toDetailedTask(state);
    if (visible && isDeepStrictEqual(visible, last)) return;
    last = visible;
    await context.notify("status", await presentTask(state, context));
  };
}

/**
 * The task as it is sent to this client. A tool's result goes through every
 * plugin's `decorate.toolResult`, as it would in a direct call.
 */
async function presentTask(state: TaskState, context: TasksContext) {
  const task = toDetailedTask(state);
  const { tool } = state.call;
  if (task.status !== "completed" || tool.startsWith(METHOD_PREFIX))
    return task;
  const result = await context.decorateToolResult(task.result, tool);
  return { ...task, result };
}

/** A task of another owner gets the same error as one that does not exist. */
async function requireTask(
  service: Service,
  taskId: string,
  context: TasksContext,
) {
  const task = await service.home.read(taskId);
  if (task?.owner !== service.ownerOf(context))
    throw invalidParams("Task not found. It may have expired.");
  const scopes = await findMissingScopes(service, task.call, context);
  if (scopes) throw insufficientScope(scopes);
  return task;
}

/** Yields those of the tasks that the caller may see. They come one at a time, since together they may not fit in memory. */
async function* readPermitted(
  service: Service,
  taskIds: string[],
  context: TasksContext,
) {
  for (const taskId of new Set(taskIds)) {
    const task = await service.home.read(taskId);
    if (task?.owner !== service.ownerOf(context)) continue;
    if (!(await findMissingScopes(service, task.call, context))) yield task;
  }
}

/**
 * Returns the scopes that the task requires, or undefined if the caller's token
 * has them. The tool's `scopeChallenge` is asked again, with the stored call
 * and the present token.
 */
async function findMissingScopes(
  { tools }: Service,
  call: StoredCall,
  { caller }: TasksContext,
): Promise<readonly string[] | undefined> {
  const tool = tools.find(({ name }) => name === call.tool);
  if (!tool) {
    // The tool has been removed, so its `scopeChallenge` cannot be asked.
    // Require all the scopes that the original call had.
    const scopes = call.caller?.scopes ?? [];
    const held = scopes.every((scope) => caller?.scopes.includes(scope));
    return held ? undefined : scopes;
  }
  const params = { name: call.tool, arguments: call.arguments as Fields };
  const challenge = await tool.config.scopeChallenge?.({
    request: { jsonrpc: "2.0", id: 0, method: "tools/call", params },
    ...(caller && { authInfo: caller }),
  });
  return challenge?.scopes;
}
