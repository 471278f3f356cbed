import {
  bareParams,
  describeIssue,
  issueIn,
  issueInResult,
  withCacheHints,
} from "../envelope.js";
import {
  own,
  type Fields,
  type NotificationEntry,
  type Results,
} from "../extension.js";
import type { Issue } from "../validation.js";
import { failureOf, type Subject } from "./errors.js";

/** A notification, as a loop over a stream or a subscription gets it. */
export type Received<Wire extends string = string, Params = Fields> = {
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
  const shape = typeof kind === "string" && own(results, kind);
  if (!shape) {
    throw failureOf(
      subject,
      { reason: "unknown-kind", kind },
      `the result has the unknown kind ${JSON.stringify(kind)}`,
    );
  }
  const result = withCacheHints(raw, shape, cacheable);
  assertWellFormed(subject, "result", issueInResult(result, shape));
  return result;
}

export function decodeNotification(
  extension: string,
  { method, params: shape }: NotificationEntry,
  params: Fields,
): Received {
  assertWellFormed(
    { extension, method },
    "notification",
    issueIn(shape?.schema, bareParams(params, shape)),
  );
  return { method, params };
}

export function assertWellFormed(
  subject: Subject,
  what: string,
  issue: Issue | undefined,
): void {
  if (!issue) return;
  throw failureOf(
    subject,
    { reason: "malformed", path: issue.path },
    `the ${what} is malformed: ${describeIssue(issue)}`,
  );
}

export function disconnection(subject: Subject): Error {
  return failureOf(
    subject,
    { reason: "disconnected" },
    "the stream ended without an answer",
  );
}
