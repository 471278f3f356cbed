import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { tools } from "../../examples/tasks/tools.js";
import { withTasks } from "../../kits/tasks/client.js";
import { toRow } from "../../kits/tasks/server/store/queries.js";
import { repository, scratch } from "../support/folders.js";
import { run, bundleProgram } from "../support/processes.js";
import { bundleServer, createLog, launch, readRuns } from "./launch.js";
import {
  declaring,
  gate,
  held,
  idempotent,
  serve,
  text,
  wire,
  word,
} from "./server.js";
import { describeStores, insert, openStore, sqlite, task } from "./stores.js";

const server = bundleServer();

async function instance(place, log, env = { LEASE_MS: "2000" }) {
  const { line, kill } = await launch([...server, place, log, "0"], { env });
  return { ...wire(line), kill };
}

describeStores("a server that is killed", (kind) => {
  test("runs again only the tools that may, and keeps their answers", async () => {
    const [place, log] = [await kind.emptyPlace(), createLog()];
    const killed = await instance(place, log);
    const args = { n: 1, ms: 0, ending: "answer" };
    const [single, again] = [
      await killed.start("once", args),
      await killed.start("idempotent", args),
    ];
    for (const taskId of [single, again])
      await killed.until(taskId, { status: "input_required" });
    await killed.kill();

    const next = await instance(place, log, { LEASE_MS: "1000" });
    for (const taskId of [single, again])
      await next.update(taskId, { q: word("kept") });
    await next.until(single, { error: { data: { reason: "interrupted" } } });
    await next.until(again, { result: text("kept") });
    expect(readRuns(log).map(({ taskId }) => taskId)).toEqual([
      single,
      again,
      again,
    ]);
  });
});

test("with default settings, a tool that blocks its process for 9 seconds interrupts no other", async () => {
  const [place, log] = [await sqlite.emptyPlace(), createLog()];
  const blocked = await instance(place, log, { LEASE_MS: "" });
  // This instance recovers a task as soon as its lease has lapsed.
  const other = await serve([], { place, leaseMs: 1000 });
  const taskId = await blocked.start("once", { n: 1, ms: 0, ending: "answer" });
  await other.until(taskId, { status: "input_required" });
  await blocked.start("once", { n: 2, ms: 0, ending: "block" }).catch(() => {});
  await other.update(taskId, { q: word("unharmed") });
  await other.until(taskId, { result: text("unharmed") });
});

test("tasks that lost three attempts to another's crashes all run at once again", async () => {
  const { tool, run } = held(idempotent);
  const store = await sqlite.open(":memory:");
  const call = { tool: "held", arguments: {}, capabilities: {} };
  for (let n = 0; n < 20; n++) {
    const fields = { call, leased: true, attempt: 3, maxAttempts: 5 };
    await store.insert(toRow(task(fields)), 100, 1);
  }
  await serve([tool], { store, leaseMs: 1000 });
  expect((await run(19)).attempt).toBe(4);
});

test("a stdio server whose input ends lets its task finish, and does not run it again", async () => {
  const [place, log] = [await sqlite.emptyPlace(), createLog()];
  const child = spawn(process.execPath, [...server, place, log, "", "60000"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": declaring,
  };
  const args = { n: 7, ms: 1000, ending: "" };
  const params = { name: "once", arguments: args, _meta };
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
  child.stdin.write(`${JSON.stringify(call)}\n`);
  const [line] = await once(createInterface(child.stdout), "line");
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
  const next = await serve([], { place });
  expect(await next.get(JSON.parse(line).result.taskId)).toMatchObject({
    result: text("7"),
  });
  expect(readRuns(log)).toHaveLength(1);
});

describeStores("a task that crashes its process", (kind) => {
  test("fails alone, and the 8 beside it complete", async () => {
    const [place, log] = [await kind.emptyPlace(), createLog()];
    const store = await openStore(kind, place);
    const endings = Array(9).fill("beside").with(4, "crash");
    const records = endings.map((ending, n) => {
      const call = { tool: "idempotent", arguments: { n, ms: 20, ending } };
      return task({ call: { ...call, capabilities: {} }, maxAttempts: 5 });
    });
    for (const record of records) await insert(store, record);
    const outcomes = () =>
      Promise.all(
        records.map(async ({ taskId }) => (await store.get(taskId)).outcome),
      );
    const env = { ...process.env, LEASE_MS: "1000" };
    let child;
    onTestFinished(() => void child.kill("SIGKILL"));
    while ((await outcomes()).includes(undefined)) {
      if (!child || child.signalCode)
        child = spawn(process.execPath, [...server, place, log, "0"], { env });
      await sleep(100);
    }
    expect(await outcomes()).toMatchObject(
      endings.map((ending) =>
        ending === "crash"
          ? { error: { data: { reason: "interrupted", attempts: 5 } } }
          : { status: "completed" },
      ),
    );
    const guilty = readRuns(log).filter(
      (run) => run.taskId === records[4].taskId,
    );
    expect(guilty).toHaveLength(5);
  });
});

test("processes that start together share a new SQLite file", async () => {
  const [place, log] = [await sqlite.emptyPlace(), createLog()];
  const up = await Promise.all([0, 1, 2].map(() => instance(place, log)));
  const taskId = await up[0].start("job", { n: 1, ms: 0, ending: "answer" });
  await up[1].until(taskId, { status: "input_required" });
  await up[1].update(taskId, { q: word("shared") });
  await up[2].until(taskId, { result: text("shared") });
});

test("a killed client resumes its task, and starts no other", async () => {
  const { open, opened } = gate();
  const { url, count } = await serve([{ ...tools[0], run: () => opened }]);
  const cwd = scratch();
  const args = [
    ...bundleProgram(join(repository, "examples/tasks/client.ts")),
    url.href,
  ];
  const first = await launch(args, { cwd });
  await first.kill();
  open(text("finished meanwhile"));
  const { stdout } = await run(process.execPath, args, { cwd });
  expect(stdout).toContain(first.line.split(" ")[0]);
  expect(stdout).toContain("finished meanwhile");
  expect([count("tools/call"), readdirSync(join(cwd, ".mcp-tasks"))]).toEqual([
    1,
    [],
  ]);
});

test("a call over stdio outlasts its server", async () => {
  const args = [...server, await sqlite.emptyPlace(), createLog()];
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: "auto" }, capabilities: { elicitation: {} } },
  );
  const reconnect = () =>
    client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args,
        env: { LEASE_MS: "2000" },
      }),
    );
  await reconnect();
  onTestFinished(() => client.close());
  const onInput = () => (
    process.kill(client.transport.pid, "SIGKILL"),
    word("still here")
  );
  const call = { name: "job", arguments: { n: 1, ms: 0, ending: "answer" } };
  expect(
    await withTasks(client, { reconnect, onInput }).callTool(call),
  ).toMatchObject(text("still here"));
});
