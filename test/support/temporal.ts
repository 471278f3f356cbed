import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client, Connection } from "@temporalio/client";
import { findFreePort } from "./postgres.js";

// Programs outside the tests use this file too, so it does not import Vitest.

const resolveInRepository = (path: string) =>
  fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Temporal's worker is too large for the repository's own packages, so the tests use the example's. */
export const workerPackages = resolveInRepository(
  "examples/temporal/node_modules",
);

const program = [
  resolveInRepository(".scratch/temporal/bin"),
  ...(process.env["PATH"] ?? "").split(delimiter),
]
  .map((folder) => join(folder, "temporal"))
  .find((path) => existsSync(path));

export const temporalNeed = "Temporal's CLI, and `npm ci` in examples/temporal";
export const hasTemporal = Boolean(program) && existsSync(workerPackages);

export function connectToTemporal(address: string, options = {}) {
  const channelArgs = { "grpc.max_reconnect_backoff_ms": 500 };
  const connection = Connection.lazy({ address, channelArgs });
  return new Client({ connection, ...options });
}

/** Starts a server that belongs to the caller, who may crash it. It keeps its workflows across a crash only with `durable`. */
export async function startTemporal({ durable = false } = {}) {
  if (!program || !hasTemporal) throw new Error(`This needs ${temporalNeed}.`);
  const folder = mkdtempSync(join(tmpdir(), "mcp-extgen-temporal-"));
  const port = await findFreePort();
  const address = `127.0.0.1:${port}`;
  const client = connectToTemporal(address);
  // Only the process is ever killed, so it need not wait for the disk.
  const onDisk = [
    ...["--db-filename", join(folder, "temporal.db")],
    ...["--sqlite-pragma", "journal_mode=WAL"],
    ...["--sqlite-pragma", "synchronous=OFF"],
  ];
  const args = [
    ...["server", "start-dev", "--ip", "127.0.0.1", "--port", `${port}`],
    ...["--headless", "--log-level", "never"],
    ...(durable ? onDisk : []),
  ];
  let crash = async () => {};

  async function start() {
    const child = spawn(program, args, {
      stdio: ["ignore", "ignore", "inherit"],
    });
    const exited = once(child, "exit");
    crash = async () => void (child.kill("SIGKILL"), await exited);
    while (!(await answers())) {
      if (child.exitCode !== null) throw new Error("Temporal did not start.");
      await sleep(100);
    }
  }

  /** The frontend answers before the service that holds the workflows does. */
  function answers() {
    return client.workflow
      .getHandle("none")
      .describe()
      .then(Boolean, ({ name }) => name === "WorkflowNotFoundError");
  }

  await start();
  return {
    address,
    client,
    start,
    crash: () => crash(),
    async stop() {
      await client.connection.close();
      await crash();
      rmSync(folder, { recursive: true });
    },
  };
}

const loadWorker = () =>
  createRequire(join(workerPackages, "any.js"))("@temporalio/worker");

/** Bundles a file of workflows that lies outside the example. */
export async function bundleWorkflows(file: URL): Promise<string> {
  const { bundleWorkflowCode, DefaultLogger } = loadWorker();
  const { code } = await bundleWorkflowCode({
    workflowsPath: fileURLToPath(file),
    logger: new DefaultLogger("ERROR"),
    webpackConfigHook(config) {
      config.resolve.modules = ["node_modules", workerPackages];
      return config;
    },
  });
  return code;
}

let isRuntimeInstalled = false;

/** Runs a worker in this process, and returns a function that stops it. */
export async function startWorker(address: string, code: string, options) {
  const { NativeConnection, Runtime, Worker, DefaultLogger } = loadWorker();
  if (!isRuntimeInstalled)
    Runtime.install({
      // Many tests fail a workflow on purpose.
      logger: new DefaultLogger("ERROR", () => {}),
      telemetryOptions: { logging: { filter: { core: "ERROR" }, forward: {} } },
      shutdownSignals: [],
    });
  isRuntimeInstalled = true;
  const connection = await NativeConnection.connect({ address });
  const worker = await Worker.create({
    connection,
    workflowBundle: { code },
    ...options,
  });
  const running = worker.run().finally(() => connection.close());
  return async () => {
    if (worker.getState() === "RUNNING") worker.shutdown();
    await running;
  };
}
