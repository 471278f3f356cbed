import type { TasksContext } from "#generated/tasks/server.js";
import type { TaskCaller } from "./record.js";

/** The part of the host's `authInfo` that is safe to store. */
export function callerOf({ caller }: TasksContext): TaskCaller | undefined {
  if (!caller) return undefined;
  const subject = claim(caller.extra?.["sub"]);
  const { clientId, scopes } = caller;
  return { clientId, scopes, ...(subject !== undefined && { subject }) };
}

/** One user of one OAuth client, whichever token they hold today. A subject is unique only under its issuer. */
export function defaultOwner({ caller }: TasksContext) {
  if (!caller) return "";
  const { clientId, extra } = caller;
  return JSON.stringify([
    clientId,
    claim(extra?.["sub"]),
    claim(extra?.["iss"]),
  ]);
}

function claim(value: unknown) {
  return typeof value === "string" || typeof value === "number"
    ? String(value)
    : undefined;
}
