// Test files share a worker and its modules, so an `afterAll` at the top of a
// module that they import would run for the first of them only.

const steps: (() => unknown)[] = [];

/** Runs a step after the current test file. It may be called anywhere, also inside a test. */
export function onFileFinished(step: () => unknown) {
  steps.push(step);
}

/** Runs the steps, the latest first. */
export async function finishFile() {
  for (const step of steps.splice(0).reverse()) await step();
}
