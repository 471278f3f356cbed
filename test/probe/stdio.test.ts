import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { probe } from "../../generator/commands/probe.js";
import { repository, scratch } from "../support/folders.js";
import { cliArgs, runCli, bundleProgram } from "../support/processes.js";
import { listChecks } from "./outcomes.js";

const notes = join(repository, "schemas/notes");
const node = process.execPath;
const notesServer = [
  node,
  ...bundleProgram(join(import.meta.dirname, "notes-stdio.ts")),
];

/** Never answers, ignores SIGTERM, and is started by a shell that waits for it. Its file changes while it lives. */
const STUBBORN = {
  "server.cjs": `
    process.on("SIGTERM", () => {});
    setInterval(() => require("fs").appendFileSync("pulse", "."), 10);
    setTimeout(() => process.exit(), 120_000);`,
  pulse: "",
};
const stubborn = ["sh", "-c", `"${node}" server.cjs; true`];

async function expectEnded(cwd) {
  const pulse = () => readFileSync(join(cwd, "pulse"), "utf8");
  const pause = () => new Promise((resolve) => setTimeout(resolve, 300));
  await pause();
  const last = pulse();
  await pause();
  expect(last).not.toBe("");
  expect(pulse()).toBe(last);
}

describe("a probe over stdio", () => {
  test("passes the notes example, and exits 0", async () => {
    const save = 'com.example/notes.save={"note":{"id":"a=b","text":"milk"}}';
    const { status, stdout, stderr } = await runCli([
      "probe",
      "--call",
      save,
      notes,
      "--timeout",
      "120",
      "--",
      ...notesServer,
    ]);
    expect(stderr).toBe("");
    expect(stdout).toContain(
      'com.example/notes.save\n  passed  result-kind    resultType is "complete".\n',
    );
    expect(stdout).toMatch(/\n\n20 passed, 0 failed, 1 skipped\.\n$/);
    expect(status).toBe(0);
  });

  test("reports a server that logs to stdout and then crashes, as JSON, and exits 1", async () => {
    const script =
      'console.log("Version", process.argv[1]); throw new Error("no database")';
    const { status, stdout } = await runCli([
      "probe",
      notes,
      "--json",
      "--timeout",
      "120",
      "--",
      node,
      "-e",
      script,
      "1.0",
    ]);
    const report = JSON.parse(stdout);
    expect(report.version).toBe(1);
    expect(listChecks("failed", report)).toEqual([
      "server/discover answers: The server ended with status 1. It logged: Error: no database",
      'stdio stdout: It held a line that is not a message: "Version 1.0". Log to stderr.',
    ]);
    expect(status).toBe(1);
  });

  test.each([
    [["--call", "com.example/notes.get={id:1}"], "are not a JSON object"],
    [["--header", "Bearer secret"], "must be written as 'Name: value'"],
    [["--", "./no-such-server"], 'Cannot start "./no-such-server" (ENOENT)'],
  ])("exits 2 for %j", async (args, message) => {
    const { status, stderr } = await runCli(["probe", notes, ...args]);
    expect(stderr).toContain(message);
    expect(status).toBe(2);
  });

  test("ends a server that never answers, and what that started", async () => {
    const cwd = scratch(STUBBORN);
    const report = await probe({
      inputs: [notes],
      command: stubborn,
      cwd,
      timeoutMs: 2000,
    });
    expect(listChecks("failed", report)).toEqual([
      "server/discover answers: No answer came within 2 s.",
    ]);
    await expectEnded(cwd);
  });

  test("ends the server when it is interrupted", async () => {
    const cwd = scratch(STUBBORN);
    const cli = spawn(
      node,
      [...cliArgs, "probe", notes, "--timeout", "120", "--", ...stubborn],
      { cwd },
    );
    const closed = once(cli, "close");
    await vi.waitUntil(() => readFileSync(join(cwd, "pulse"), "utf8"), 120_000);
    cli.kill("SIGINT");
    expect(await closed).toEqual([130, null]);
    await expectEnded(cwd);
  });
});
