import { tools } from "../../../examples/tasks/tools.js";
import { temporalTasks, workflowTool } from "../../../kits/tasks/temporal.js";
import {
  bundleWorkflows,
  hasTemporal,
  startTemporal,
  startWorker,
  temporalNeed,
} from "../../support/temporal.js";
import { tasksSuite } from "../tasks/suite.js";

export default {
  ...tasksSuite(async () => {
    const code = await bundleWorkflows(
      new URL("../tasks/workflows.ts", import.meta.url),
    );
    const { address, client, stop } = await startTemporal();
    const taskQueue = "conformance";
    const stopWorker = await startWorker(address, code, { taskQueue });
    return {
      plugin: temporalTasks({
        client,
        taskQueue,
        secret: crypto.randomUUID(),
        tools: tools.map(({ name, config }) =>
          workflowTool(name, { ...config, workflow: name }),
        ),
      }),
      stop: () => stopWorker().finally(stop),
    };
  }),
  lacks: hasTemporal ? undefined : temporalNeed,
};
