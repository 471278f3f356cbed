// The tools of examples/tasks, each as a workflow of the same name.
import * as temporal from "@temporalio/workflow";
import { z } from "zod";
import { workflowTask } from "../../../kits/tasks/temporal/workflow.js";

const text = (text) => ({ content: [{ type: "text", text }] });
const confirmation = (message) => ({
  message,
  requestedSchema: z.object({ confirm: z.boolean() }),
});

export async function slow_compute({ seconds, label }) {
  const task = workflowTask(temporal);
  for (let left = seconds; left > 0; left--) {
    task.status(`${left} s to go`);
    await temporal.sleep(1000);
  }
  return text(`Finished ${label}.`);
}

export async function failing_job() {
  await temporal.sleep(1000);
  return { ...text("The job did not work out."), isError: true };
}

export async function protocol_error_job() {
  throw workflowTask(temporal).rpcError(-32603, "The job broke down.");
}

export async function confirm_delete({ filename }) {
  const { elicit } = workflowTask(temporal);
  const answer = await elicit("confirm", confirmation(`Delete ${filename}?`));
  return text(`${answer.content?.confirm ? "Deleted" : "Kept"} ${filename}.`);
}

export async function multi_input() {
  const { elicit } = workflowTask(temporal);
  const [who, sure] = await Promise.all([
    elicit("name", {
      message: "Who are you?",
      requestedSchema: z.object({ name: z.string() }),
    }),
    elicit("confirm", confirmation("Go on?")),
  ]);
  return text(`${who.content?.name} said ${sure.content?.confirm}.`);
}

export async function test_tool_with_task(_, prepared) {
  return text(`Hello, ${prepared.content?.name ?? "stranger"}!`);
}
