// server.ts PLACE LOG [PORT [DRAIN_MS]]: a server to be killed. With no port it serves stdio.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import {
  createFetchHandler,
  rpcError,
  serveHttp,
  serveStdio,
} from "#generated/tasks/server.js";
import { postgresStore } from "../../../kits/tasks/postgres.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../../kits/tasks/server.js";

const [place, log, port, drainMs] = process.argv.slice(2);
const inputSchema = z.object({
  n: z.number(),
  ms: z.number(),
  ending: z.string(),
  pad: z.unknown().optional(),
});

let crashing = false;

async function run({ n, ms, ending }, task) {
  const { taskId, attempt } = task;
  crashing ||= ending === "crash";
  appendFileSync(
    log,
    `${JSON.stringify({ taskId, attempt, pid: process.pid })}\n`,
  );
  const requestedSchema = z.object({ word: z.string() });
  const answer =
    ending === "answer" &&
    (await task.elicit("q", { message: `${n}`, requestedSchema }));
  task.status("Asleep");
  await sleep(ms, undefined, { signal: task.signal });
  if (ending === "block")
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 9000);
  if (ending === "crash") process.kill(process.pid, "SIGKILL");
  // It finishes only in a process where the crashing tool has not started.
  while (ending === "beside" && crashing) await sleep(100);
  if (ending === "error") throw rpcError(7, `${n}`);
  return {
    content: [{ type: "text", text: answer ? answer.content.word : `${n}` }],
    isError: ending === "isError",
  };
}

const tasks = durableTasks({
  tools: [
    taskTool("job", { inputSchema, attempts: 20 }, run),
    taskTool(
      "idempotent",
      { inputSchema, annotations: { idempotentHint: true } },
      run,
    ),
    taskTool("once", { inputSchema }, run),
  ],
  store: place.startsWith("postgres")
    ? postgresStore(place)
    : sqliteStore(place),
  maxRunning: 50,
  leaseMs: Number(process.env.LEASE_MS) || undefined,
  pollIntervalMs: 250,
});
const factory = () => new McpServer({ name: "mortal", version: "1" });
if (port) {
  const handler = createFetchHandler(factory, { plugins: [tasks] });
  const draining = drainMs && { drainMs: Number(drainMs), signals: true };
  const { url } = await serveHttp(handler, { port: Number(port), ...draining });
  console.log(url.href);
} else {
  serveStdio(factory, { plugins: [tasks], drainMs: Number(drainMs ?? 0) });
}
