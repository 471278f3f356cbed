import type { Client } from "@temporalio/client";
import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import type { TypedTool } from "#runtime/tools.js";
import { serveTasks, type ProtocolOptions } from "./server/plugin.js";
import { readSettings } from "./server/settings.js";
import type { TaskToolConfig } from "./server/tool.js";
import {
  TemporalHome,
  type ToolWorkflowOptions,
  type WorkflowTool,
} from "./temporal/home.js";
import { Service } from "./temporal/service.js";

export type { WorkflowTool };

/** As for `taskTool`, but with no `attempts`: the workflow says which of its steps may run again. */
export type WorkflowToolConfig<Args, Prepared, Output = unknown> = Omit<
  TaskToolConfig<Args, Prepared, Output>,
  "attempts"
> & {
  /** The name of the workflow. It gets the parsed arguments, then what `prepare` returned, and it returns the tool's result. */
  workflow: string;
  /** More options for Temporal's `start`, such as a `taskQueue` for this tool alone. */
  workflowOptions?: ToolWorkflowOptions;
};

/** Defines a tool whose every call is a Temporal workflow. */
export function workflowTool<
  Args = Record<string, never>,
  Prepared = undefined,
  Output = unknown,
  Name extends string = string,
  Input = Args,
>(
  name: Name,
  given: WorkflowToolConfig<Args, Prepared, Output> & {
    inputSchema?: StandardSchemaWithJSON<Input, unknown>;
  },
): WorkflowTool & TypedTool<Name, Input, Output> {
  const { workflow, workflowOptions = {}, ...config } = given;
  if (typeof workflow !== "string" || !workflow)
    throw new TypeError(
      `workflow of the tool ${name} must be the name of a workflow, as a string.`,
    );
  if ("attempts" in config)
    throw new TypeError(
      `The tool ${name} cannot have attempts, since its workflow never starts over. Give its activities a retry policy.`,
    );
  return { name, config, workflow, workflowOptions };
}

/** The tools, and where their workflows run. */
export type TemporalTasksOptions = Omit<ProtocolOptions, "maxBytes"> & {
  /** It stays open when the server closes. */
  client: Client;
  /** The queue that the workers poll. A server sees only the tasks that were made with the same one. */
  taskQueue: string;
  tools: WorkflowTool[];
  /** Signs the answers that a client carries between the rounds of `prepare`, so only a tool with `prepare` needs it. Give every instance the same. */
  secret?: string | undefined;
  /** The size limit for a call and for an answer, as JSON. Default: 1.5 MiB. */
  maxBytes?: number;
  /** About how many unfinished tasks one verified caller may have. Temporal's count lags, and each instance trusts it for 5 seconds. Default: 1,000. */
  maxPerCaller?: number;
};

const defaults = {
  // Temporal refuses a payload past 2 MiB, and a memo may have to hold the arguments beside the open questions.
  maxBytes: 1.5 * 2 ** 20,
  maxPerCaller: 1000,
};

/**
 * The Tasks plugin for tools that run on Temporal. A task is a workflow, and the server stores nothing.
 *
 * - A workflow's fairness key is the hash of its owner, so callers take turns where the namespace has
 *   fairness switched on.
 * - If the namespace would remove a closed workflow before its task expires, the task's `ttlMs` is shortened.
 * - For a subscription or a direct run, the server polls the workflow: after 25 ms at first, and once a
 *   second while nothing changes. One owner causes at most 200 such reads a second in each instance.
 * - Subscriptions and direct runs wait through an outage. If the client of a direct run leaves meanwhile,
 *   its workflow is cancelled once Temporal is back, though a worker may have begun the next step by then.
 */
export function temporalTasks(options: TemporalTasksOptions) {
  const { client, taskQueue, tools, secret = "" } = options;
  const { maxBytes, maxPerCaller } = readSettings(
    "temporalTasks",
    options,
    defaults,
  );
  if (!taskQueue)
    throw new TypeError(
      "temporalTasks needs the taskQueue that the workers poll.",
    );
  const preparing = tools.find(({ config }) => config.prepare !== undefined);
  if (preparing && secret.length < 32)
    throw new TypeError(
      `The tool ${preparing.name} has prepare, so temporalTasks needs a secret: 32 or more random characters, the same in every instance.`,
    );
  return serveTasks({
    ...options,
    maxBytes,
    name: "temporalTasks",
    openHome: (report) =>
      new TemporalHome(new Service(client, report), {
        taskQueue,
        tools,
        secret,
        maxBytes,
        maxPerCaller,
      }),
  });
}
