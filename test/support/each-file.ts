// Vitest runs this before each test file. What one file changes must not reach the next in its worker.
import { afterAll, vi } from "vitest";
import { finishFile } from "./clean-up.js";

afterAll(async () => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  await finishFile();
});
