import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { scaffold } from "../../generator/commands/scaffold.js";
import { repository, scratch, writeFiles } from "../support/folders.js";
import { run } from "../support/processes.js";
import {
  checkPython,
  describePython,
  findPythonTool,
} from "../support/python.js";
import { startServerProcess } from "../support/servers.js";

const cwd = scratch();
const project = join(cwd, "My Server");

describePython("a scaffolded Python project", () => {
  const uv = (args, env = {}) =>
    run(findPythonTool("uv"), ["run", ...args], { cwd: project, env });
  let result;

  beforeAll(async () => {
    result = await scaffold({
      cwd,
      folder: "My Server",
      language: "python",
      inputs: [
        join(repository, "schemas/notes"),
        join(repository, "test/runtime/fixtures/archive"),
        "tasks",
      ],
    });
  });

  test("names its handler files, and the kit that it lacks", () => {
    expect(result.handlers).toEqual(
      ["notes", "archive", "tasks"].map(
        (name) => `My Server/app/handlers/${name}.py`,
      ),
    );
    expect(result.warnings.map(({ message }) => message)).toContain(
      "The project has only the bindings of tasks, since there is no kit for a Python server.",
    );
  });

  test("passes its tests with uv, with each stub as an expected failure", async () => {
    const { status, stdout, stderr } = await uv(["pytest", "-q"]);
    expect(status, stdout + stderr).toBe(0);
    expect(stdout).toContain("1 passed, 13 xfailed");
  });

  test("starts, and tells its client which method is not implemented", async () => {
    const server = await startServerProcess(
      [findPythonTool("uv"), "run", "python", "-m", "app"],
      { cwd: project, env: { PORT: "0" } },
    );
    try {
      const PORT = new URL(server.url).port;
      const { stdout, stderr } = await uv(["python", "-m", "app.client"], {
        PORT,
      });
      expect(stdout, stderr).toContain(
        "failed with -32603: com.example/notes.save is not implemented",
      );
    } finally {
      await server.stop();
    }
  });

  test("passes the checks, and gains a stub with a new method", async () => {
    expect(await checkPython(join(project, "app"))).toBe("");

    const path = "extensions/notes/extension.json";
    const manifest = JSON.parse(readFileSync(join(project, path), "utf8"));
    manifest.methods["com.example/notes.clear"] = {
      results: ["SaveNoteResult"],
    };
    writeFiles(project, { [path]: manifest });
    await generate({ cwd: project });
    // The project's own environment has neither fastmcp nor asyncpg.
    const { stdout } = await uv(["mypy"]);
    expect(stdout).toContain("Success");
    expect(
      readFileSync(join(project, "app/handlers/notes.py"), "utf8"),
    ).toContain("async def clear(");
  });
});
