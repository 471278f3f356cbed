/** One thing that is wrong with a value. `path` leads from the root to the place. */
export type Issue = {
  readonly message: string;
  readonly path: readonly (string | number)[];
};

/** An issue that has no path yet. Each enclosing level wraps it with its key as the check returns, so no path is built for a valid value. */
export type PendingIssue = {
  /** A function if the message is costly to build, since a union discards the issues of most of its members. */
  message: string | (() => string);
  /** How far into the value the check came: two for each level entered, and one for a missing key. */
  reach: number;
  key?: string | number;
  inner?: PendingIssue;
};

/** The state of one call to `validate`. */
export type Run = {
  /** What is wrong with the value in hand. */
  issues: PendingIssue[] | undefined;
  depth: number;
  steps: number;
  /** The outcomes that took many steps, by check and value. */
  outcomes: Map<unknown, Map<unknown, PendingIssue[] | undefined>> | undefined;
  identify: ((value: unknown) => number) | undefined;
  /** Whether an integer past 2^53 fails where a schema needs an exact one, and then whether one has. */
  unsafeIntegers: "allow" | "refuse" | "refused";
  allowsUnknownKeys: boolean;
};

/** Tells the run what is wrong with a value. A general check, such as `arrayOf`, takes a detail. */
export type Check<Detail = void> = (
  run: Run,
  value: unknown,
  detail: Detail,
) => void;

export const MAX_DEPTH = 512;
const MAX_ISSUES = 100;
const STEPS_WORTH_KEEPING = 100;

export function startRun(): Run {
  return {
    issues: undefined,
    depth: 0,
    steps: 0,
    outcomes: undefined,
    identify: undefined,
    unsafeIntegers: "refuse",
    allowsUnknownKeys: false,
  };
}

/** Whether more issues would be dropped, so that there is no use in looking for them. */
export function isFull(run: Run): boolean {
  return run.issues?.length === MAX_ISSUES;
}

export function record(run: Run, issue: PendingIssue): void {
  if (!isFull(run)) (run.issues ??= []).push(issue);
}

/** Rejects the value in hand, or one of its keys. */
export function fail(
  run: Run,
  message: PendingIssue["message"],
  key?: string,
): void {
  record(
    run,
    key === undefined ? { message, reach: 0 } : { message, reach: 1, key },
  );
}

/** Goes a level deeper. Past the limit it throws and ends the run, since an ordinary issue would count as a success under `not`. */
export function descend(run: Run): void {
  if (++run.depth > MAX_DEPTH) throw new RangeError("Nested too deeply");
}

/**
 * Runs a check apart and returns its issues. Costly outcomes are kept, because
 * the members of a recursive union would repeat them at every level.
 */
export function attempt<Detail>(
  run: Run,
  value: unknown,
  check: Check<Detail>,
  detail?: Detail,
): PendingIssue[] | undefined {
  const known = run.outcomes?.get(check);
  if (known?.has(value)) return known.get(value);

  const outer = run.issues;
  const start = run.steps++;
  run.issues = undefined;
  check(run, value, detail as Detail);
  const issues = run.issues;
  run.issues = outer;

  if (run.steps - start > STEPS_WORTH_KEEPING && detail === undefined) {
    keep(run, value, check, issues);
  }
  return issues;
}

function keep(
  run: Run,
  value: unknown,
  check: unknown,
  issues?: PendingIssue[],
) {
  run.outcomes ??= new Map();
  const known = run.outcomes.get(check) ?? new Map<unknown, typeof issues>();
  run.outcomes.set(check, known.set(value, issues));
}

/** Applies a check that one value may reach by very many routes. */
export function once(run: Run, value: unknown, check: Check): void {
  for (const issue of attempt(run, value, check) ?? []) record(run, issue);
}

/** Checks a field or an item of the value in hand. */
export function enter<Detail>(
  run: Run,
  key: string | number,
  inner: unknown,
  check: Check<Detail>,
  detail?: Detail,
): void {
  descend(run);
  const issues = attempt(run, inner, check, detail);
  run.depth--;
  if (issues) recordUnder(run, key, issues);
}

function recordUnder(
  run: Run,
  key: string | number,
  issues: PendingIssue[],
): void {
  for (const inner of issues) {
    record(run, { message: inner.message, reach: inner.reach + 2, key, inner });
  }
}

export function toIssue(issue: PendingIssue): Issue {
  const path = [];
  for (
    let at: PendingIssue | undefined = issue;
    at?.key !== undefined;
    at = at.inner
  ) {
    path.push(at.key);
  }
  const { message } = issue;
  return { message: typeof message === "string" ? message : message(), path };
}
