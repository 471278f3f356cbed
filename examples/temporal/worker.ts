// npm run worker
import { fileURLToPath } from "node:url";
import { NativeConnection, Worker } from "@temporalio/worker";
import * as activities from "./activities.js";

const connection = await NativeConnection.connect({
  address: process.env["TEMPORAL_ADDRESS"] ?? "127.0.0.1:7233",
});
const worker = await Worker.create({
  connection,
  taskQueue: "video",
  workflowsPath: fileURLToPath(new URL("workflows.ts", import.meta.url)),
  activities,
  // Without this, SIGTERM would cancel the steps that are under way.
  shutdownGraceTime: "10 seconds",
});
await worker.run();
await connection.close();
