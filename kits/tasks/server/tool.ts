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
import type { ToolReturn, TypedTool } from "#runtime/tools.js";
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

/** An `AppPage`. That type is not imported, since a project need not generate the Apps kit. */
type ToolPage = {
  uri: `ui://${string}`;
  html: string | (() => Awaitable<string>);
  [field: string]: unknown;
};

/** A tool's description, as for the SDK's `registerTool`, and how it uses tasks. */
export type TaskToolConfig<Args, Prepared, Output = unknown> = Omit<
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
    outputSchema?: StandardSchemaWithJSON<Output, unknown>;
    /** The App's page that shows the result, or its URI, as for `appTool`. The server must also mount `apps`. */
    page?: ToolPage | ToolPage["uri"];
    /** Who may call the tool in a host of Apps. Default: both. */
    visibility?: ("model" | "app")[];
    /** With `idempotentHint` or `readOnlyHint`, the tool runs again if it is interrupted. */
    annotations?: ToolAnnotations | undefined;
    /**
     * Checks the token of the call, and of every later request about its task. A token that lacks the scopes
     * gets HTTP 403, and a subscription leaves the task out. If the server no longer has the tool, a token
     * needs every scope of the one that made the call.
     */
    scopeChallenge?: ScopeChallengeHandler;
    /** Refuses a client that has not declared Tasks with -32021, rather than run directly. */
    requiresTasks?: boolean;
    /** Decides for each call. False runs it directly, whatever the client has declared. */
    asTask?(args: Args, context: TasksContext): boolean | Promise<boolean>;
    /**
     * Runs within the request, before a task exists, and again for each round
     * of questions, so it must have no effects. What it returns must be JSON,
     * and becomes `task.prepared`. Its answers travel in a signed `requestState`,
     * which is bound to the caller and the call, and lasts an hour.
     */
    prepare?(
      args: Args,
      call: CallContext,
      context: TasksContext,
    ): Prepared | Promise<Prepared>;
  };

/** As in the SDK, `content` may be left out beside `structuredContent`. */
type ToolResult<Output = unknown> =
  | (CallToolResult & ToolReturn<Output>)
  | (Partial<CallToolResult> & { structuredContent: Output });

/** A tool that `durableTasks` serves. */
export type TaskTool<Args = unknown, Prepared = unknown, Output = unknown> = {
  name: string;
  config: TaskToolConfig<Args, Prepared, Output>;
  run(args: Args, task: TaskContext<Prepared>): Awaitable<ToolResult<Output>>;
};

/** What the protocol needs to know of a tool, wherever it runs. */
export type ToolDefinition = Omit<TaskTool, "run">;

/**
 * Defines a tool that runs as a task for clients that declare Tasks, and directly for the others.
 * Its type is what `typedTools` and `pageTools` read.
 *
 * A direct run is a stored task that the server follows for the client:
 * - A question ends the request with `input_required`, while the function stays suspended. The client's
 *   retry resumes it, through any instance, within an hour.
 * - A client that asks for progress gets the latest `task.status`, and hears at least every 5 seconds.
 * - Until its first question, the run starts only on the instance that took the call, never runs again,
 *   and is stopped if the client leaves. After that, the client may repeat a retry whose connection broke.
 * - The task is removed once its result is sent, or 2 seconds later if it has asked a question.
 * - The SDK gives up after 10 rounds of questions, and the run then stays suspended for its hour. On a
 *   legacy connection it gives up after 8, and the run is stopped at once.
 */
export function taskTool<
  Args = Record<string, never>,
  Prepared = undefined,
  Output = unknown,
  Name extends string = string,
  Input = Args,
>(
  name: Name,
  config: TaskToolConfig<Args, Prepared, Output> & {
    inputSchema?: StandardSchemaWithJSON<Input, unknown>;
  },
  // With `NoInfer` around `Output` alone, the literals that `run` returns would be widened.
  run: NoInfer<TaskTool<Args, Prepared, Output>["run"]>,
): TaskTool<Args, Prepared, Output> & TypedTool<Name, Input, Output> {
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
    await parse(outputSchema, structured, (issues) =>
      refuse(`its structuredContent does not fit the outputSchema: ${issues}`),
    );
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
