import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { notesInMemory } from "../../examples/notes/server.js";
import { createServer, tools } from "../../examples/tasks/tools.js";
import { generate } from "../../generator/commands/generate.js";
import { probe } from "../../generator/commands/probe.js";
import { durableTasks, sqliteStore } from "../../kits/tasks/server.js";
import {
  createFetchHandler,
  serveHttp,
} from "../../runtimes/typescript/runtime/sdk/server.js";
import { repository, scratch, writeFiles } from "../support/folders.js";
import { run } from "../support/processes.js";
import {
  addLockfile,
  BUILD_TIMEOUT,
  CARGO_ENVIRONMENT,
  describeRust,
  runCargo,
} from "../support/rust.js";
import { startServerProcess } from "../support/servers.js";

const notes = join(repository, "schemas/notes");
const cwd = scratch();
const findProgram = (name) =>
  join(CARGO_ENVIRONMENT.CARGO_TARGET_DIR, "debug", name);

async function serveInTypeScript(create, plugin) {
  const handler = createFetchHandler(create, { plugins: [plugin] });
  const server = await serveHttp(handler);
  onTestFinished(() => server.close());
  return server.url.href;
}

test("generate warns of an error whose code rmcp changes", async () => {
  const cwd = scratch();
  writeFiles(cwd, {
    "old/schema.json": { $defs: { Unused: { type: "object" } } },
    "old/extension.json": {
      id: "com.example/old",
      schema: "./schema.json",
      errors: { Missing: { code: -32002 } },
    },
  });
  const { warnings } = await generate({
    cwd,
    inputs: ["./old"],
    out: "out",
    language: "rust",
  });
  expect(warnings.map(({ message }) => message)).toContain(
    'On rmcp, "com.example/old" cannot send the code -32002 of "Missing" to a modern client.',
  );
});

// The example and the tests in Rust are one crate, so that the bindings are compiled once.
describeRust("servers and clients in Rust", () => {
  beforeAll(async () => {
    cpSync(join(repository, "examples/notes/rust"), cwd, { recursive: true });
    cpSync(
      join(import.meta.dirname, "programs/behaviour"),
      join(cwd, "tests/behaviour"),
      { recursive: true },
    );
    appendFileSync(
      join(addLockfile(cwd), "Cargo.toml"),
      'serde = "1"\nserde_json = "1"\n',
    );
    await generate({
      cwd,
      inputs: [notes, join(import.meta.dirname, "fixtures/awkward"), "tasks"],
      out: "bindings",
      language: "rust",
      package: { name: "notes-mcp" },
    });
    await runCargo(["test", "--quiet", "--test=behaviour", "--no-run"], cwd);
  }, BUILD_TIMEOUT);

  test("keep order and fields, cancel on drop, and wait for the tasks of our server", async () => {
    const tasks = durableTasks({ tools, store: sqliteStore(":memory:") });
    const env = { TASKS_URL: await serveInTypeScript(createServer, tasks) };
    const output = await runCargo(["test", "--test=behaviour"], cwd, env);
    expect(output).toMatch(/ok\. [1-9]\d+ passed; 0 failed; 0 ignored/);
  });

  const servers = {
    async Rust() {
      const server = await startServerProcess([findProgram("server"), "0"]);
      onTestFinished(() => server.stop());
      return server.url;
    },
    TypeScript: () =>
      serveInTypeScript(
        () => new McpServer({ name: "notes", version: "1.0.0" }),
        notesInMemory(),
      ),
  };

  test.each(Object.keys(servers))("the example calls %s", async (name) => {
    expect(await run(findProgram("client"), [await servers[name]()])).toEqual({
      status: 0,
      stdout:
        "groceries: Oats, lemons, tea\nnovel: ask again later\nnovel has changed\n",
      stderr: "",
    });
  });

  test("the example's server passes the probe", async () => {
    const { checks } = await probe({
      inputs: [notes],
      url: await servers.Rust(),
    });
    const outcomes = checks.map(({ outcome }) => outcome);
    expect(outcomes).toContain("passed");
    expect(outcomes).not.toContain("failed");
  });
});
