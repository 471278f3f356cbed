import {
  attempt,
  fail,
  toIssue,
  record,
  type Check,
  type PendingIssue,
  type Run,
} from "./run.js";

export function matches(run: Run, value: unknown, check: Check): boolean {
  return !attempt(run, value, check);
}

export function anyOf(run: Run, value: unknown, members: Check[]): void {
  let failures: PendingIssue[][] | undefined;
  for (const member of members) {
    const issues = attempt(run, value, member);
    if (!issues) return;
    (failures ??= []).push(issues);
  }
  blameClosest(run, failures ?? []);
}

export function oneOf(run: Run, value: unknown, members: Check[]): void {
  const failures = members
    .map((member) => attempt(run, value, member))
    .filter((issues) => issues !== undefined);
  const passed = members.length - failures.length;
  if (passed === 0) blameClosest(run, failures);
  // Closed alternatives overlap once each allows the keys of the others.
  else if (passed > 1 && !run.allowsUnknownKeys)
    fail(run, `must match one alternative, not ${passed}`);
}

const MAX_SUMMARY = 300;

/** Reports the issues of the member that the value was most likely meant for. If several are equally close, it reports the first issue of each. */
function blameClosest(run: Run, failures: PendingIssue[][]): void {
  const [closest = []] = failures.sort(compareCloseness);
  const tied = failures.filter(
    (issues) => compareCloseness(issues, closest) === 0,
  );
  const firstIssues = new Set(
    tied.flatMap((all) => all.slice(0, 1).map(describe)),
  );
  if (firstIssues.size === 1) {
    for (const issue of closest) record(run, issue);
    return;
  }
  const summary = `must match an alternative: ${[...firstIssues].join(", or ")}`;
  const message =
    summary.length > MAX_SUMMARY
      ? `${summary.slice(0, MAX_SUMMARY)}…`
      : summary;
  record(run, { message, reach: measureReach(closest) });
}

function compareCloseness(a: PendingIssue[], b: PendingIssue[]): number {
  return measureReach(b) - measureReach(a) || a.length - b.length;
}

function measureReach(issues: PendingIssue[]): number {
  return Math.min(...issues.map((issue) => issue.reach));
}

function describe(issue: PendingIssue): string {
  const { path, message } = toIssue(issue);
  return `${path.length > 0 ? path.join(".") : "it"} ${message}`;
}
