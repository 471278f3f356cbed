// The tools that the official conformance suite asks of a server with Tasks.
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { rpcError } from "#generated/tasks/server.js";
import { taskTool } from "../../kits/tasks/server.js";

const text = (text: string) => ({ content: [{ type: "text" as const, text }] });
const confirmation = z.object({ confirm: z.boolean() });
const person = z.object({ name: z.string() });

/** An ordinary SDK server. The task tools join its own. */
export function createServer() {
  const server = new McpServer({ name: "tasks-example", version: "1.0.0" });
  server.registerTool(
    "greet",
    { description: "Greets at once.", inputSchema: person },
    ({ name }) => text(`Hello, ${name}!`),
  );
  return server;
}

export const tools = [
  taskTool(
    "slow_compute",
    {
      description: "Takes as long as it is told to.",
      // It changes nothing, so it runs again after a crash. A tool without such a hint runs once.
      annotations: { readOnlyHint: true },
      inputSchema: z.object({
        seconds: z.int().min(0),
        label: z.string().default("work"),
      }),
    },
    async ({ seconds, label }, { status, signal }) => {
      for (let left = seconds; left > 0; left--) {
        status(`${left} s to go`);
        await sleep(1000, undefined, { signal });
      }
      return text(`Finished ${label}.`);
    },
  ),

  taskTool(
    "failing_job",
    { description: "Completes with a tool error.", requiresTasks: true },
    async (_, { signal }) => {
      await sleep(1000, undefined, { signal });
      return { ...text("The job did not work out."), isError: true };
    },
  ),

  taskTool(
    "protocol_error_job",
    { description: "Fails with a JSON-RPC error." },
    () => {
      throw rpcError(-32603, "The job broke down.");
    },
  ),

  taskTool(
    "confirm_delete",
    {
      description: "Asks before it pretends to delete a file.",
      annotations: { destructiveHint: true, idempotentHint: true },
      inputSchema: z.object({ filename: z.string() }),
    },
    async ({ filename }, task) => {
      const answer = await task.elicit("confirm", {
        message: `Delete ${filename}?`,
        requestedSchema: confirmation,
      });
      return text(
        `${answer.content?.confirm ? "Deleted" : "Kept"} ${filename}.`,
      );
    },
  ),

  taskTool(
    "multi_input",
    {
      description: "Asks two things at once.",
      annotations: { readOnlyHint: true },
    },
    async (_, task) => {
      const [who, sure] = await Promise.all([
        task.elicit("name", {
          message: "Who are you?",
          requestedSchema: person,
        }),
        task.elicit("confirm", {
          message: "Go on?",
          requestedSchema: confirmation,
        }),
      ]);
      return text(
        `${who.content?.name ?? "Somebody"} said ${sure.content?.confirm ? "yes" : "no"}.`,
      );
    },
  ),

  taskTool(
    "test_tool_with_task",
    {
      description: "Asks for a name before it becomes a task.",
      prepare: (_, call) =>
        call.elicit("user_name", {
          message: "Who are you?",
          requestedSchema: person,
        }),
    },
    (_, { prepared }) =>
      text(`Hello, ${prepared.content?.name ?? "stranger"}!`),
  ),
];
