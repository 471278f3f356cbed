// Vitest runs this before the tests, once for each project. The first does the
// work, and leaves a variable in the environment that tells the others so.
import { execSync } from "node:child_process";
import type { TestProject } from "vitest/node";
import { canStartCluster, startCluster } from "./postgres.js";

export async function setup({ vitest }: TestProject) {
  build();
  // A single file starts a cluster of its own, and only if it needs one.
  const isShared = vitest.state.getPaths().length > 1;
  if (process.env.DATABASE_URL || !isShared || !canStartCluster) return;
  const cluster = await startCluster();
  process.env.DATABASE_URL = cluster.url;
  return () => cluster.stop();
}

/**
 * Tests start the command that users get, so it is built from the source as it is now.
 * `SKIP_BUILD=1` keeps the last build, for someone who reruns a test after editing only that test.
 */
function build() {
  if (process.env.SKIP_BUILD) return;
  execSync("npm run --silent build", { stdio: "inherit" });
  process.env.SKIP_BUILD = "1";
}
