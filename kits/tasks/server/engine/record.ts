// A task as it is stored, and every change that can be made to it. After a
// write fails with no reply, its change is applied again, so every change must
// be idempotent.

import type { TaskStatus } from "#generated/tasks/types.js";
import { INTERNAL_ERROR } from "#runtime/server/errors.js";
import {
  listOpenQuestions,
  type Outcome,
  type Question,
  type TaskState,
} from "../home.js";

/** Plain JSON. A field that an earlier release would misread needs a new `FORMAT_VERSION`. */
export type TaskRecord = TaskState & {
  /** Rises with every change. */
  revision: number;
  /** How many times a worker has claimed it. */
  attempt: number;
  /** How many of those claims were given back by a server that closed. They do not count toward `maxAttempts`. */
  excused?: number;
  maxAttempts: number;
  leased: boolean;
  /**
   * A random id for each claim. If a claim's reply is lost, the worker reads
   * this to learn whether it won.
   */
  claimId?: string;
  /**
   * For a leased task, the time when its run began. For a queued one, the
   * earliest time at which it may run.
   */
  startsAt?: number;
};

/** Returns the next state of a task, or the very same record to leave it as it is. */
export type Change = (record: TaskRecord) => TaskRecord;

/** Identifies one attempt at a task. Only the worker that claimed that attempt holds the lease. */
export type Lease = Pick<TaskRecord, "taskId" | "attempt">;

/**
 * A `parked` task lost its worker while it was waiting for input. It is queued
 * again once all its questions are answered.
 */
export type Phase = "queued" | "leased" | "parked" | "ended";

/** No task has this id, and it sorts before every other. */
export const NO_TASK_ID = "00000000-0000-0000-0000-000000000000";

/**
 * A direct run that is not working expires after this long, whether it is
 * queued or waits for the client's retry. Its client has no task id, and so
 * cannot cancel it.
 */
const RETRY_WAIT_MS = 3_600_000;

export function isTaskId(text: string) {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);
}

export function getPhase(record: TaskRecord): Phase {
  if (record.outcome) return "ended";
  if (record.leased) return "leased";
  return listOpenQuestions(record).length > 0 ? "parked" : "queued";
}

export function getStatus(record: TaskRecord): TaskStatus {
  if (record.outcome) return record.outcome.status;
  return listOpenQuestions(record).length > 0 ? "input_required" : "working";
}

export function getExpiry(record: TaskRecord) {
  const expiry = record.createdAt + record.ttlMs;
  const isRunning = record.leased && getStatus(record) === "working";
  return record.call.direct && !isRunning
    ? Math.min(expiry, record.lastUpdatedAt + RETRY_WAIT_MS)
    : expiry;
}

export function hasExpired(record: TaskRecord) {
  return getExpiry(record) <= Date.now();
}

export function isHeld(record: TaskRecord, lease: Lease) {
  return record.leased && record.attempt === lease.attempt;
}

/**
 * Applies a change only if the lease is still held, so that a run which lost
 * its lease cannot overwrite a newer attempt.
 */
export function fence(lease: Lease, change: Change): Change {
  return (record) => (isHeld(record, lease) ? change(record) : record);
}

/**
 * Raises the revision. Every change uses this function, which leaves a task
 * that has ended as it is.
 */
function revise(record: TaskRecord, patch: Partial<TaskRecord>): TaskRecord {
  if (record.outcome) return record;
  return { ...record, ...patch, revision: record.revision + 1 };
}

/** Makes a change that the client can see. */
function reviseVisibly(record: TaskRecord, patch: Partial<TaskRecord>) {
  const lastUpdatedAt = Math.max(Date.now(), record.lastUpdatedAt);
  return revise(record, { ...patch, lastUpdatedAt });
}

/**
 * Leases a queued task. `maxAttempts` is the tool's present setting, and
 * replaces the one that was stored with the task.
 */
export function claim(
  record: TaskRecord,
  claimId: string,
  maxAttempts: number,
) {
  if (getPhase(record) !== "queued") return record;
  const wasQueuedToRunAgain = record.maxAttempts > 1 && record.attempt > 0;
  if (wasQueuedToRunAgain && maxAttempts === 1)
    return failAsInterrupted(record, 1);
  const attempt = record.attempt + 1;
  const startsAt = Date.now();
  const patch = { leased: true, attempt, maxAttempts, claimId, startsAt };
  return revise(record, patch);
}

export function setStatus(record: TaskRecord, statusMessage: string) {
  return reviseVisibly(record, { statusMessage });
}

export function addQuestion(record: TaskRecord, question: Question) {
  if (record.questions.some(({ key }) => key === question.key)) return record;
  return reviseVisibly(record, { questions: [...record.questions, question] });
}

/** Only the first answer to a question counts, and an answer with an unknown key is ignored. */
export function addAnswers(record: TaskRecord, answers: Question[]) {
  const questions = record.questions.map((question) =>
    question.response
      ? question
      : (answers.find(({ key }) => key === question.key) ?? question),
  );
  const changed = questions.some((q, index) => q !== record.questions[index]);
  return changed ? reviseVisibly(record, { questions }) : record;
}

export function end(record: TaskRecord, outcome: Outcome) {
  const statusMessage =
    outcome.status === "failed" ? outcome.error.message : undefined;
  return reviseVisibly(record, { outcome, statusMessage, leased: false });
}

export function cancel(record: TaskRecord) {
  return end(record, { status: "cancelled" });
}

/**
 * Fails a task for a reason that is not the tool's. The client finds the reason
 * in `data.reason`.
 */
export function fail(
  record: TaskRecord,
  message: string,
  data: { reason: string; attempts?: number },
) {
  const error = { code: INTERNAL_ERROR, message, data };
  return end(record, { status: "failed", error });
}

/**
 * Releases a task because its server is closing. This does not count as an
 * attempt. But a tool that may run only once, and has started, fails as
 * interrupted.
 */
export function giveBack(record: TaskRecord, hasStarted: boolean) {
  if (isTiedToRequest(record) || (hasStarted && record.maxAttempts === 1))
    return failAsInterrupted(record, 1);
  const excused = (record.excused ?? 0) + 1;
  return revise(record, { leased: false, excused, startsAt: Date.now() });
}

/**
 * Queues a task again after its worker died, or fails it if it has no attempts
 * left. From its second crash on, it waits `delayMs` before it runs.
 */
export function recover(record: TaskRecord, delayMs: number) {
  const crashes = record.attempt - (record.excused ?? 0);
  if (isTiedToRequest(record) || crashes >= record.maxAttempts)
    return failAsInterrupted(record, crashes);
  const startsAt = Date.now() + (crashes > 1 ? delayMs : 0);
  return revise(record, { leased: false, startsAt });
}

/**
 * True for a direct run that has asked no question yet. Its client has no
 * `requestState`, so it could not get the result from another instance.
 */
function isTiedToRequest({ call, questions }: TaskRecord) {
  return call.direct !== undefined && questions.length === 0;
}

function failAsInterrupted(record: TaskRecord, attempts: number) {
  const message =
    attempts === 1
      ? "The task was interrupted, and its outcome is unknown. Its tool may have acted, so it was not run again."
      : `The task was interrupted in each of its ${attempts} attempts, and its outcome is unknown.`;
  return fail(record, message, { reason: "interrupted", attempts });
}
