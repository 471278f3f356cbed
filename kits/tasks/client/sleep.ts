import { LONGEST_DELAY_MS, raceWithSignal } from "#runtime/waiting.js";

/** Waits, or rejects when the signal aborts. It uses nothing of Node, as the client may run in a browser. */
export async function sleep(ms: number, signal: AbortSignal) {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.min(ms, LONGEST_DELAY_MS));
  });
  await raceWithSignal(elapsed, signal).finally(() => clearTimeout(timer));
}
