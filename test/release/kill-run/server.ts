// A server to be killed, on any of the three homes.
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { createFetchHandler, serveHttp } from "#generated/tasks/server.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../../kits/tasks/server.js";
import { act } from "./effects.js";
import { doJob } from "./job.js";

const { TASKS_HOME, LEASE_MS, PLACE = "" } = process.env;
const inputSchema = z.object({
  id: z.string(),
  stepMs: z.number(),
  asks: z.boolean(),
});
const pollIntervalMs = 250;

function onDatabase(store) {
  const run = (job, task) => doJob(job, task, act);
  const tools = [
    taskTool("once", { inputSchema }, run),
    taskTool("again", { inputSchema, attempts: 100 }, run),
  ];
  const lease = LEASE_MS ? { leaseMs: Number(LEASE_MS) } : {};
  return durableTasks({ tools, store, pollIntervalMs, ...lease });
}

const homes = {
  sqlite: () => onDatabase(sqliteStore(PLACE)),
  async postgres() {
    const { postgresStore } = await import("../../../kits/tasks/postgres.js");
    return onDatabase(postgresStore(PLACE));
  },
  async temporal() {
    const { connectToTemporal } = await import("../../support/temporal.js");
    const { temporalTasks, workflowTool } =
      await import("../../../kits/tasks/temporal.js");
    const workflowOptions = { workflowTaskTimeout: 4000 };
    return temporalTasks({
      client: connectToTemporal(PLACE),
      taskQueue: "kill-run",
      tools: ["once", "again"].map((workflow) =>
        workflowTool(workflow, { inputSchema, workflow, workflowOptions }),
      ),
      pollIntervalMs,
    });
  },
};

const handler = createFetchHandler(
  () => new McpServer({ name: "mortal", version: "1" }),
  { plugins: [await homes[TASKS_HOME]()], onerror: () => {} },
);
const { url, closed } = await serveHttp(handler, {
  drainMs: 500,
  signals: true,
});
console.log(url.href);
await closed;
process.exit();
