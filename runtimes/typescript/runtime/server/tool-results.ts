import { asJson } from "../envelope.js";
import { isFields, getOwn, type Fields } from "../extension.js";
import { TASKS_ID } from "../settings.js";
import type { Context } from "./context.js";
import type { Plugin } from "./plugin.js";
import { runAsExtension } from "./report.js";

// A tool's result leaves a server in the answer to `tools/call`, or later, as a task's. `around`
// sees only the first. So a rule that changes results is a decorator, which sees them all.

/** Passes a tool's complete result through each plugin's `decorate.toolResult`, in the order of mounting. */
export async function decorateToolResult(
  result: Fields,
  name: unknown,
  { active }: { active: ReadonlyMap<Plugin, Context> },
): Promise<Fields> {
  if (!isFields(result) || (result["resultType"] ?? "complete") !== "complete")
    return result;
  let decorated = result;
  for (const [{ id, decorate }, context] of active) {
    if (!decorate?.toolResult) continue;
    decorated = await runAsExtension(id, async () => {
      // The result may share its objects with a stored task, or with the tool's own state.
      const copy = { content: [], ...asJson(decorated) };
      const changed = await decorate.toolResult?.(copy, String(name), context);
      if (isFields(changed) && Array.isArray(changed["content"]))
        return changed;
      throw new TypeError(
        `decorate.toolResult of "${id}" must return a tool's result, with its content`,
      );
    });
  }
  return decorated;
}

/**
 * Throws, naming the plugin, if a task could carry a result past one of its rules.
 * `serversOwn` are the extensions that the author's server advertises itself.
 */
export function assertNoResultEscapes(
  plugins: readonly Plugin[],
  serversOwn?: Fields,
): void {
  const tasks = plugins.find(({ id }) => id === TASKS_ID);
  if (!tasks && !getOwn(serversOwn, TASKS_ID)) return;
  for (const plugin of plugins) {
    const cause = findEscape(plugin, tasks?.decoratesToolResults === true);
    if (cause) throw new Error(`Cannot mount "${plugin.id}": ${cause}`);
  }
}

function findEscape(
  { id, around, decorate, requires = [] }: Plugin,
  tasksDecorate: boolean,
): string | undefined {
  if (decorate?.toolResult)
    return tasksDecorate
      ? undefined
      : "this server's Tasks would deliver results that have not passed its decorate.toolResult. Serve Tasks with durableTasks";
  if (!getOwn(around, "tools/call") || [id, ...requires].includes(TASKS_ID))
    return undefined;
  return (
    'it wraps "tools/call", and a task\'s result does not pass there. ' +
    "Change results in decorate.toolResult, which sees each one however it is delivered. " +
    "If the plugin changes none, give it decorate: { toolResult: (result) => result }. " +
    'Or let its manifest require "tasks", and wrap "tasks/get" too'
  );
}
