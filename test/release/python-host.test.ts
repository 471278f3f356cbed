import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { repository, scratch } from "../support/folders.js";
import { describePython, runPython } from "../support/python.js";

describePython("Python servers that are deployed as processes", () => {
  test("keep their limits under load, and drain", async () => {
    const cwd = scratch();
    await generate({
      cwd: repository,
      inputs: ["schemas/notes", "test/runtime/fixtures/archive"],
      out: join(cwd, "bindings"),
      language: "python",
      format: false,
    });
    cpSync(join(repository, "test/python/programs"), cwd, { recursive: true });
    cpSync(
      join(repository, "examples/notes/server.py"),
      join(cwd, "server.py"),
    );
    const args = ["-m", "pytest", "-q", "--tb=short", "test_host.py"];
    const { status, stdout, stderr } = await runPython(args, { cwd });
    expect(status, stdout + stderr).toBe(0);
  });
});
