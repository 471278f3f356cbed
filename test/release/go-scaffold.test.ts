import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { scaffold } from "../../generator/commands/scaffold.js";
import { repository, scratch, writeFiles } from "../support/folders.js";
import {
  checkGo,
  describeGo,
  describeStaticcheck,
  runGo,
} from "../support/go.js";
import { run } from "../support/processes.js";
import { startServerProcess } from "../support/servers.js";

const cwd = scratch();
const project = join(cwd, "My Server");

describeGo("a scaffolded Go project", () => {
  let result;

  beforeAll(async () => {
    result = await scaffold({
      cwd,
      folder: "My Server",
      language: "go",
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
        (name) => `My Server/${name}_handlers.go`,
      ),
    );
    expect(result.warnings.map(({ message }) => message)).toContain(
      "The project has only the bindings of tasks, since there is no kit for a Go server.",
    );
  });

  test("passes its tests, with each stub as a skipped one", async () => {
    const output = await runGo(["test", "-v", "./..."], project);
    expect(output).toContain("--- PASS: TestAdvertisesItsExtensions");
    expect(output.match(/--- SKIP/g)).toHaveLength(13);
  });

  describeStaticcheck("with its linters", () => {
    test("passes gofmt, go vet and staticcheck", async () => {
      expect(await checkGo(project)).toBe("");
    });
  });

  test("starts, and tells its client which method is not implemented", async () => {
    await runGo(["build"], project);
    const program = join(project, "my-server");
    const server = await startServerProcess([program], { env: { PORT: "0" } });
    onTestFinished(() => server.stop());
    const env = { PORT: new URL(server.url).port };
    expect((await run(program, ["--call"], { env })).stdout).toContain(
      "com.example/notes.save is not implemented",
    );
  });

  test("does not compile until a new method is handled", async () => {
    expect((await generate({ cwd: project, check: true })).changes).toEqual([]);
    const path = "extensions/notes/extension.json";
    const manifest = JSON.parse(readFileSync(join(project, path), "utf8"));
    manifest.methods["com.example/notes.clear"] = {
      results: ["SaveNoteResult"],
    };
    writeFiles(project, { [path]: manifest });
    await generate({ cwd: project });
    await expect(runGo(["build"], project)).rejects.toThrow(
      "missing method Clear",
    );
  });
});
