import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { tools } from "../../examples/tasks/tools.js";
import { withTasks } from "../../kits/tasks/client.js";
import { taskAdmin } from "../../kits/tasks/server.js";
import { repository, scratch } from "../support/folders.js";
import { run, typescriptArgs } from "../support/processes.js";
import { eventually, gate, serve, text, wire, word } from "./server.js";
import {
  describeStores,
  insert,
  openStore,
  postgres,
  sqlite,
  task,
} from "./stores.js";

const seed = Number(process.env.SEED ?? 1);
const server = typescriptArgs(join(import.meta.dirname, "programs/server.ts"));
const newLog = () => join(scratch({ log: "" }), "log");
const runsIn = (log) =>
  readFileSync(log, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

const processesIn = (log) => new Set(runsIn(log).map(({ pid }) => pid)).size;

/** Starts a program, and waits for its first line. */
async function launch(args, cwd = repository) {
  const child = spawn(process.execPath, args, {
    cwd,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const kill = () => (child.kill("SIGKILL"), exited);
  onTestFinished(kill);
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => expect.unreachable("The program ended early.")),
  ]);
  return { line, kill };
}

async function instance(place, log) {
  const { line, kill } = await launch([...server, place, log, "0"]);
  return { ...wire(line), kill };
}

const endings = ["result", "isError", "error", "answer", "cancel", "once"];
const jobs = fc
  .sample(fc.noBias(fc.integer({ min: 100, max: 2000 })), {
    seed,
    numRuns: 200,
  })
  .map((ms, n) => ({ n, ending: endings[n % endings.length], ms }));
const moments = fc.sample(fc.noBias(fc.integer({ min: 0, max: 1200 })), {
  seed,
  numRuns: 4,
});

/** Takes a job to its end through whichever instances are up. A request that meets a dead one is sent again. */
async function drive(job, pick) {
  const { n, ending } = job;
  const insist = async (send) => {
    for (; ; await sleep(100)) {
      const result = await send(pick()).catch(() => undefined);
      if (result) return result;
    }
  };
  const args = ending === "cancel" ? { ...job, ms: 3_600_000 } : job;
  const { taskId } = await insist((up) =>
    up.call(ending === "once" ? "once" : "job", args),
  );
  const keys = new Set();
  for (; ; await sleep(500)) {
    const task = await insist((up) => up.get(taskId));
    if (!["working", "input_required"].includes(task.status))
      return { task, keys: [...keys] };
    if (ending === "cancel" && task.statusMessage)
      await insist((up) => up.cancel(taskId));
    for (const key of Object.keys(task.inputRequests ?? {})) {
      await insist((up) =>
        up.update(taskId, {
          [key]: word(keys.has(key) ? "asked again" : `said ${n}`),
        }),
      );
      keys.add(key);
    }
  }
}

function expectRightEndings(outcomes, runs) {
  for (const [n, { task, keys }] of outcomes.entries()) {
    const { ending } = jobs[n];
    const completed = (words, isError = false) => ({
      status: "completed",
      result: { ...text(words), isError },
    });
    const expected = {
      result: completed(`${n}`),
      isError: completed(`${n}`, true),
      error: { status: "failed", error: { code: 7, message: `${n}` } },
      answer: completed(`said ${n}`),
      cancel: { status: "cancelled" },
      once: task.result
        ? completed(`${n}`)
        : { status: "failed", error: { data: { reason: "interrupted" } } },
    };
    expect(task, `job ${n}`).toMatchObject(expected[ending]);
    expect(keys).toEqual(ending === "answer" ? ["q"] : []);
    if (ending === "once")
      expect(
        runs.filter(({ taskId }) => taskId === task.taskId).length,
      ).toBeLessThan(2);
  }
  expect(
    runs.some(({ attempt }) => attempt > 1),
    "a kill interrupted some work",
  ).toBe(true);
}

/** Waits until some task has begun since now, so that a kill has something to interrupt. */
function moreRuns(log, count) {
  const before = runsIn(log).length;
  return eventually(() =>
    expect(runsIn(log).length).toBeGreaterThanOrEqual(before + count),
  );
}

test("200 tasks on SQLite end rightly though their server is killed again and again", async () => {
  const [place, log] = [await sqlite.emptyPlace(), newLog()];
  let up = await instance(place, log);
  const outcomes = Promise.all(jobs.map((job) => drive(job, () => up)));
  for (const moment of moments) {
    await moreRuns(log, 1);
    await sleep(moment / 2);
    await up.kill();
    up = await instance(place, log);
  }
  expectRightEndings(await outcomes, runsIn(log));
});

postgres.describe("three instances on PostgreSQL", () => {
  test("end 200 tasks rightly though one is killed for good, and another again and again", async () => {
    const [place, log] = [await postgres.emptyPlace(), newLog()];
    const up = await Promise.all([0, 1, 2].map(() => instance(place, log)));
    let turn = 0;
    const outcomes = Promise.all(
      jobs.map((job) => drive(job, () => up[turn++ % up.length])),
    );
    // An instance runs 50 tasks at once, so there is work for each.
    await eventually(() => expect(processesIn(log)).toBe(3));
    await moreRuns(log, 1);
    await sleep(moments[0] / 2);
    await up.pop().kill();
    for (const moment of moments.slice(1, 3)) {
      await sleep(moment / 2);
      await up[1].kill();
      up[1] = await instance(place, log);
    }
    expectRightEndings(await outcomes, runsIn(log));
    expect(processesIn(log)).toBeGreaterThanOrEqual(3);
  });
});

describeStores("a task that crashes its process", (kind) => {
  test("fails alone, and the 8 beside it complete", async () => {
    const [place, log] = [await kind.emptyPlace(), newLog()];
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
    const guilty = runsIn(log).filter(
      (run) => run.taskId === records[4].taskId,
    );
    expect(guilty).toHaveLength(5);
  });
});

describeStores("70 queued tasks of 2.5 MB", (kind) => {
  test("all run once in a heap of 256 MB", async () => {
    const [place, log] = [await kind.emptyPlace(), newLog()];
    const store = await openStore(kind, place);
    const pad = "x".repeat(2_500_000);
    for (let n = 0; n < 70; n++) {
      const args = { n, ms: 50, ending: "", pad };
      const call = { tool: "once", arguments: args, capabilities: {} };
      await insert(store, task({ owner: "", call, maxAttempts: 1 }));
    }
    await launch(["--max-old-space-size=256", ...server, place, log, "0"]);
    await eventually(async () =>
      expect((await taskAdmin(store).count()).completed).toBe(70),
    );
    expect(runsIn(log)).toHaveLength(70);
  });
});

test("processes that start together share a new SQLite file", async () => {
  const [place, log] = [await sqlite.emptyPlace(), newLog()];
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
    ...typescriptArgs(join(repository, "examples/tasks/client.ts")),
    url.href,
  ];
  const first = await launch(args, cwd);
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
  const args = [...server, await sqlite.emptyPlace(), newLog()];
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: "auto" }, capabilities: { elicitation: {} } },
  );
  const reconnect = () =>
    client.connect(
      new StdioClientTransport({ command: process.execPath, args }),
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
