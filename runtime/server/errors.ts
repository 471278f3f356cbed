import { asJson, assertValid } from "../envelope.js";
import { isFields } from "../extension.js";
import type { Validator } from "../validation.js";

/** A failure that is meant for the client. */
export type RpcError = Error & { code: number; data?: unknown };

/** Logs a fault for the server's author. */
export type Report = (error: Error) => void;

export const INTERNAL_ERROR = -32603;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;

/** The codes of JSON-RPC itself and of the core protocol. */
const STANDARD_CODES: readonly unknown[] = [
  -32700,
  -32600,
  METHOD_NOT_FOUND,
  INVALID_PARAMS,
  INTERNAL_ERROR,
  HEADER_MISMATCH,
  MISSING_CAPABILITY,
  -32022,
];

/** An error for a handler to throw. The client gets its code, message and data. */
export function rpcError(
  code: number,
  message: string,
  data?: unknown,
): RpcError {
  const error = Object.assign(new Error(message), { name: "RpcError", code });
  // Data that cannot be sent must fail here, or the request would never be answered.
  return data === undefined
    ? error
    : Object.assign(error, { data: asJson(data) });
}

/** Refuses params that fit their schema and still make no sense, with -32602. */
export function invalidParams(message: string, data?: unknown): RpcError {
  return rpcError(INVALID_PARAMS, message, data);
}

export function methodNotFound(): RpcError {
  return rpcError(METHOD_NOT_FOUND, "Method not found");
}

/** What a handler throws until it is written. */
export function notImplemented(method: string): RpcError {
  return rpcError(INTERNAL_ERROR, `${method} is not implemented`);
}

/** One of a manifest's `errors`. Malformed data is the author's fault, and throws. */
export function declaredFailure(
  code: number,
  message: string,
  schema?: Validator<unknown>,
  data?: unknown,
): RpcError {
  const error = rpcError(code, message, data);
  assertValid(schema, error.data, `data for the error ${code}`);
  return error;
}

/** Whether an error was thrown on purpose: it was made here, or has a standard code. */
export function isRpcError(error: unknown): error is RpcError {
  if (!isFields(error) || typeof error["message"] !== "string") return false;
  const { name, code } = error;
  return name === "RpcError"
    ? Number.isInteger(code)
    : STANDARD_CODES.includes(code);
}

/** What the client may see of a thrown value. An unexpected one is reported, and its text is kept back. */
export function publicError(error: unknown, report: Report): RpcError {
  if (isRpcError(error)) return error;
  report(error instanceof Error ? error : new Error(String(error)));
  return rpcError(INTERNAL_ERROR, "Internal error");
}
