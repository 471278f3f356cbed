import type { Lease } from "../server/budget.js";
import { INTERNAL_ERROR, rpcError, type RpcError } from "../server/errors.js";

// An answer stays in memory until its client has read it, so a large one counts against its caller's budget.

/** A smaller answer fits into the socket's own buffer. */
export const LARGE_ANSWER_BYTES = 64 * 1024;

/** Adds an answer to its request's lease. Returns the error to send in its place, if earlier ones have used up the budget. */
export function chargeAnswer(
  lease: Lease,
  length: number,
): RpcError | undefined {
  const shortage = lease.overdraw(length);
  if (!shortage) return undefined;
  return rpcError(
    INTERNAL_ERROR,
    `The request was served, but its result was not sent, because the ${shortage} has too many large answers that are yet to be read`,
    { reason: "overflow" },
  );
}

export function isStream({ headers }: Response): boolean {
  return headers.get("content-type")?.startsWith("text/event-stream") ?? false;
}

/** The same response, which keeps a lease until it has been read or its client has left. */
export function holdUntilRead(
  response: Response,
  lease: Lease,
  gone: AbortSignal,
): Response {
  const reader = response.body?.getReader() as
    ReadableStreamDefaultReader<Uint8Array> | undefined;
  if (!reader) return response;
  let isHeld = true;
  const release = (): void => {
    if (isHeld) lease.release();
    isHeld = false;
  };
  lease.retain();
  if (gone.aborted) release();
  gone.addEventListener("abort", release, { once: true });
  let rest: Uint8Array | undefined;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    // It passes on small copies, since whoever takes a whole answer at once would seem to have read it.
    async pull(stream) {
      rest ??= (
        await reader.read().catch((error: unknown) => {
          release();
          throw error;
        })
      ).value;
      if (!rest) {
        release();
        return stream.close();
      }
      const isLast = rest.length <= LARGE_ANSWER_BYTES;
      const piece = rest.slice(0, LARGE_ANSWER_BYTES);
      rest = isLast ? undefined : rest.subarray(LARGE_ANSWER_BYTES);
      stream.enqueue(piece);
    },
    cancel(reason) {
      release();
      return reader.cancel(reason);
    },
  };
  return new Response(
    new ReadableStream(source, { highWaterMark: 0 }),
    response,
  );
}
