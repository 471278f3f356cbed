import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { defaultExclude, defineConfig } from "vitest/config";

const RUNTIME = "test/runtime/**/*.test.ts";
const RELEASE = "test/release/**/*.test.ts";

export default defineConfig({
  test: {
    // Many tests start processes or the compiler. These limits only catch a hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Many tests wait for a lease, a database or an install, so one more worker keeps the cores busy.
    maxWorkers: availableParallelism() + 1,
    env: { MCP_EXTGEN_CACHE: join(tmpdir(), "mcp-extgen-tests") },
    projects: [
      {
        extends: true,
        test: {
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: [...defaultExclude, RUNTIME, RELEASE],
          globalSetup: "test/support/build.ts",
        },
      },
      {
        extends: true,
        test: {
          name: "runtime",
          include: [RUNTIME],
          globalSetup: "test/runtime/generate-samples.ts",
        },
      },
      {
        extends: true,
        test: {
          name: "release",
          include: [RELEASE],
          globalSetup: "test/support/build.ts",
        },
      },
    ],
  },
});
