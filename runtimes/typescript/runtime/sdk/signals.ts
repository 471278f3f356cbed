/// <reference types="node" />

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
