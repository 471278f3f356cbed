import type { Lease, Shortage } from "../server/budget.js";
import { INTERNAL_ERROR, rpcError, type RpcError } from "../server/errors.js";

/** A smaller message fits into the socket's own buffer, and is not counted. */
const LARGE_BYTES = 64 * 1024;

/** What a response has yet to give its client. It stays in memory until it is read, so it counts against its request's lease. */
export type Unread = {
  /** Counts a message of this length, unless earlier ones have used up the budget. */
  add(length: number): Shortage | undefined;
  /** The response, which keeps the lease until it has been read or its client has left. */
  hold(response: Response, gone: AbortSignal, isBatch: boolean): Response;
};

export function countUnread(lease: Lease): Unread {
  let unread = 0;
  const onRead = (bytes: number): void => {
    const counted = Math.min(bytes, unread);
    unread -= counted;
    lease.grow(-counted);
  };
  return {
    add(length) {
      if (length <= LARGE_BYTES) return undefined;
      const shortage = lease.overdraw(length);
      if (!shortage) unread += length;
      return shortage;
    },
    hold(response, gone, isBatch) {
      // What a stream will carry is not yet known.
      if (!response.body || (unread === 0 && !isStream(response)))
        return response;
      let isHeld = true;
      const release = (): void => {
        if (isHeld) lease.release();
        isHeld = false;
      };
      lease.retain();
      if (gone.aborted) release();
      gone.addEventListener("abort", release, { once: true });
      const body = response.body as ReadableStream<Uint8Array>;
      // The SDK keeps every answer of a batch until the last, even once it has been read.
      const watched = watchReading(body, isBatch ? () => {} : onRead, release);
      return new Response(watched, response);
    },
  };
}

/** What a client gets in place of an answer that there is no room for. */
export function createUnsentAnswerError(shortage: Shortage): RpcError {
  return rpcError(
    INTERNAL_ERROR,
    `The request was served, but its result was not sent, because the ${shortage} has too many large answers that are yet to be read`,
    { reason: "overflow" },
  );
}

export function isStream({ headers }: Response): boolean {
  return headers.get("content-type")?.startsWith("text/event-stream") ?? false;
}

/** Passes a body on in small pieces. If the HTTP server took a whole message at once, it would count as read before the client had it. */
function watchReading(
  body: ReadableStream<Uint8Array>,
  onRead: (bytes: number) => void,
  onEnd: () => void,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  reader.closed.catch(onEnd);
  let chunk: Uint8Array | undefined;
  let offset = 0;
  return new ReadableStream<Uint8Array>(
    {
      async pull(stream) {
        chunk ??= (await reader.read()).value;
        if (!chunk) {
          onEnd();
          stream.close();
          return;
        }
        const piece = chunk.slice(offset, (offset += LARGE_BYTES));
        // A message is in memory as a whole until its last piece has gone.
        if (offset >= chunk.length) {
          if (chunk.length > LARGE_BYTES) onRead(chunk.length);
          [chunk, offset] = [undefined, 0];
        }
        stream.enqueue(piece);
      },
      cancel(reason) {
        onEnd();
        return reader.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
}
