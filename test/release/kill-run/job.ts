// The work of every task in the run. A tool and a workflow both call it.
export type Job = { id: string; stepMs: number; asks: boolean };

const requestedSchema = {
  type: "object",
  properties: { word: { type: "string" } },
};

/** Three steps, each with an effect, and for some jobs a question after the first. */
export async function doJob(job: Job, task, act) {
  await act(job, 1);
  const answer =
    job.asks && (await task.elicit("q", { message: job.id, requestedSchema }));
  task.status("Halfway");
  await act(job, 2);
  await act(job, 3);
  const text = answer ? answer.content.word : job.id;
  return { content: [{ type: "text" as const, text }] };
}
