import type {
  CallToolResult,
  ScopeChallengeHandler,
  StandardSchemaWithJSON,
  ToolAnnotations,
} from "@modelcontextprotocol/server";
import { CallToolResultSchema } from "#generated/core/validators.js";
import type { TasksContext } from "#generated/tasks/server.js";
import {
  describeIssue,
  findResultIssue,
  applyCacheHints,
  type Reply,
} from "#runtime/envelope.js";
import type { Awaitable, Fields, MethodEntry } from "#runtime/extension.js";
import { invalidParams } from "#runtime/server/errors.js";
import type { PluginTool } from "#runtime/server/definitions.js";
import {
  METHOD_PREFIX,
  type FinalResultOf,
  type MethodWithTask,
  type ParamsOf,
} from "../own-method.js";
import type { CallContext, TaskContext } from "./context.js";
import { parse } from "./parse.js";
import type { ToolSettings } from "./settings.js";
import { toStorable } from "./storable.js";

/** A tool's description, as for the SDK's `registerTool`, and how it uses tasks. */
export type TaskToolConfig<Args, Prepared> = Omit<
  PluginTool<unknown>,
  | "name"
  | "inputSchema"
  | "outputSchema"
  | "annotations"
  | "scopeChallenge"
  | "call"
> &
  ToolSettings & {
    inputSchema?: StandardSchemaWithJSON<unknown, Args>;
    outputSchema?: StandardSchemaWithJSON;
    /** With `idempotentHint` or `readOnlyHint`, the tool runs again if it is interrupted. */
    annotations?: ToolAnnotations | undefined;
    /** Checks the token of the call, and of every later request about its task. */
    scopeChallenge?: ScopeChallengeHandler;
    /** Refuses a client that has not declared Tasks with -32021, rather than run directly. */
    requiresTasks?: boolean;
    /** Decides for each call. False runs it directly, whatever the client has declared. */
    asTask?(args: Args, context: TasksContext): boolean | Promise<boolean>;
    /**
     * Runs within the request, before a task exists, and again for each round
     * of questions. What it returns must be JSON, and becomes `task.prepared`.
     */
    prepare?(
      args: Args,
      call: CallContext,
      context: TasksContext,
    ): Prepared | Promise<Prepared>;
  };

/** As in the SDK, `content` may be left out beside `structuredContent`. */
type ToolResult =
  CallToolResult | (Partial<CallToolResult> & { structuredContent: unknown });

/** A tool that `durableTasks` serves. */
export type TaskTool<Args = unknown, Prepared = unknown> = {
  name: string;
  config: TaskToolConfig<Args, Prepared>;
  run(args: Args, task: TaskContext<Prepared>): Awaitable<ToolResult>;
};

/** What the protocol needs to know of a tool, wherever it runs. */
export type ToolDefinition = Omit<TaskTool, "run">;

/** Defines a tool that runs as a task for clients that declare Tasks, and directly for the others. */
export function taskTool<Args = Record<string, never>, Prepared = undefined>(
  name: string,
  config: TaskToolConfig<Args, Prepared>,
  run: TaskTool<Args, Prepared>["run"],
): TaskTool<Args, Prepared> {
  return { name, config, run };
}

/** The work behind another extension's method, which `durableTasks` runs as it does a tool's. */
export type TaskMethod<Params = unknown> = {
  name: string;
  entry: MethodEntry;
  config: ToolSettings;
  run(params: Params, task: TaskContext<unknown>): object | Promise<object>;
};

/** A tool or a method that a stored task can run. */
export type Runnable = TaskTool | TaskMethod;

/** Runs around the work of a task, and returns what `run` gives. `tool` is the tool's name, or `method:` and the method's. */
export type AroundRun = <Result>(
  task: TaskContext<unknown> & { tool: string },
  run: () => Promise<Result>,
) => Promise<Result>;

/** Defines the task of a method whose extension requires Tasks. It ends with the method's complete result. */
export function taskMethod<Entry extends MethodWithTask>(
  entry: Entry,
  config: ToolSettings,
  run: (
    params: ParamsOf<Entry>,
    task: TaskContext<unknown>,
  ) => Awaitable<Reply<FinalResultOf<Entry>>>,
): TaskMethod<ParamsOf<Entry>> {
  return { name: METHOD_PREFIX + entry.method, entry, config, run };
}

/**
 * Parses the arguments with the tool's schema. The output may not be JSON, so a
 * task stores the arguments as they were sent, and each run parses them again.
 */
export async function parseArguments(tool: ToolDefinition, sent: unknown) {
  if (!tool.config.inputSchema) return {};
  return parse(tool.config.inputSchema, sent, (issues) =>
    invalidParams(`Invalid arguments for tool ${tool.name}: ${issues}`),
  );
}

/** Turns what a tool returned into its result as it is sent. Throws if that is invalid. */
export async function checkToolResult(tool: ToolDefinition, value: unknown) {
  const returned = toStorable(value) as ToolResult | undefined;
  const structured = returned?.structuredContent;
  const content =
    structured === undefined
      ? undefined
      : [{ type: "text", text: JSON.stringify(structured) }];
  const refuse = (issues: string) =>
    new Error(`The tool ${tool.name} returned an invalid result: ${issues}`);
  const result = await parse(
    CallToolResultSchema,
    { content, ...returned, resultType: "complete" },
    refuse,
  );
  const { outputSchema } = tool.config;
  if (outputSchema && !result.isError)
    await parse(outputSchema, structured, refuse);
  return result;
}

/** Turns what a method's task returned into the method's complete result. Throws if that is invalid. */
export function checkMethodResult({ entry }: TaskMethod, value: unknown) {
  const returned = toStorable(value) as Fields | undefined;
  const result = { ...returned, resultType: "complete" };
  const shape = entry.results["complete"];
  if (!shape) return result;
  const whole = applyCacheHints(result, shape, entry.cacheable ?? false);
  const issue = findResultIssue(whole, shape);
  if (!issue) return whole;
  throw new Error(
    `The task of ${entry.method} returned an invalid result: ${describeIssue(issue)}`,
  );
}
