import * as temporal from "@temporalio/workflow";
import { z } from "zod";
import { workflowTask } from "../../kits/tasks/temporal/workflow.js";
import type * as activities from "./activities.js";

// Rendering a scene again does no harm, so Temporal may retry it if its worker dies.
const { renderScene } = temporal.proxyActivities<typeof activities>({
  startToCloseTimeout: "1 minute",
  heartbeatTimeout: "5 seconds",
});

// Publishing must not happen twice. If its worker dies, the task fails as interrupted.
const { publish } = temporal.proxyActivities<typeof activities>({
  startToCloseTimeout: "10 seconds",
  retry: { maximumAttempts: 1 },
});

export async function renderVideo(video: { title: string; scenes: number }) {
  const task = workflowTask(temporal);
  const files = [];
  for (let scene = 1; scene <= video.scenes; scene++) {
    task.status(`Rendering scene ${scene} of ${video.scenes}`);
    files.push(await renderScene(video.title, scene));
  }

  task.status("Waiting for approval");
  const answer = await task.elicit("approval", {
    message: `Publish ${video.title}?`,
    requestedSchema: z.object({ publish: z.boolean() }),
  });
  if (!answer.content?.publish)
    return { content: [{ type: "text", text: "Kept as a draft." }] };

  task.status("Publishing");
  const url = await publish(task.taskId, files);
  return { content: [{ type: "text", text: `Published at ${url}` }] };
}
