import { execSync } from "node:child_process";

/**
 * Runs once before the tests, so that they start the command that users get, as the source now is.
 * `SKIP_BUILD=1` keeps the last build, for someone who reruns a test after editing only that test.
 */
export function setup() {
  if (process.env["SKIP_BUILD"]) return;
  execSync("npm run --silent build", { stdio: "inherit" });
  // Each project of vitest.config.ts runs this file, and one build serves them all.
  process.env["SKIP_BUILD"] = "1";
}
