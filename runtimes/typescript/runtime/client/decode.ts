import {
  describeIssue,
  findResultIssue,
  readParams,
  applyCacheHints,
} from "../envelope.js";
import {
  getOwn,
  filterBySender,
  type Extension,
  type Fields,
  type NotificationEntry,
  type Results,
} from "../extension.js";
import type { Issue } from "../validation.js";
import { createExtensionError, type Subject } from "./errors.js";

/** A notification, as a loop over a stream or a subscription gets it. */
export type Received<Wire extends string = string, Params = unknown> = {
  method: Wire;
  params: Params;
};

/** Checks a result against the schema for its kind. Its shape never decides the kind. */
export function decodeResult(
  subject: Subject,
  raw: Fields,
  results: Results,
  cacheable = false,
): Fields {
  const kind = raw["resultType"];
  const shape = typeof kind === "string" && getOwn(results, kind);
  if (!shape) {
    throw createExtensionError(
      subject,
      { reason: "unknown-kind", kind, result: raw },
      `the result has the unknown kind ${JSON.stringify(kind)}`,
    );
  }
  const result = applyCacheHints(raw, shape, cacheable);
  // The specification tells clients to read a negative time to live as 0.
  if (cacheable && Number(result["ttlMs"]) < 0) result["ttlMs"] = 0;
  assertWellFormed(subject, "result", findResultIssue(result, shape), raw);
  return result;
}

/** The notification of this wire name, if the extension's server sends one. */
export function findNotification(
  { notifications }: Extension,
  method: string,
): NotificationEntry | undefined {
  return filterBySender("server", notifications).find(
    ([, entry]) => entry.method === method,
  )?.[1];
}

export function decodeNotification(
  extension: string,
  { method, params: shape }: NotificationEntry,
  wire: Fields,
): Received {
  const { params, issue } = readParams(wire, shape);
  assertWellFormed({ extension, method }, "notification", issue);
  return { method, params: params && wire };
}

export function assertWellFormed(
  subject: Subject,
  what: string,
  issue: Issue | undefined,
  result?: Fields,
): void {
  if (issue) throw createMalformedError(subject, what, issue, result);
}

export function createMalformedError(
  subject: Subject,
  what: string,
  issue: Issue,
  result?: Fields,
): Error {
  return createExtensionError(
    subject,
    { reason: "malformed", path: issue.path, result },
    `the ${what} is malformed: ${describeIssue(issue)}`,
  );
}

/** `cause` is the error with which the server ended a subscription. */
export function createDisconnectedError(
  subject: Subject,
  cause?: { message: string },
): Error {
  const error = createExtensionError(
    subject,
    { reason: "disconnected" },
    cause
      ? `the server ended it: ${cause.message}`
      : "the stream ended without an answer",
  );
  return Object.assign(error, cause && { cause });
}
