/** Scenarios of the official conformance suite, and the program that they test. */
export type Suite = {
  /** How many checks each scenario must pass. A scenario that is skipped exits with 0, so only the count tells. */
  scenarios: Record<string, number>;
  /** The same for all the scenarios of a revision, which the suite's program runs in one go. */
  requirements?: Record<string, Record<string, number>>;
  /** The ids of the checks that warn of a recommendation which is not followed on purpose. */
  acceptedWarnings?: string[];
  /** How many of a scenario's first successes come from setting up the test, and are not counted. */
  setupChecks?: number;
  /** What the suite needs and this machine does not have. It is then skipped, except in CI. */
  lacks?: string | undefined;
  /** Starts what is under test. `args` picks the suite's side: `server --url URL` or `client --command COMMAND`. */
  start(): Promise<{ args: string[]; stop?(): Promise<void> }>;
};
