// npm run server
import { McpServer } from "@modelcontextprotocol/server";
import { Client, Connection } from "@temporalio/client";
import { z } from "zod";
import { createFetchHandler, serveHttp } from "../../generated/tasks/server.js";
import { temporalTasks, workflowTool } from "../../kits/tasks/temporal.js";

const render = workflowTool("render", {
  description: "Renders a video scene by scene, and asks before it publishes.",
  inputSchema: z.object({
    title: z.string(),
    scenes: z.int().min(1).max(100).default(3),
  }),
  workflow: "renderVideo",
});

// With a lazy connection, the server starts even while Temporal is away.
const connection = Connection.lazy({
  address: process.env["TEMPORAL_ADDRESS"] ?? "127.0.0.1:7233",
  // After a long outage, gRPC would wait up to two minutes before it tried again.
  channelArgs: { "grpc.max_reconnect_backoff_ms": 2000 },
});
const client = new Client({ connection });

const handler = createFetchHandler(
  () => new McpServer({ name: "temporal-example", version: "1.0.0" }),
  {
    plugins: [temporalTasks({ client, taskQueue: "video", tools: [render] })],
    legacySessions: true,
  },
);
const { url } = await serveHttp(handler, {
  port: Number(process.env["PORT"] ?? 3000),
  signals: true,
});
console.log(`Listening on ${url.href}`);
