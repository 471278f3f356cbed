import { isFields, type Fields } from "../extension.js";

type Cause =
  /** The server lacks the extension, or has switched the method off. Nothing was sent. */
  | { reason: "unsupported" }
  /** The result has a kind that the method does not. `result` is as it came. */
  | { reason: "unknown-kind"; kind: unknown; result: Fields }
  /** A result or notification fails its schema at `path`. `result` is as it came, where it was a result. */
  | {
      reason: "malformed";
      path: readonly (string | number)[];
      result?: Fields | undefined;
    }
  /** More notifications were waiting for a loop than `maxBacklog` allows. */
  | { reason: "overflow" }
  /** The stream ended without an answer, or the server ended a subscription with the error in `cause`. */
  | { reason: "disconnected" };

/** A failure that the client found. What the server refuses arrives as the SDK's `ProtocolError`. */
export type ExtensionError = Error &
  Cause & { extension: string; method: string };

/** The extension and the method that a failure is about. */
export type Subject = { extension: string; method: string };

export function createExtensionError(
  subject: Subject,
  cause: Cause,
  message: string,
): ExtensionError {
  const { extension, method } = subject;
  const error = new Error(`${method}: ${message}`);
  return Object.assign(
    error,
    { name: "ExtensionError", extension, method },
    cause,
  );
}

/** Whether an error is an `ExtensionError`, with this reason if one is given. */
export function isExtensionError<Reason extends Cause["reason"]>(
  error: unknown,
  reason?: Reason,
): error is ExtensionError & { reason: Reason } {
  return (
    isFields(error) &&
    error["name"] === "ExtensionError" &&
    (!reason || error["reason"] === reason)
  );
}
