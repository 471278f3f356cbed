import type { Fields } from "../extension.js";
import { schedule } from "../waiting.js";
import { weighJson } from "./budget.js";
import { INTERNAL_ERROR, rpcError, type RpcError } from "./errors.js";
import type { Message, Send } from "./plugin.js";

/** How many notifications may wait for one client's stream. */
const MAX_WAITING = 10_000;

/** How many bytes the transport gets before the client has read any. It is small because the transport copies them for each stream. */
const WINDOW = 16 * 1024;

/** About what a stream needs to remember one notification, apart from its params. */
const ENTRY_BYTES = 512;

/** How often a stream looks for room for a large notification, and for how long. */
const RETRY_MS = 25;
const MAX_RETRIES = 2400;

/** The notifications that wait for one stream, in order. */
export type Backlog = {
  /** Resolves when the client has kept up with this one, or the backlog has closed. */
  send: Send;
  /** Resolves when the transport has all that was sent, or the backlog has closed. */
  flush(): Promise<void>;
  isEmpty(): boolean;
  /** Drops what waits, and all that is sent later. */
  close(): void;
};

export type BacklogOptions = {
  /** The caller's key. Undefined where the host has verified no caller. */
  caller: string | undefined;
  /** Counts the copy that the transport makes of a notification, or says false if there is no room for it just now. */
  reserve: (length: number) => boolean;
  /** Gives a notification to the transport, and resolves when the client has read it. */
  deliver: Send;
  /** The backlog was closed for its size, so the stream must end with an error. `read` resolves when the client has read the rest. */
  overflowed: (error: RpcError, read: Promise<void>) => void;
};

/** The backlogs of one server, which share a budget. */
export type Backlogs = { open(options: BacklogOptions): Backlog };

type Waiting = {
  caller: string | undefined;
  bytes: number;
  overflow(): void;
};

/** A published notification waits for many streams, and its params are in memory once. */
type Payload = { length: number; bytes: number; waitingFor: number };

/**
 * When the backlogs pass `maxBytes` together, the longest backlog of the caller with the most bytes waiting is closed.
 * Refusing the newest notification instead would make a client that keeps up suffer for one that does not.
 */
export function createBacklogs(maxBytes: number): Backlogs {
  const payloads = new WeakMap<Fields, Payload>();
  const behind = new Set<Waiting>();
  let total = 0;

  const weigh = ({ params }: Message): Payload => {
    const known = payloads.get(params);
    if (known) return known;
    const text = JSON.stringify(params);
    const payload = {
      length: text.length,
      bytes: weighJson(text),
      waitingFor: 0,
    };
    payloads.set(params, payload);
    return payload;
  };

  function open({
    caller,
    reserve,
    deliver,
    overflowed,
  }: BacklogOptions): Backlog {
    const queue: { message: Message; sent: () => void }[] = [];
    const flushes: (() => void)[] = [];
    let unread = 0;
    let lastDelivery = Promise.resolve();
    let closed = false;
    let retries = 0;
    let cancelRetry: (() => void) | undefined;
    const waiting: Waiting = {
      caller,
      bytes: 0,
      overflow() {
        close();
        const message =
          "The client fell too far behind, and missed notifications";
        overflowed(
          rpcError(INTERNAL_ERROR, message, { reason: "overflow" }),
          lastDelivery,
        );
      },
    };

    const count = (message: Message, change: 1 | -1): void => {
      const payload = weigh(message);
      const before = Math.sign(payload.waitingFor);
      payload.waitingFor += change;
      total += (Math.sign(payload.waitingFor) - before) * payload.bytes;
      total += change * ENTRY_BYTES;
      waiting.bytes += change * (payload.bytes + ENTRY_BYTES);
      if (waiting.bytes > 0) return void behind.add(waiting);
      behind.delete(waiting);
      for (const flushed of flushes.splice(0)) flushed();
    };
    const hand = (message: Message): Promise<void> => {
      const bytes = weigh(message).bytes + ENTRY_BYTES;
      unread += bytes;
      return (lastDelivery = deliver(message).then(() => {
        unread -= bytes;
        advance();
      }));
    };
    const advance = (): void => {
      cancelRetry?.();
      while (unread < WINDOW && queue[0]) {
        const { message, sent } = queue[0];
        if (!reserve(weigh(message).length)) {
          if (++retries > MAX_RETRIES) waiting.overflow();
          else cancelRetry = schedule(RETRY_MS, advance);
          return;
        }
        retries = 0;
        queue.shift();
        void hand(message).then(sent);
        count(message, -1);
      }
    };
    const close = (): void => {
      closed = true;
      cancelRetry?.();
      for (const { message, sent } of queue.splice(0)) {
        count(message, -1);
        sent();
      }
    };

    return {
      send(message) {
        if (closed) return Promise.resolve();
        return new Promise((sent) => {
          queue.push({ message, sent });
          count(message, 1);
          if (queue.length === 1) advance();
          if (queue.length > MAX_WAITING) waiting.overflow();
          while (total > maxBytes) findLongest(behind)?.overflow();
        });
      },
      flush: () =>
        new Promise((flushed) =>
          queue.length === 0 ? flushed() : flushes.push(flushed),
        ),
      isEmpty: () => queue.length === 0,
      close,
    };
  }
  return { open };
}

/** The longest backlog of the caller for whom the most is waiting. */
function findLongest(behind: Iterable<Waiting>): Waiting | undefined {
  const byCaller = new Map<string | undefined, number>();
  for (const { caller, bytes } of behind)
    byCaller.set(caller, (byCaller.get(caller) ?? 0) + bytes);
  const sum = ({ caller }: Waiting) => byCaller.get(caller) ?? 0;
  return [...behind].sort((a, b) => sum(b) - sum(a) || b.bytes - a.bytes)[0];
}
