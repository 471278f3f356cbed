import * as temporal from "@temporalio/workflow";
import { workflowTask } from "../../../kits/tasks/temporal/workflow.js";
import { doJob } from "./job.js";

function withRetry(retry) {
  const { act } = temporal.proxyActivities({
    startToCloseTimeout: "5 seconds",
    retry,
  });
  return (job) => doJob(job, workflowTask(temporal), act);
}

export const once = withRetry({ maximumAttempts: 1 });
export const again = withRetry({ initialInterval: 100 });
