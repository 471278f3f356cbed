// The one way through a server. Every request and every notification of a client passes these
// stages in this order, on every host and on every connection, modern or legacy.
//
//   1. authenticate        A guard verifies the token, before any of the body is read.
//   2. read within limits  The body is read and parsed while it fits its caller's budget (sdk/body.ts).
//   3. normalise           A legacy message becomes the modern one that means the same (sdk/legacy/),
//                          and a URI gets the spelling by which its resource is then found.
//   4. negotiate           What the server offers meets what the client declares.
//   5. check params
//   6. around              Each plugin's rule may refuse, answer or change the request.
//   7. handle
//   8. check and decorate the result
//   9. answer              An unexpected error is reported, and its text is kept from the client.
//
// The first two need the transport, so the host makes them, and then calls `serveRequest`.
// A kind of request says what it does at a stage, in an `Operation`. It cannot skip or reorder one.

import type { Fields } from "../extension.js";
import { runAround } from "./around.js";
import { toPublicError, type Report, type RpcError } from "./errors.js";
import type { Negotiation } from "./negotiation.js";
import { decorateToolResult } from "./tool-results.js";
import { normaliseUris, type UriOwners } from "./uris.js";

/** One message that a host has authenticated and read. */
export type Arrival = UriOwners & {
  /** As they are on the wire in 2026-07-28. */
  params: Fields;
  /** Aborts when the client has cancelled the request, or left. */
  signal: AbortSignal;
  /** The requests of a batch take turns, since their results together may not fit in memory. */
  turn?: Promise<void> | undefined;
  negotiate(): Negotiation;
  report: Report;
  /** Resolves when the notifications of this request have gone out, so that none is left behind its answer. */
  flush?(): Promise<void> | undefined;
  /** Is told of the error with which a plugin, or one of these stages, fails the request. */
  failed?(error: RpcError): void;
};

/** What one kind of request does at each stage. */
export type Operation = {
  /** Its name in 2026-07-28, under which `around` knows it. */
  method: string;
  /** Throws unless the negotiation allows the request. */
  admit?(negotiation: Negotiation): void;
  /** Throws -32602 for malformed params. */
  checkParams?(params: Fields, negotiation: Negotiation): void;
  handle(params: Fields, negotiation: Negotiation): Promise<Fields>;
  /** Gives the result as it is sent, or throws if it must not be. */
  checkResult?(result: Fields, negotiation: Negotiation): Fields;
  /** Whether an error goes to the client as it is, as those of the author's own server do. */
  isPublic?(error: unknown): boolean;
};

/** Passes one message through stages 3 to 9. */
export async function serveRequest(
  arrival: Arrival,
  operation: Operation,
): Promise<Fields> {
  const { method } = operation;
  try {
    if (arrival.turn) {
      await arrival.turn;
      arrival.signal.throwIfAborted();
    }

    // 3. Normalise.
    const params = await normaliseUris(method, arrival.params, arrival);

    // 4. Negotiate.
    const negotiation = arrival.negotiate();
    operation.admit?.(negotiation);

    // 5. Check params.
    operation.checkParams?.(params, negotiation);

    // 6 and 7. Pass each `around`, and handle. The params that one `around` passes on are normalised for the next.
    let handled = params;
    let result = await runAround(method, params, negotiation, {
      normalise: (changed) => normaliseUris(method, changed, arrival),
      handle: (changed, current) =>
        operation.handle((handled = changed), current),
    });

    // 8. Check and decorate the result. What a decorator makes is checked too.
    if (method === "tools/call")
      result = await decorateToolResult(result, handled["name"], negotiation);
    if (operation.checkResult)
      result = operation.checkResult(result, negotiation);

    // 9. Answer.
    await arrival.flush?.();
    return result;
  } catch (error) {
    await arrival.flush?.();
    // What a cancelled handler throws is not reported, and nobody gets its answer.
    if (arrival.signal.aborted || operation.isPublic?.(error)) throw error;
    const failure = toPublicError(error, arrival.report);
    arrival.failed?.(failure);
    throw failure;
  }
}
