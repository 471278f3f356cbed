import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { z } from "zod";
import { createFetchHandler, serveHttp } from "#generated/tasks/server.js";
import { temporalTasks, workflowTool } from "../../../kits/tasks/temporal.js";
import {
  bundleWorkflows,
  startTemporal,
  startWorker,
  workerPackages,
} from "../../support/temporal.js";
import { wire } from "../server.js";

/** A tool for the workflow of the same name in workflows.ts, which takes any arguments. */
export const tool = (name, config = {}) =>
  workflowTool(name, {
    workflow: name,
    inputSchema: z.looseObject({}),
    ...config,
  });

/** Starts Temporal and a worker for a suite. */
export function useTemporal(options?) {
  const records: [taskId: string, what: string][] = [];
  const activities = {
    record: async (taskId, what) => void records.push([taskId, what]),
    sleep: (ms) => sleep(ms),
    leak: () => Promise.reject(new Error("The password is tea")),
    hang(taskId) {
      records.push([taskId, "hanging"]);
      const load = createRequire(join(workerPackages, "any.js"));
      return load("@temporalio/activity").cancelled();
    },
  };
  let temporal, code, stopSharedWorker;
  const start = (taskQueue, more?) =>
    startWorker(temporal.address, code, {
      taskQueue,
      activities,
      stickyQueueScheduleToStartTimeout: "1 second",
      ...more,
    });

  beforeAll(async () => {
    [temporal, code] = await Promise.all([
      startTemporal(options),
      bundleWorkflows(new URL("workflows.ts", import.meta.url)),
    ]);
    stopSharedWorker = await start("shared");
  });
  afterAll(async () => {
    await stopSharedWorker?.();
    await temporal?.stop();
  });

  return {
    temporal: () => temporal,
    /** What the activities of a task have done. */
    recorded: (taskId?) =>
      records
        .filter(([id]) => !taskId || id === taskId)
        .map(([, what]) => what),
    /** A queue that has a worker only once the test starts one. */
    newQueue: () => randomUUID(),
    async work(taskQueue, options?) {
      const stop = await start(taskQueue, options);
      onTestFinished(stop);
      return stop;
    },
    /** Serves tools until the test ends. A request's `x-auth` header stands for what a verifier made of its token. */
    async serve(tools, { drainMs, ...options } = {}) {
      const errors: string[] = [];
      const tasks = temporalTasks({
        client: temporal.client,
        taskQueue: "shared",
        tools,
        pollIntervalMs: 20,
        ...options,
      });
      const handler = createFetchHandler(
        () => new McpServer({ name: "test", version: "1" }),
        {
          plugins: [tasks],
          legacySessions: true,
          onerror: ({ message }) => errors.push(message),
        },
      );
      const fetch = (request) => {
        const auth = request.headers.get("x-auth");
        return handler.fetch(
          request,
          auth ? { authInfo: JSON.parse(auth) } : {},
        );
      };
      const { url, close } = await serveHttp(
        { ...handler, fetch },
        { drainMs },
      );
      onTestFinished(close);
      return { url, close, errors, ...wire(url) };
    },
  };
}
