import type { JSONRPCErrorResponse } from "@modelcontextprotocol/server";
import { INVALID_PARAMS, type RpcError } from "../../server/errors.js";

// The SDK sends -32602 in place of every -32002, since that once meant an unknown resource and
// 2026-07-28 wants -32602 for that. An extension that has the code for an error of its own gets it back.

const REWRITTEN = -32002;

/** The error of a response, with the code of the plugin's `failure` if the SDK has replaced it. */
export function restoreCode(
  error: JSONRPCErrorResponse["error"],
  failure: RpcError | undefined,
): JSONRPCErrorResponse["error"] {
  const wasRewritten =
    failure?.code === REWRITTEN &&
    error.code === INVALID_PARAMS &&
    error.message === failure.message;
  return wasRewritten ? { ...error, code: REWRITTEN } : error;
}
