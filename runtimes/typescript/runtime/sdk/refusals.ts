import { isFields } from "../extension.js";
import type { Shortage } from "../server/budget.js";
import { createShortageError, toWireError } from "../server/errors.js";
import { createClosingError } from "../server/lifecycle.js";

// A proxy may repeat a request that gets 503, so that status always means that nothing has started.

/** The code with which the SDK's own transports refuse a request. */
export const REFUSED = -32000;

const RETRY_SOON = { "retry-after": "1" };

/** A JSON-RPC error with an HTTP status, for the request in `body`. */
export function createErrorResponse(
  status: number,
  error: { code: number; message: string; data?: unknown },
  body?: unknown,
  headers: Record<string, string> = {},
): Response {
  const id = (isFields(body) ? body["id"] : undefined) ?? null;
  return Response.json(
    { jsonrpc: "2.0", id, error: toWireError(error) },
    { status, headers },
  );
}

/** 429 for a caller at its limit, and 503 for a server at its own. */
export function refuseAtLimit(
  shortage: Shortage,
  message: string,
  body?: unknown,
): Response {
  const status = shortage === "caller" ? 429 : 503;
  return createErrorResponse(
    status,
    createShortageError(shortage, message),
    body,
    RETRY_SOON,
  );
}

export function refuseClosing(body?: unknown): Response {
  const headers = { ...RETRY_SOON, connection: "close" };
  return createErrorResponse(503, createClosingError(), body, headers);
}
