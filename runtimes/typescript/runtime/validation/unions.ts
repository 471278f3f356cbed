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

export function anyOf(run: Run, value: unknown, branches: Check[]): void {
  let failures: PendingIssue[][] | undefined;
  for (const branch of branches) {
    const faults = attempt(run, value, branch);
    if (!faults) return;
    (failures ??= []).push(faults);
  }
  blameClosest(run, failures ?? []);
}

export function oneOf(run: Run, value: unknown, branches: Check[]): void {
  const failures = branches
    .map((branch) => attempt(run, value, branch))
    .filter((faults) => faults !== undefined);
  const passed = branches.length - failures.length;
  if (passed === 0) blameClosest(run, failures);
  // Closed alternatives overlap once each allows the keys of the others.
  else if (passed > 1 && !run.allowsUnknownKeys)
    fail(run, `must match one alternative, not ${passed}`);
}

const MAX_SUMMARY = 300;

/** Reports the branch that the value was most likely meant for, or each one's first complaint if that is unclear. */
function blameClosest(run: Run, failures: PendingIssue[][]): void {
  const [closest = []] = failures.sort(compareCloseness);
  const tied = failures.filter(
    (faults) => compareCloseness(faults, closest) === 0,
  );
  const complaints = new Set(
    tied.flatMap((all) => all.slice(0, 1).map(describe)),
  );
  if (complaints.size === 1) {
    for (const fault of closest) record(run, fault);
    return;
  }
  const summary = `must match an alternative: ${[...complaints].join(", or ")}`;
  const message =
    summary.length > MAX_SUMMARY
      ? `${summary.slice(0, MAX_SUMMARY)}…`
      : summary;
  record(run, { message, reach: measureReach(closest) });
}

function compareCloseness(a: PendingIssue[], b: PendingIssue[]): number {
  return measureReach(b) - measureReach(a) || a.length - b.length;
}

function measureReach(faults: PendingIssue[]): number {
  return Math.min(...faults.map((fault) => fault.reach));
}

function describe(fault: PendingIssue): string {
  const { path, message } = toIssue(fault);
  return `${path.length > 0 ? path.join(".") : "it"} ${message}`;
}
