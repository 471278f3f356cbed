import { tmpdir } from "node:os";
import { join } from "node:path";
import { defaultExclude, defineConfig } from "vitest/config";

const RUNTIME = "test/runtime/**/*.test.ts";

export default defineConfig({
  test: {
    // Many tests start processes or the compiler. These limits only catch a hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // The default leaves one core idle, which is half of a small machine.
    maxWorkers: "100%",
    env: { XDG_CACHE_HOME: join(tmpdir(), "mcp-extgen-tests") },
    projects: [
      {
        extends: true,
        test: {
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: [...defaultExclude, RUNTIME],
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
    ],
  },
});
