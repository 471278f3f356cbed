import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Many tests start processes or the compiler. These limits only catch a hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
