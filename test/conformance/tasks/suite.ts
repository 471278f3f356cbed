import { createFetchHandler, serveHttp } from "#generated/tasks/server.js";
import type { Plugin } from "#runtime/server/plugin.js";
import { createServer } from "../../../examples/tasks/tools.js";
import type { Suite } from "../suite.js";

/** The suite itself always skips tasks-status-notifications. */
export const tasksChecks = {
  "tasks-lifecycle": 9,
  "tasks-capability-negotiation": 5,
  "tasks-wire-fields": 4,
  "tasks-request-state-removal": 3,
  "tasks-mrtr-input": 4,
  "tasks-request-headers": 5,
  "tasks-dispatch-and-envelope": 9,
  "tasks-required-task-error": 3,
  "tasks-mrtr-composition": 2,
};

/** The 44 checks of Tasks, against the plugin for one home of tasks. `stop` removes that home. */
export function tasksSuite(
  openHome: () => Promise<{ plugin: Plugin; stop(): unknown }>,
): Suite {
  return {
    scenarios: tasksChecks,
    async start() {
      const { plugin, stop } = await openHome();
      const { url, close } = await serveHttp(
        createFetchHandler(createServer, { plugins: [plugin] }),
      );
      return {
        args: ["server", "--url", url.href],
        stop: () => close().finally(stop),
      };
    },
  };
}
