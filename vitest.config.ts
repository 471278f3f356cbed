import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

const EACH_RUN = "test/support/each-run.ts";
const SAMPLES = "test/runtime/generate-samples.ts";

/**
 * Most files share their worker with the files before them, so that the generator and
 * the SDK are loaded and compiled once. Those that mock a module or install a
 * package get a worker of their own.
 */
const PROJECTS = {
  main: { isolate: false, globalSetup: [EACH_RUN] },
  runtime: { isolate: false, globalSetup: [EACH_RUN, SAMPLES] },
  isolated: { isolate: true, globalSetup: [EACH_RUN, SAMPLES] },
  release: { isolate: true, globalSetup: [EACH_RUN] },
};

function chooseProject(file: string): keyof typeof PROJECTS {
  if (file.startsWith("test/release/")) return "release";
  const text = readFileSync(join(import.meta.dirname, file), "utf8");
  if (/\bvi\.(mock|doMock|resetModules)\(/.test(text)) return "isolated";
  // Temporal's client retries on a timer after it is closed, and would throw during a later file.
  if (text.includes("support/temporal.js")) return "isolated";
  return file.startsWith("test/runtime/") ? "runtime" : "main";
}

const files = readdirSync(join(import.meta.dirname, "test"), {
  recursive: true,
  encoding: "utf8",
})
  .filter((path) => path.endsWith(".test.ts"))
  .map((path) => `test/${path.replaceAll("\\", "/")}`);

export default defineConfig({
  test: {
    // Many tests wait for a lease, a database or an install, so more workers than cores keep the cores busy.
    maxWorkers: availableParallelism() + 2,
    // A project does not extend this configuration, because `--maxWorkers` would then not reach it.
    projects: Object.entries(PROJECTS).map(([name, settings]) => ({
      test: {
        name,
        include: files.filter((file) => chooseProject(file) === name),
        setupFiles: ["test/support/each-file.ts"],
        env: { MCP_EXTGEN_CACHE: join(tmpdir(), "mcp-extgen-tests") },
        // Many tests start processes or the compiler. These limits only catch a hang.
        testTimeout: 600_000,
        hookTimeout: 600_000,
        ...settings,
      },
    })),
  },
});
