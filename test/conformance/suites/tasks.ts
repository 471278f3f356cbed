import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createFetchHandler, serveHttp } from "#generated/tasks/server.js";
import { createServer, tools } from "../../../examples/tasks/tools.js";
import { durableTasks, sqliteStore } from "../../../kits/tasks/server.js";
import type { Suite } from "../suite.js";

export default {
  // The suite itself always skips tasks-status-notifications.
  scenarios: {
    "tasks-lifecycle": 9,
    "tasks-capability-negotiation": 5,
    "tasks-wire-fields": 4,
    "tasks-request-state-removal": 3,
    "tasks-mrtr-input": 4,
    "tasks-request-headers": 5,
    "tasks-dispatch-and-envelope": 9,
    "tasks-required-task-error": 3,
    "tasks-mrtr-composition": 2,
  },
  async start() {
    const folder = mkdtempSync(join(tmpdir(), "conformance-tasks-"));
    const plugins = [
      durableTasks({ tools, store: sqliteStore(join(folder, "tasks.db")) }),
    ];
    const { url, close } = await serveHttp(
      createFetchHandler(createServer, { plugins }),
    );
    return {
      args: ["server", "--url", url.href],
      stop: () => close().then(() => rmSync(folder, { recursive: true })),
    };
  },
} satisfies Suite;
