import type { AuthInfo } from "@modelcontextprotocol/server";
import { challengeScopes } from "../../sdk/responses.js";
import {
  HEADER_MISMATCH,
  METHOD_NOT_FOUND,
  readAskedScopes,
  type RpcError,
} from "../../server/errors.js";

// The SDK answers with status 200 for nearly all that a handler throws. But the transport asks for
// 404 beside -32601, as for a method that a setting switches off, for 400 beside -32020, and for
// 403 where scopes are missing.

const STATUSES = new Map([
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
]);

/** The SDK's response for a request that failed, with the status that its error calls for. */
export function correctStatus(
  response: Response,
  failure: RpcError,
  authInfo: AuthInfo | undefined,
): Response {
  const scopes = readAskedScopes(failure);
  if (scopes) return challengeScopes(scopes, authInfo);
  const { body, headers } = response;
  const status = STATUSES.get(failure.code);
  return status ? new Response(body, { status, headers }) : response;
}
