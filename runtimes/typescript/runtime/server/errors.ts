import { asJson, assertValid } from "../envelope.js";
import type { Validator } from "../validation.js";
import type { Shortage } from "./budget.js";
import { findBlamed, type ErrorContext, type Report } from "./report.js";

/** A failure that is meant for the client. */
export type RpcError = Error & { code: number; data?: unknown };

export type { Report };

export const INTERNAL_ERROR = -32603;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_REVISION = -32022;
export const METHOD_NOT_FOUND = -32601;
const INVALID_REQUEST = -32600;
export const INVALID_PARAMS = -32602;

/** The codes of JSON-RPC itself and of the core protocol. */
const STANDARD_CODES: readonly unknown[] = [
  -32700,
  INVALID_REQUEST,
  METHOD_NOT_FOUND,
  INVALID_PARAMS,
  INTERNAL_ERROR,
  HEADER_MISMATCH,
  MISSING_CAPABILITY,
  UNSUPPORTED_REVISION,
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

/** An error as a response holds it. */
export function toWireError({ code, message, data }: Omit<RpcError, "name">) {
  return { code, message, ...(data !== undefined && { data }) };
}

/** Refuses params that fit their schema and still make no sense, with -32602. */
export function invalidParams(message: string, data?: unknown): RpcError {
  return rpcError(INVALID_PARAMS, message, data);
}

/** Refuses a token that lacks scopes. The SDK's HTTP host answers 403 with a challenge for them. */
export function insufficientScope(scopes: readonly string[]): RpcError {
  return rpcError(
    INVALID_REQUEST,
    `Insufficient scope: the request needs ${scopes.join(" ")}`,
    { reason: "insufficient_scope", scopes },
  );
}

/** The scopes of an error from `insufficientScope`. */
export function readAskedScopes({
  code,
  data,
}: RpcError): string[] | undefined {
  const { reason, scopes } = (data ?? {}) as {
    reason?: unknown;
    scopes?: string[];
  };
  return code === INVALID_REQUEST && reason === "insufficient_scope"
    ? scopes
    : undefined;
}

/** The error for a request that a budget has no room for. `predicate` ends a sentence that starts with "The caller" or "The server". */
export function createShortageError(
  whose: Shortage,
  predicate: string,
): RpcError {
  return rpcError(INTERNAL_ERROR, `The ${whose} ${predicate}`, {
    reason: "limit",
  });
}

export function createMethodNotFoundError(): RpcError {
  return rpcError(METHOD_NOT_FOUND, "Method not found");
}

/** What a handler throws until it is written. */
export function notImplemented(method: string): RpcError {
  return rpcError(INTERNAL_ERROR, `${method} is not implemented`);
}

/** Makes one of a manifest's `errors`. Throws a `TypeError` if its data is malformed. */
export function createDeclaredError(
  code: number,
  message: string,
  schema?: Validator<unknown>,
  data?: unknown,
): RpcError {
  const error = rpcError(code, message, data);
  assertValid(schema, error.data, `data for the error ${code}`);
  return error;
}

/** Marks an error that fails the whole request even where a tool throws it. Separately generated outputs share the key. */
const REQUEST_ERROR = Symbol.for("mcp-extgen.request-error");

export function markAsRequestError(error: RpcError): RpcError {
  return Object.defineProperty(error, REQUEST_ERROR, { value: true });
}

export function isRequestError(error: unknown): error is RpcError {
  return tryToRead(() => REQUEST_ERROR in (error as object)) ?? false;
}

/** Anything can be thrown, and reading it can run a getter or a proxy that throws again. */
function tryToRead<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A sendable copy of an error that was thrown on purpose: one that was made here, or has a standard code. */
export function readDeliberateError(thrown: unknown): RpcError | undefined {
  return tryToRead(() => {
    const { name, code, message, data } = thrown as RpcError;
    const deliberate =
      name === "RpcError"
        ? Number.isInteger(code)
        : STANDARD_CODES.includes(code);
    return deliberate && typeof message === "string"
      ? rpcError(code, message, data)
      : undefined;
  });
}

/** Whether an error was thrown on purpose, and can be sent. */
export function isRpcError(error: unknown): error is RpcError {
  return readDeliberateError(error) !== undefined;
}

/** The text of a thrown value, or undefined if it has none that can be read. */
export function readErrorText(thrown: unknown): string | undefined {
  return tryToRead(() =>
    String(thrown instanceof Error ? thrown.message : thrown),
  );
}

/** Any thrown value as an `Error` whose message can be read. */
export function toError(thrown: unknown): Error {
  const text = readErrorText(thrown);
  return text !== undefined && thrown instanceof Error
    ? thrown
    : new Error(text ?? "A value was thrown that has no text", {
        cause: thrown,
      });
}

/** A logger that never throws, since its exception would reach the client in place of the answer. */
export function guardReport(
  report: Report,
): (thrown: unknown, context?: ErrorContext) => void {
  return (thrown, context) =>
    tryToRead(() => {
      const error = toError(thrown);
      const extension = tryToRead(() => findBlamed(error));
      report(error, { ...context, ...(extension && { extension }) });
    });
}

export function createInternalError(): RpcError {
  return rpcError(INTERNAL_ERROR, "Internal error");
}

/** What the client may see of a thrown value. An unexpected one is reported, and its text is kept back. It never throws. */
export function toPublicError(thrown: unknown, report: Report): RpcError {
  const error = readDeliberateError(thrown);
  if (!error) guardReport(report)(thrown);
  return error ?? createInternalError();
}
