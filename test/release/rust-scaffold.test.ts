import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { scaffold } from "../../generator/commands/scaffold.js";
import { repository, scratch, writeFiles } from "../support/folders.js";
import { run } from "../support/processes.js";
import {
  addLockfile,
  BUILD_TIMEOUT,
  CARGO_ENVIRONMENT,
  checkRust,
  describeRust,
  runCargo,
} from "../support/rust.js";
import { startServerProcess } from "../support/servers.js";

const cwd = scratch();
const project = join(cwd, "My Server");
const building = { timeout: BUILD_TIMEOUT };

describeRust("a scaffolded Rust project", () => {
  let result;

  beforeAll(async () => {
    result = await scaffold({
      cwd,
      folder: "My Server",
      language: "rust",
      inputs: [
        join(repository, "schemas/notes"),
        join(repository, "test/runtime/fixtures/archive"),
        "tasks",
      ],
    });
    addLockfile(project);
  });

  test("names its handler files", () => {
    expect(result.handlers).toEqual(
      ["notes", "archive", "tasks"].map(
        (name) => `My Server/src/handlers/${name}.rs`,
      ),
    );
  });

  test("passes its tests", building, async () => {
    expect(await runCargo(["test"], project)).toContain("1 passed");
  });

  test("passes the linters, and says what is a stub", building, async () => {
    expect(await checkRust(project)).toBe("");
    const program = join(CARGO_ENVIRONMENT.CARGO_TARGET_DIR, "debug/my-server");
    const server = await startServerProcess([program], { env: { PORT: "0" } });
    onTestFinished(() => server.stop());
    const env = { PORT: new URL(server.url).port };
    expect((await run(program, ["--call"], { env })).stdout).toContain(
      "com.example/notes.save is not implemented",
    );
    await server.stop();
    const { status, stderr } = await run(program, ["--call"], { env });
    expect(status).toBe(1);
    expect(stderr).toContain(server.url);
    expect(stderr).not.toMatch(/::|\{/);
  });

  test("does not compile until a new method is handled", building, async () => {
    expect((await generate({ cwd: project, check: true })).changes).toEqual([]);
    const path = "extensions/notes/extension.json";
    const manifest = JSON.parse(readFileSync(join(project, path), "utf8"));
    manifest.methods["com.example/notes.clear"] = {
      results: ["SaveNoteResult"],
    };
    writeFiles(project, { [path]: manifest });
    await generate({ cwd: project });
    await expect(runCargo(["build"], project)).rejects.toThrow(
      "missing: `clear`",
    );
  });
});
