import * as temporal from "@temporalio/workflow";
import { z } from "zod";
import { workflowTask } from "../../../kits/tasks/temporal/workflow.js";

const text = (text) => ({ content: [{ type: "text", text }] });
const form = (message) => ({
  message,
  requestedSchema: z.object({ word: z.string() }),
});
const { record, hang } = temporal.proxyActivities({
  startToCloseTimeout: "1 minute",
  retry: { maximumAttempts: 1 },
});

export async function echo(args, ...rest) {
  const { taskId, caller } = workflowTask(temporal);
  return { structuredContent: { args, rest, taskId, caller } };
}

export async function give({ value }) {
  return value;
}

/** Acts, and then asks each of its questions in turn under the same name. */
export async function ask({ times = 1 }) {
  const task = workflowTask(temporal);
  await record(task.taskId, "acted");
  task.status("Asking");
  const words = [];
  while (words.length < times) {
    const answer = await task.elicit("q", form(`${words.length}`));
    words.push(answer.content?.word ?? answer.action);
  }
  return text(words.join());
}

export async function askTogether() {
  const { elicit } = workflowTask(temporal);
  const answers = await Promise.all(
    ["a", "b"].map((key) => elicit(key, form(key))),
  );
  return text(answers.map(({ content }) => content?.word).join());
}

export async function askRaw({ params }) {
  const answer = await workflowTask(temporal).elicit("q", params);
  return { structuredContent: answer };
}

export async function askWithSchema({ kind }) {
  const field = { email: z.email(), nested: z.object({}), date: z.date() }[
    kind
  ];
  const requestedSchema = z.object({ field });
  await workflowTask(temporal).elicit("q", { message: "?", requestedSchema });
}

export async function askOrGoOn() {
  const task = workflowTask(temporal);
  try {
    await task.elicit("q", form("?"));
  } catch (error) {
    return text(`went on after ${error.details[0].code}`);
  }
}

export async function askInHaste() {
  const task = workflowTask(temporal);
  await temporal.CancellationScope.withTimeout(100, () =>
    task.elicit("q", form("Quick")),
  ).catch(() => {});
  await task.elicit("q", form("Slow"));
}

export async function askAcrossRuns({ words = [] }) {
  const { content } = await workflowTask(temporal).elicit("q", form("?"));
  if (words.length > 0) return text([...words, content.word].join());
  return temporal.makeContinueAsNewFunc({
    taskQueue: `${temporal.workflowInfo().taskQueue}-next`,
  })({ words: [content.word] });
}

export async function askInChild() {
  return temporal.executeChild(askTogether);
}

export async function longStatus() {
  workflowTask(temporal).status("x".repeat(3_000_000));
  await temporal.condition(() => false);
}

/** Swallows its cancellation, and returns a result all the same. */
export async function stubborn() {
  const task = workflowTask(temporal);
  task.status("Waiting");
  await temporal.condition(() => false).catch(() => {});
  await temporal.CancellationScope.nonCancellable(() =>
    record(task.taskId, "cleaned up"),
  );
  return text("done anyway");
}

/** Acts, waits for the signal `go`, and acts again. */
export async function gated() {
  const task = workflowTask(temporal);
  const go = new temporal.Trigger();
  temporal.setHandler(temporal.defineSignal("go"), () => go.resolve(true));
  await record(task.taskId, "charged");
  task.status(task.taskId);
  await go;
  await record(task.taskId, "shipped");
  return text("done");
}

export async function fail({ how }) {
  const task = workflowTask(temporal);
  const brief = temporal.proxyActivities({
    startToCloseTimeout: 200,
    retry: { maximumAttempts: 1 },
  });
  if (how === "rpcError") throw task.rpcError(7, "No tea", { left: 0 });
  if (how === "timeout") await brief.sleep(1000);
  if (how === "shutdown") await hang(task.taskId);
  if (how === "activity")
    await temporal
      .proxyActivities({
        startToCloseTimeout: "1 minute",
        retry: { maximumAttempts: 1 },
      })
      .leak();
  throw new TypeError("A bug");
}

export const idle = () => temporal.condition(() => false);
