import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { raceWithSignal } from "#runtime/waiting.js";
import { Questions } from "../questions.js";
import { RefusedWrite, type UpdateOptions } from "../store/store.js";
import type { Allotment } from "./capacity.js";
import type { Feed } from "./feed.js";
import {
  addQuestion,
  claim,
  end,
  fail,
  fence,
  giveBack,
  hasExpired,
  isHeld,
  setStatus,
  type Change,
  type Lease,
  type TaskRecord,
} from "./record.js";
import type { Work } from "./work.js";

export type RunOptions = {
  work: Work;
  feed: Feed;
  /** Changes a task in the store, and returns it as it is afterwards. */
  update: (
    taskId: string,
    change: Change,
    options?: UpdateOptions,
  ) => Promise<TaskRecord | undefined>;
  attemptsByTool: Map<string, number>;
  leaseMs: number;
  heartbeatMs: number;
  /** Aborts when the store is about to close. Failed writes are then no longer retried. */
  closed: AbortSignal;
  onError: (error: unknown, record?: TaskRecord) => void;
};

/**
 * The longest pause between two writes of a status. Without pauses, a tool that
 * sets its status constantly would make every write of another instance
 * conflict.
 */
const MAX_STATUS_PAUSE_MS = 100;

const toAbortError = (text: string) => new DOMException(text, "AbortError");

/**
 * The abort reason of a run that ends normally. It is shared, since creating an
 * exception for every run is slow.
 */
const ENDED = toAbortError("The task has ended.");

/** One attempt at a task, from its claim until its outcome is stored or it is given back. */
export class Run {
  readonly taskId: string;
  /** Set once the task is claimed. */
  lease: Lease | undefined;
  readonly #allotment: Allotment;
  readonly #options: RunOptions;
  readonly #tool = new AbortController();
  /** The latest known state of the task. With it, most writes need no read first. */
  #record: TaskRecord | undefined;
  #questions: Questions | undefined;
  /** The changes that wait to be written. A newer one replaces an older one with the same key. */
  readonly #unsaved = new Map<string, Change>();
  #saving: Promise<void> | undefined;
  #statusWrites = 0;

  constructor(taskId: string, allotment: Allotment, options: RunOptions) {
    this.taskId = taskId;
    this.#allotment = allotment;
    this.#options = options;
  }

  /**
   * Whether a draining server should wait for this run. A person may take hours
   * to answer, so it waits for an answer only if the task cannot run again
   * elsewhere.
   */
  get isWorthWaitingFor() {
    const isAsking = Boolean(this.#questions?.unanswered.length);
    return !isAsking || this.#record?.maxAttempts === 1;
  }

  /**
   * Claims the task if it is not already `leased`, runs its tool, and stores
   * the outcome. It never rejects.
   */
  async complete(leased?: TaskRecord) {
    this.#record = leased;
    const record = leased ?? (await this.#claim());
    if (record) await this.#runClaimed(record);
    else this.#allotment.release();
  }

  async #runClaimed(record: TaskRecord) {
    const lease = { taskId: record.taskId, attempt: record.attempt };
    this.lease = lease;
    const { signal } = this.#tool;
    const working = signal.aborted ? undefined : this.#startTool(record);
    const outcome = await raceWithSignal(working, signal).catch(
      () => undefined,
    );
    if (outcome) this.#allotment.pause();
    // An outcome is stored even if the lease was lost. If another attempt is
    // running by then, the first to finish ends the task.
    await this.#save(
      "end",
      outcome
        ? (current) => end(current, outcome)
        : fence(lease, (current) => giveBack(current, working !== undefined)),
    );
    this.#tool.abort(ENDED);
    const release = () => this.#allotment.release();
    // An aborted tool may ignore its signal and go on running, so it keeps its
    // slot until it returns, or for at most `leaseMs`.
    const waitForGrace = () =>
      sleep(this.#options.leaseMs, null, { ref: false });
    if (outcome) release();
    else void Promise.race([working, waitForGrace()]).then(release);
  }

  stopForClosing() {
    this.#tool.abort(toAbortError("The server is closing."));
  }

  async #claim() {
    const claimId = randomUUID();
    await this.#save("claim", (record) => {
      const attempts = this.#options.attemptsByTool.get(record.call.tool);
      return claim(record, claimId, attempts ?? record.maxAttempts);
    });
    const record = this.#record;
    return record?.leased && record.claimId === claimId ? record : undefined;
  }

  #startTool(record: TaskRecord) {
    const { signal } = this.#tool;
    const save = (key: string, change: Change) => {
      if (!signal.aborted) void this.#save(key, fence(record, change));
    };
    const questions = new Questions(record.questions, signal, (question) => {
      save(`ask ${question.key}`, (current) => addQuestion(current, question));
      this.#allotment.pause();
    });
    this.#questions = questions;
    this.#options.feed.watch(record, signal, (latest) => {
      if (!latest || !isHeld(latest, record)) {
        this.#tool.abort(explainLoss(latest, this.#record ?? record));
        return;
      }
      this.#record = latest;
      if (questions.areAnsweredBy(latest.questions))
        this.#allotment.resume(() => questions.deliver(latest.questions));
    });
    const status = (message: string) =>
      save("status", (current) => setStatus(current, message));
    return this.#options.work(record, { signal, status, ask: questions.ask });
  }

  /**
   * Resolves once this change and all earlier ones are stored, or the run has
   * given up on storing them.
   */
  #save(key: string, change: Change) {
    this.#unsaved.set(key, change);
    return (this.#saving ??= this.#writeUnsaved());
  }

  /**
   * Writes all waiting changes in one update, and retries until the task
   * expires or the store closes.
   */
  async #writeUnsaved() {
    const { closed, heartbeatMs, leaseMs, onError } = this.#options;
    let failingSince: number | undefined;
    // Waiting one tick lets questions that are asked together be stored in one
    // write.
    await Promise.resolve();
    while (this.#unsaved.size > 0 && !closed.aborted) {
      const changes = [...this.#unsaved];
      try {
        await this.#write((record) =>
          changes.reduce((current, [, change]) => change(current), record),
        );
        failingSince = undefined;
        for (const [key, change] of changes)
          if (this.#unsaved.get(key) === change) this.#unsaved.delete(key);
        if (this.#unsaved.size === 1 && this.#unsaved.has("status"))
          await sleep(Math.min(this.#statusWrites++, MAX_STATUS_PAUSE_MS));
      } catch (error) {
        if (failingSince === undefined) onError(error, this.#record);
        failingSince ??= Date.now();
        if (this.#record && hasExpired(this.#record)) break;
        const isLasting = Date.now() - failingSince > leaseMs;
        if (isLasting && error instanceof RefusedWrite)
          await this.#giveUp(error);
        await sleep(heartbeatMs);
      }
    }
    this.#saving = undefined;
  }

  /**
   * Fails the task if the database keeps refusing the tool's output. This small
   * write may succeed, and otherwise the client would wait until the task
   * expired.
   */
  async #giveUp(error: RefusedWrite) {
    const message = `The tool's output could not be stored, because ${error.publicReason}.`;
    const data = { reason: "unstorable" };
    await this.#write((record) => fail(record, message, data)).catch(() => {});
  }

  async #write(change: Change) {
    const { update, leaseMs } = this.#options;
    const known = this.#record;
    this.#record = await update(this.taskId, change, { known, leaseMs });
  }
}

function explainLoss(latest: TaskRecord | undefined, before: TaskRecord) {
  if (!latest && hasExpired(before))
    return toAbortError("The task has expired.");
  if (!latest || latest.outcome?.status === "cancelled")
    return toAbortError("The task was cancelled.");
  return latest.outcome ? ENDED : toAbortError("The task has moved elsewhere.");
}
