import type { AuthInfo } from "@modelcontextprotocol/server";
import { challengeScopes } from "../../sdk/challenges.js";
import {
  METHOD_NOT_FOUND,
  readAskedScopes,
  type RpcError,
} from "../../server/errors.js";

// The SDK answers with status 200 for nearly all that a handler throws. But the transport asks for
// 404 beside -32601, as for a method that a setting switches off, and for 403 where scopes lack.

/** The SDK's response for a request that failed, with the status that its error calls for. */
export function correctStatus(
  response: Response,
  failure: RpcError,
  authInfo: AuthInfo | undefined,
): Response {
  const scopes = readAskedScopes(failure);
  if (scopes) return challengeScopes(scopes, authInfo);
  const { body, headers } = response;
  return failure.code === METHOD_NOT_FOUND
    ? new Response(body, { status: 404, headers })
    : response;
}
