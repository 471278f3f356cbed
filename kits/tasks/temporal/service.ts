import type { Client } from "@temporalio/client";
import {
  INTERNAL_ERROR,
  invalidParams,
  rpcError,
  toError,
} from "#runtime/server/errors.js";
import type { ErrorContext, Report } from "#runtime/server/report.js";
import { raceWithSignal } from "#runtime/waiting.js";

type CallOptions = {
  /** Without a deadline, Temporal's client would retry for most of a minute. */
  deadlineMs?: number;
  /** What the client is told to do if Temporal does not answer. */
  advice?: string;
};

const REPORT_INTERVAL_MS = 60_000;

const INVALID_ARGUMENT = 3;
/** The gRPC codes CANCELLED, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED and UNAVAILABLE. */
const UNAVAILABLE_CODES: unknown[] = [1, 4, 8, 14];

/** An error and its causes. They are told apart by name, since a project may have two copies of Temporal's packages. */
export function listCauses(error: unknown): Error[] {
  return error instanceof Error ? [error, ...listCauses(error.cause)] : [];
}

export function isNotFound(error: unknown) {
  return toError(error).name === "WorkflowNotFoundError";
}

/** Calls Temporal with a deadline, and turns an outage into an error that an MCP client may see. */
export class Service {
  readonly client: Client;
  readonly #report: Report;
  readonly #reported = new Set<string>();

  constructor(client: Client, report: Report) {
    this.client = client;
    this.#report = report;
  }

  async call<T>(
    send: () => Promise<T>,
    { deadlineMs = 5000, advice = "Try again later." }: CallOptions = {},
  ) {
    // Temporal's client can sleep past its deadline between retries, so a timer
    // enforces the deadline too.
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), deadlineMs);
    try {
      const sent = this.client.withDeadline(Date.now() + deadlineMs, send);
      return await raceWithSignal(sent, late.signal);
    } catch (error) {
      const cause: Error & { code?: unknown } =
        listCauses(error).at(-1) ?? toError(error);
      if (cause.code === INVALID_ARGUMENT && /size exceeds/.test(cause.message))
        throw invalidParams("The request is too large for Temporal.", {
          reason: "too_large",
        });
      const isAway =
        UNAVAILABLE_CODES.includes(cause.code) ||
        cause.name === "NamespaceNotFoundError";
      if (!isAway && !late.signal.aborted) throw error;
      const why = late.signal.aborted
        ? `no answer in ${deadlineMs} ms`
        : cause.message;
      this.reportOnce("away", `Temporal is unavailable: ${why}`, {
        cause: error,
      });
      const message = `Temporal, which runs this server's tasks, is unavailable. ${advice}`;
      throw rpcError(INTERNAL_ERROR, message, { reason: "unavailable" });
    } finally {
      clearTimeout(timer);
    }
  }

  /**
   * Reports each `subject` at most once a minute, since every poll would hit
   * the same error again.
   */
  reportOnce(
    subject: string,
    message: string,
    { cause, ...context }: ErrorContext & { cause?: unknown },
  ) {
    if (this.#reported.has(subject)) return;
    this.#reported.add(subject);
    setTimeout(
      () => this.#reported.delete(subject),
      REPORT_INTERVAL_MS,
    ).unref();
    this.#report(new Error(message, { cause }), context);
  }
}
