/// <reference types="node" />
import type { Server } from "node:http";

const QUIET_MS = 150;
const LONGEST_WAIT_MS = 1000;

/**
 * Resolves once connections have stopped arriving, or after a second.
 *
 * Closing a listener resets the connections in its queue. A proxy has already sent its requests on
 * those, and cannot tell the reset from a crash, so it must not repeat them. A closed server
 * therefore answers 503 until the proxy has turned away from it.
 */
export async function waitForQuiet(server: Server): Promise<void> {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  let arrivals = 0;
  server.on("connection", () => arrivals++).on("request", () => arrivals++);
  let seen: number;
  do {
    seen = arrivals;
    // A timer can run before the connections that came while the process was busy are accepted.
    await new Promise((resolve) =>
      setTimeout(() => setImmediate(resolve), QUIET_MS),
    );
  } while (arrivals > seen && performance.now() < deadline);
}

/** Closes a server on SIGINT and SIGTERM, until `closed` resolves. */
export function closeOnSignals(
  close: () => Promise<void>,
  closed: Promise<void>,
): void {
  const onSignal = (): void => void close();
  // A second Ctrl-C ends the process at once. SIGTERM often comes twice, from a supervisor and from npm.
  process.once("SIGINT", onSignal).on("SIGTERM", onSignal);
  void closed.then(() =>
    process.off("SIGINT", onSignal).off("SIGTERM", onSignal),
  );
}
