/** A longer delay overflows a timer, which then fires at once. */
export const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** Throws unless an option is a delay that a timer can hold. */
export function assertDelay(option: string, ms: number): void {
  if (ms >= 0 && ms <= LONGEST_DELAY_MS) return;
  throw new RangeError(
    `${option} must be a number from 0 to ${LONGEST_DELAY_MS}, not ${ms}.`,
  );
}

/**
 * Aborts a controller when a signal aborts. Returns a function that stops following the signal.
 * On Node 20, `AbortSignal.any` would leak memory on a long-lived signal with each call.
 */
export function abortWith(
  controller: AbortController,
  signal: AbortSignal | undefined,
): () => void {
  const abort = () => controller.abort(signal?.reason);
  if (signal?.aborted) abort();
  else signal?.addEventListener("abort", abort);
  return () => signal?.removeEventListener("abort", abort);
}

/** The outcome of `work`, unless the signal aborts first. The work itself goes on. */
export async function raceWithSignal<T>(
  work: T | Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  let abort = () => {};
  const aborted = new Promise<never>((_, reject) => {
    abort = () => reject(signal.reason as Error);
  });
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  try {
    return await Promise.race([aborted, work]);
  } finally {
    signal.removeEventListener("abort", abort);
  }
}

/** What the work gives, or undefined if it takes too long. Its signal aborts then. */
export async function runWithTimeout<T>(
  ms: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), ms);
  const late = new Promise<undefined>((resolve) =>
    deadline.signal.addEventListener("abort", () => resolve(undefined)),
  );
  try {
    return await Promise.race([work(deadline.signal), late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Calls a function after a delay, without keeping a process of Node running. Returns a function that cancels it. */
export function schedule(ms: number, act: () => void): () => void {
  const timer = setTimeout(act, ms);
  (timer as { unref?(): void }).unref?.();
  return () => clearTimeout(timer);
}

/** Gives a function that runs work in the order given, and no more than `limit` at once. */
export function takeTurns(
  limit: number,
): <T>(work: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (work) => {
    if (running < limit) running++;
    else await new Promise<void>((start) => waiting.push(start));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else running--;
    }
  };
}
