import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import {
  InMemoryTaskStore,
  TasksExtension,
} from "@modelcontextprotocol/server/ext/tasks";
import { TASKS_ID } from "#generated/tasks/methods.js";
import { createFetchHandler } from "#generated/tasks/server.js";
import { postgresStore } from "../kits/tasks/postgres.js";
import {
  durableTasks,
  sqliteStore,
  taskAdmin,
  taskTool,
  type TaskStore,
} from "../kits/tasks/server.js";
import { toRow } from "../kits/tasks/server/store/queries.js";
import { hasPostgres, createDatabaseSource } from "../test/support/postgres.js";
import { compareFigures, type Row } from "./row.js";

const CLIENTS = 32;
const REQUESTS = 1000;
const ROUNDS = 3;
const LEAST_CREATED = 0.5;
const [FEW, MANY] = [1000, 100_000];
const INFO = { name: "bench", version: "1" };
const RESULT = { content: [{ type: "text" as const, text: "done" }] };

type Handler = {
  fetch(request: Request): Promise<Response>;
  close(): Promise<void>;
};
type Open = () => Promise<TaskStore>;

/** Both stores beside the SDK's in-memory one, and a read among few tasks beside one among many. */
export async function benchTasks(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), "bench-tasks-"));
  const databases = createDatabaseSource();
  const stores: Record<string, Open> = {
    SQLite: () => sqliteStore(join(folder, `${randomUUID()}.db`)),
  };
  if (hasPostgres)
    stores["PostgreSQL"] = async () => postgresStore(await databases.create());
  else console.warn("Skipped the PostgreSQL store: it needs PostgreSQL.");
  try {
    const rows: Row[] = [];
    for (const [name, open] of Object.entries(stores))
      rows.push(
        ...(await measureThroughput(name, open)),
        ...(await measureScaling(name, open)),
      );
    return rows;
  } finally {
    await databases.removeAll();
    rmSync(folder, { recursive: true });
  }
}

/** Whole requests through each fetch handler, with no socket. Rounds alternate, and each side's best counts. */
async function measureThroughput(name: string, open: Open): Promise<Row[]> {
  const tasks = durableTasks({
    tools: [taskTool("job", {}, () => RESULT)],
    store: open(),
  });
  const handler = createFetchHandler(() => new McpServer(INFO), {
    plugins: [tasks],
  });
  const sides = [handler, createSdkHandler()].map((handler: Handler) => ({
    handler,
    created: 0,
    polled: 0,
  }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const side of sides) {
      const ids: string[] = [];
      const create = async () =>
        void ids.push(
          (await send(side.handler, "tools/call", { name: "job" })).taskId,
        );
      const poll = (index: number) =>
        send(side.handler, "tasks/get", { taskId: ids[index] ?? "" });
      side.created = Math.max(
        side.created,
        await measureRate(REQUESTS, create),
      );
      // The work of the last tasks must not run into the next measurement.
      while ((await poll(REQUESTS - 1)).status !== "completed")
        await new Promise((resolve) => setTimeout(resolve, 10));
      side.polled = Math.max(side.polled, await measureRate(REQUESTS, poll));
    }
  }
  await Promise.all(sides.map((side) => side.handler.close()));
  return (["created", "polled"] as const).map((what) => {
    const [ours = 0, peer = 0] = sides.map((side) => side[what]);
    return compareFigures(
      `Tasks ${what} on ${name}, against the SDK's store in memory`,
      { ours, peer, unit: "/s" },
      what === "created" ? { least: LEAST_CREATED } : {},
    );
  });
}

function createSdkHandler(): Handler {
  const store = new InMemoryTaskStore();
  const tasks = new TasksExtension(store);
  return createMcpHandler(() => {
    const server = new McpServer(INFO, { extensions: [tasks] });
    server.registerTool("job", {}, async (ctx) => {
      const task = await tasks.create(ctx);
      void store.handle(task.taskId).complete(RESULT);
      return task;
    });
    return server;
  });
}

async function send(
  handler: Handler,
  method: string,
  params: { name: string } | { taskId: string },
) {
  const version = "2026-07-28";
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientCapabilities": {
      extensions: { [TASKS_ID]: {} },
    },
  };
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": version,
    "mcp-method": method,
    "mcp-name": "name" in params ? params.name : params.taskId,
  };
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method,
    params: { ...params, _meta },
  });
  const response = await handler.fetch(
    new Request("http://127.0.0.1/mcp", { method: "POST", headers, body }),
  );
  const reply = (await response.json()) as {
    result?: { taskId: string; status: string };
  };
  if (!reply.result?.taskId)
    throw new Error(`${method} gave no task: ${JSON.stringify(reply)}`);
  return reply.result;
}

async function measureRate(
  count: number,
  act: (index: number) => Promise<unknown>,
  clients = CLIENTS,
) {
  let next = 0;
  const client = async () => {
    while (next < count) await act(next++);
  };
  const start = performance.now();
  await Promise.all(Array.from({ length: clients }, client));
  return (count * 1000) / (performance.now() - start);
}

/** Times the store's read alone, since the fixed cost of a request would hide its growth. */
async function measureScaling(name: string, open: Open): Promise<Row[]> {
  const sides = [await fillStore(open, MANY), await fillStore(open, FEW)];
  const rows: Row[] = [];
  for (const [work, { read, times }] of Object.entries(READS)) {
    const best = sides.map(() => Infinity);
    for (let round = 0; round < 10 * ROUNDS; round++) {
      for (const [index, side] of sides.entries()) {
        const rate = await measureRate(times, () => read(side), 1);
        best[index] = Math.min(best[index] ?? Infinity, 1e6 / rate);
      }
    }
    const [many = 0, few = 0] = best;
    rows.push(
      compareFigures(
        `${work} among ${MANY.toLocaleString("en")} tasks on ${name}, against ${FEW.toLocaleString("en")}`,
        { ours: many, peer: few, unit: " µs" },
        { most: 1.5 },
      ),
    );
  }
  await Promise.all(sides.map(({ store }) => store.close()));
  return rows;
}

type Filled = Awaited<ReturnType<typeof fillStore>>;

const READS = {
  "A poll": {
    times: 200,
    read: async ({ store, ids }: Filled) => {
      const taskId = ids[Math.floor(Math.random() * ids.length)] ?? "";
      if (!(await store.get(taskId)))
        throw new Error(`The task ${taskId} is missing.`);
    },
  },
  "Four pages of the list": {
    times: 2,
    read: async ({ store }: Filled) => {
      const admin = taskAdmin(store);
      await admin.list({ cursor: (await admin.list()).nextCursor });
      await admin.list({ owner: "7", tool: "job" });
      await admin.list({ status: "failed", olderThanMs: 1 });
    },
  },
};

async function fillStore(open: Open, count: number) {
  const store = await open();
  const ids = Array.from({ length: count }, () => randomUUID());
  const now = Date.now();
  const insert = (index: number) =>
    store.insert(
      toRow({
        taskId: ids[index] ?? "",
        owner: String(index),
        call: { tool: "job", arguments: {}, capabilities: {} },
        revision: 2,
        createdAt: now,
        lastUpdatedAt: now,
        ttlMs: 86_400_000,
        pollIntervalMs: 1000,
        attempt: 1,
        maxAttempts: 5,
        leased: false,
        questions: [],
        outcome: { status: "completed", result: RESULT },
      }),
      1,
    );
  await measureRate(count, insert, 500);
  return { store, ids };
}
