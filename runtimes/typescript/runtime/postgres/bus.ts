import type { ServerEventBus } from "@modelcontextprotocol/server";
import { outsideRequests } from "../server/async-context.js";
import type { Bus } from "../server/bus.js";
import { guardReport, toError } from "../server/errors.js";
import { LONGEST_DELAY_MS, raceWithSignal } from "../waiting.js";
import {
  openDatabase,
  type Database,
  type DatabaseOptions,
  type Driver,
} from "./database.js";
import { openEventLog, type Cursor, type EventLog } from "./event-log.js";

// A bus on a log in PostgreSQL. Any role may send a NOTIFY, so one only makes the bus read the log, and never carries an event.

/** How many bytes of events may wait to be written. The event that crosses this line is still taken. */
const WAITING_BYTES = 32 * 2 ** 20;

/** About how many bytes of events are written at once. */
const BATCH_BYTES = 2 ** 20;

/** `pg` reads a value into one string, and fails outside any query if that is too long. */
const MAX_EVENT_BYTES = 128 * 2 ** 20;

/** How often the log is polled, with LISTEN and without. A failed step is tried again at the quicker pace. */
const POLL_MS = 1000;
const QUICK_POLL_MS = 100;

/** How long `close` tries to write what is waiting. */
const FLUSH_MS = 2000;

/** Any option of a `pg` pool may stand beside these. */
export type PostgresBusOptions = DatabaseOptions & {
  connectionString?: string | undefined;
  /** The instances of one server share a schema. Default: `mcp_bus`. */
  schema?: string | undefined;
  /** How long an instance may be cut off and still catch up. After that, subscriptions end with an error. One query may take a third of it. Default: 30,000. */
  outageMs?: number | undefined;
  /** Gets the start of each outage, and each loss of events. Default: `console.error`. */
  onerror?: ((error: Error) => void) | undefined;
  [poolOption: string]: unknown;
};

type BusEvent = Parameters<Bus["publish"]>[0];

/**
 * It fits a plugin's `subscriptions.bus` and the handler's `bus`, and one can serve them all.
 * `publish` throws if the event is not JSON or has more than 128 MiB, or if the bus is closed.
 */
export type PostgresBus = Bus &
  ServerEventBus & {
    isReady(): Promise<boolean>;
    /** Writes the events that are waiting, and disconnects. */
    close: () => Promise<void>;
  };

/**
 * Connects the instances of a server through PostgreSQL. `pg` is the default export of that package. It makes
 * its tables on first use. Events go through a table, and NOTIFY only says when to read it, so only a role that
 * may write the table can send one. With `listen: false`, the table is read ten times a second.
 *
 * Subscriptions end with an error, and legacy sessions are told that all they watch has changed, when:
 * - An instance is cut off for `outageMs`, or dies without `close`. It may have had events to write, so the
 *   other instances end their subscriptions too.
 * - More than 32 MiB of events wait at one instance to be written.
 * - The database no longer has an event that an instance has yet to read. It keeps events for twice `outageMs`,
 *   and no more than the last 256 MiB. A failover can lose some too.
 */
export function postgresBus(
  pg: Driver,
  options: string | PostgresBusOptions,
): Promise<PostgresBus> {
  const {
    schema = "mcp_bus",
    outageMs = 30_000,
    onerror = console.error,
    ...settings
  } = typeof options === "string" ? { connectionString: options } : options;
  // Timers and listeners must not keep the context of a request that happens to open the bus.
  return outsideRequests(async () => {
    if (
      !Number.isInteger(outageMs) ||
      outageMs < 1000 ||
      outageMs > LONGEST_DELAY_MS
    )
      throw new RangeError(
        `outageMs must be a whole number from 1000 to ${LONGEST_DELAY_MS}, not ${outageMs}.`,
      );
    // A connection that has died without a sign is replaced while there is still time to catch up.
    const timeouts = {
      query_timeout: outageMs / 3,
      connectionTimeoutMillis: outageMs / 3,
    };
    const database = openDatabase(pg, { ...timeouts, ...settings });
    try {
      const log = openEventLog(database.pool, schema, outageMs);
      await log.install();
      const start = await log.readHead();
      await log.join(0, false);
      return runBus(database, log, start, {
        outageMs,
        pollMs: settings.listen === false ? QUICK_POLL_MS : POLL_MS,
        report: guardReport((error) => onerror(error)),
      });
    } catch (cause) {
      await database.close();
      throw new Error(
        `Cannot open the bus in the PostgreSQL schema ${schema}: ${explain(cause)}`,
        { cause },
      );
    }
  });
}

/** A host name with several addresses fails with an error that has no message of its own. */
function explain(cause: unknown): string {
  return toError(cause instanceof AggregateError ? cause.errors[0] : cause)
    .message;
}

type Settings = {
  outageMs: number;
  pollMs: number;
  report: (thrown: unknown) => void;
};

/** Writes and reads in rounds, one at a time, until it is closed. */
function runBus(
  database: Database,
  log: EventLog,
  start: Cursor,
  { outageMs, pollMs, report }: Settings,
): PostgresBus {
  const writer = createWriter(log, outageMs / 6, report);
  const reader = createReader(log, start, report);
  let state: "open" | "closing" | "closed" = "open";
  let isConnected = true;

  let isWanted = false;
  let resume = (): void => {};
  const wake = (): void => {
    isWanted = true;
    resume();
  };
  let asked: Promise<boolean> | undefined;
  let answer: ((succeeded: boolean) => void) | undefined;
  /** Whether the next round to start succeeds. Those who ask at once share that round. */
  const nextRound = (): Promise<boolean> => {
    wake();
    return (asked ??= new Promise((resolve) => (answer = resolve)));
  };

  let outage: ReturnType<typeof setInterval> | undefined;
  const watchForOutage = (): void => {
    clearInterval(outage);
    outage = setInterval(() => {
      writer.discard(`it has been cut off for ${outageMs} ms`);
      reader.endAll();
    }, outageMs);
  };

  async function runRound(): Promise<boolean> {
    try {
      const hasMoreToWrite = await writer.write();
      const hasMoreToRead = await reader.read();
      isWanted ||= hasMoreToWrite || hasMoreToRead;
      return true;
    } catch (cause) {
      const message = `The bus cannot use PostgreSQL, and keeps trying: ${explain(cause)}`;
      if (isConnected && state !== "closed")
        report(new Error(message, { cause }));
      return false;
    }
  }

  /** After a failure it waits the whole delay even if it is woken, so that a busy publisher does not flood a database that is down. */
  const pause = () =>
    new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, isConnected ? pollMs : QUICK_POLL_MS);
      resume = () => {
        if (!isConnected) return;
        clearTimeout(timer);
        resolve();
      };
      if (isWanted) resume();
    });

  async function run(): Promise<void> {
    while (state !== "closed") {
      const tell = answer;
      asked = answer = undefined;
      isWanted = false;
      isConnected = await runRound();
      tell?.(isConnected);
      if (isConnected && state === "open") watchForOutage();
      await pause();
    }
    answer?.(false);
  }

  async function close(): Promise<void> {
    state = "closing";
    clearInterval(outage);
    const deadline = AbortSignal.timeout(FLUSH_MS);
    try {
      while (!writer.isDone()) await raceWithSignal(nextRound(), deadline);
      state = "closed";
      wake();
      await raceWithSignal(running.then(log.leave), deadline);
    } catch {
      // This instance stays in the table. The others end their subscriptions when its lease runs out.
      if (!writer.isDone()) writer.discard("it was closed while cut off");
    }
    state = "closed";
    wake();
    reader.endAll();
    await database.close();
  }

  database.listen(log.channel, { notified: wake, connected: wake });
  watchForOutage();
  const running = run();
  let closed: Promise<void> | undefined;
  return {
    publish(event: BusEvent) {
      if (state !== "open") throw new Error("The bus is closed.");
      writer.add(JSON.stringify(event));
      wake();
    },
    // The listeners of the SDK get every event, and pass over the kinds that they do not know.
    subscribe: reader.subscribe as PostgresBus["subscribe"],
    isReady: async () => state === "open" && isConnected && nextRound(),
    close: () => (closed ??= close()),
  };
}

/** Holds what was published until the log has it exactly once, or else tells every instance of the loss. */
function createWriter(
  log: EventLog,
  renewEveryMs: number,
  report: Settings["report"],
) {
  /** The last batch takes more events until it is full or is being written. */
  let batches: { events: string[]; bytes: number; isSealed?: true }[] = [];
  let waitingBytes = 0;
  let written = 0;
  let hasLost = false;
  let isRejoining = false;
  let renewAt = performance.now() + renewEveryMs;

  /** `discard` can run during any `await`, so this is asked again after each. */
  const mustRejoin = (): boolean => hasLost || isRejoining;

  function discard(reason: string): void {
    if (!hasLost)
      report(
        new Error(
          `The bus may have lost events, because ${reason}. Subscriptions end with an error.`,
        ),
      );
    hasLost = true;
    batches = [];
    waitingBytes = 0;
  }

  async function rejoin(): Promise<void> {
    // This skips a number, so that an append which is still on its way is refused.
    written += 2;
    hasLost = false;
    isRejoining = true;
    await log.install();
    await log.join(written, true);
    isRejoining = false;
  }

  async function renew(expected: number): Promise<boolean> {
    const isKnown = (await log.renew()) === expected;
    if (!isKnown) discard("the database has lost track of this instance");
    return isKnown;
  }

  return {
    discard,
    isDone: () => batches.length === 0 && !mustRejoin(),

    add(event: string): void {
      const bytes = Buffer.byteLength(event);
      if (bytes > MAX_EVENT_BYTES)
        throw new RangeError(
          `An event of ${bytes} bytes is too large for the bus, which takes ${MAX_EVENT_BYTES}.`,
        );
      if (waitingBytes >= WAITING_BYTES)
        discard(`more than ${WAITING_BYTES} bytes were waiting to be written`);
      let last = batches.at(-1);
      if (!last || last.isSealed || last.bytes >= BATCH_BYTES)
        batches.push((last = { events: [], bytes: 0 }));
      last.events.push(event);
      last.bytes += bytes;
      waitingBytes += bytes;
    },

    /** Writes one batch, and renews the lease when that is due. Returns whether there is more to do. */
    async write(): Promise<boolean> {
      if (mustRejoin()) await rejoin();
      // Events that were published after a loss must not be read before the news of it.
      if (mustRejoin()) return true;
      const [batch] = batches;
      if (batch) {
        batch.isSealed = true;
        const number = written + 1;
        // If the answer to an earlier try was lost, the batch is there already.
        const isStored =
          (await log.append(number, `[${batch.events.join()}]`)) ||
          (await renew(number));
        if (!isStored || mustRejoin()) return true;
        written = number;
        batches.shift();
        waitingBytes -= batch.bytes;
      }
      if (performance.now() >= renewAt && (await renew(written))) {
        await log.sweep();
        renewAt = performance.now() + renewEveryMs;
      }
      return mustRejoin() || batches.length > 0;
    },
  };
}

/** Follows the chain of batches, and passes each event to this instance's listeners. */
function createReader(
  log: EventLog,
  start: Cursor,
  report: Settings["report"],
) {
  type Listener = { heard(event: BusEvent): void; missed(): void };
  const listeners = new Set<Listener>();
  let cursor = start;

  function tellAll(tell: (listener: Listener) => void): void {
    for (const listener of listeners) {
      try {
        tell(listener);
      } catch (error) {
        report(error);
      }
    }
  }
  const endAll = (): void => tellAll((listener) => listener.missed());

  function skipTo(end: Cursor): void {
    cursor = end;
    report(
      new Error(
        "The bus may have missed events, because an instance died or was cut off, or the database lost them. Subscriptions end with an error.",
      ),
    );
    endAll();
  }

  const subscribe: Bus["subscribe"] = (heard, missed = () => {}) => {
    const listener = { heard, missed };
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };

  return {
    subscribe,
    endAll,

    /** Reads one page. Returns whether there is more. */
    async read(): Promise<boolean> {
      const { page, end } = await log.read(cursor);
      const before = cursor;
      for (const { position, id, previous, events } of page) {
        if (previous !== cursor.id) break;
        for (const event of JSON.parse(events) as BusEvent[])
          tellAll((listener) => listener.heard(event));
        cursor = { position, id };
      }
      if (cursor === before && cursor.id !== end.id) skipTo(end);
      return cursor.id !== end.id;
    },
  };
}
