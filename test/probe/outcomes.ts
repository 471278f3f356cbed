/** The checks with one outcome, each as `subject name: detail`. */
export function listChecks(outcome: string, { checks }) {
  return checks
    .filter((check) => check.outcome === outcome)
    .map(({ subject, name, detail }) => `${subject} ${name}: ${detail}`);
}

/** The checks that passed, each as `subject name`. */
export function listPassed(report) {
  return listChecks("passed", report).map((line) => line.split(":")[0]);
}
