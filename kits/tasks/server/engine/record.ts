// A task as it is stored, and every change that can be made to it.
// A change may be tried again after a write whose fate is unknown, so making one twice must equal making it once.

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
  /** Random for each claim, so that a worker can tell whether the claim is its own. */
  claimId?: string;
  /** While it is leased, when its run began. While it is queued, the earliest time for the next one. */
  startsAt?: number;
};

/** Returns the next state of a task, or the very same record to leave it as it is. */
export type Change = (record: TaskRecord) => TaskRecord;

/** One run of a task, by the worker that claimed it. */
export type Lease = Pick<TaskRecord, "taskId" | "attempt">;

/** A `parked` task lost its worker while it needed input, and is queued by the last answer. */
export type Phase = "queued" | "leased" | "parked" | "ended";

/** No task has this id, and it sorts before every other. */
export const NO_TASK_ID = "00000000-0000-0000-0000-000000000000";

/** A direct run's client has no handle to cancel it with, so the run waits only this long for a place or a retry. */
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

/** Lets a change through only while the lease stands, so a run that lost it cannot write over a newer one. */
export function fence(lease: Lease, change: Change): Change {
  return (record) => (isHeld(record, lease) ? change(record) : record);
}

/** Every change goes through here, which is why a task that has ended never changes. */
function revise(record: TaskRecord, patch: Partial<TaskRecord>): TaskRecord {
  if (record.outcome) return record;
  return { ...record, ...patch, revision: record.revision + 1 };
}

/** Makes a change that the client can see. */
function reviseVisibly(record: TaskRecord, patch: Partial<TaskRecord>) {
  const lastUpdatedAt = Math.max(Date.now(), record.lastUpdatedAt);
  return revise(record, { ...patch, lastUpdatedAt });
}

/** Leases a queued task. `maxAttempts` is what its tool allows today, which overrules what it allowed when the task was made. */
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

/** The first answer to a question stands, and an answer to no question is ignored. */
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

/** Ends a task for a reason of the server's own, which the client finds in `data.reason`. */
export function fail(
  record: TaskRecord,
  message: string,
  data: { reason: string; attempts?: number },
) {
  const error = { code: INTERNAL_ERROR, message, data };
  return end(record, { status: "failed", error });
}

/** The task's server is closing. That is no fault of the task, so it costs no attempt, but a tool that runs once cannot go on elsewhere. */
export function giveBack(record: TaskRecord, hasStarted: boolean) {
  if (isTiedToRequest(record) || (hasStarted && record.maxAttempts === 1))
    return failAsInterrupted(record, 1);
  const excused = (record.excused ?? 0) + 1;
  return revise(record, { leased: false, excused, startsAt: Date.now() });
}

/** The task's worker has died, which costs an attempt. From its second crash on, a task waits `delayMs` before it runs again. */
export function recover(record: TaskRecord, delayMs: number) {
  const crashes = record.attempt - (record.excused ?? 0);
  if (isTiedToRequest(record) || crashes >= record.maxAttempts)
    return failAsInterrupted(record, crashes);
  const startsAt = Date.now() + (crashes > 1 ? delayMs : 0);
  return revise(record, { leased: false, startsAt });
}

/** Until a direct run has asked, its client has nothing to come back with, so nobody could collect it from another instance. */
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
