import { INTERNAL_ERROR, rpcError, toError } from "#runtime/server/errors.js";

const STORE_ERROR = "TaskStoreError";

/** Node's error for a host with several addresses has no message of its own, and only lists one for each. */
function describeCause(cause: unknown): string {
  const { message } = toError(cause);
  return cause instanceof AggregateError && !message
    ? cause.errors.map(describeCause).join(", ")
    : message;
}

export function toOpenError(place: string, cause: unknown) {
  const message = `Cannot open the task store ${place}: ${describeCause(cause)}`;
  return new Error(message, { cause });
}

/** Tells the operator that it is the store which failed, which one, and why. */
export function toStoreError(place: string, cause: unknown) {
  const message = `The task store failed: ${describeCause(cause)} (${place})`;
  return Object.assign(new Error(message, { cause }), { name: STORE_ERROR });
}

/** The name tells, since after a hot reload the error may come from another copy of this module. */
export function isStoreError(error: unknown) {
  return toError(error).name === STORE_ERROR;
}

/** What a client is told of a store that failed. The cause may name hosts and tables, so it is left out. */
export function createUnavailableError() {
  const message =
    "The database that keeps this server's tasks is unavailable. The server's log has the cause.";
  return rpcError(INTERNAL_ERROR, message, { reason: "unavailable" });
}
