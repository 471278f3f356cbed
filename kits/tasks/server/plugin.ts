import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { tasksPlugin, type TasksContext } from "#generated/tasks/server.js";
import { identifyCaller } from "#runtime/server/context.js";
import { needsApps, type PluginTool } from "#runtime/server/definitions.js";
import { toPublicError, type Report } from "#runtime/server/errors.js";
import {
  describeCaller,
  extendReport,
  type ErrorContext,
} from "#runtime/server/report.js";
import { assertToolSchemas } from "#runtime/server/tool-schemas.js";
import { callTool, startTask, type Service } from "./calls.js";
import { parseDirectState } from "./direct.js";
import { ANONYMOUS, type TaskHome } from "./home.js";
import {
  acceptFilter,
  cancelTask,
  getTask,
  notifyOfChanges,
  updateTask,
} from "./methods.js";
import {
  DEFAULT_SETTINGS,
  readSettings,
  type TaskSettings,
} from "./settings.js";
import { refuseTooDeep } from "./storable.js";
import { createUnavailableError, isStoreError } from "./store/errors.js";
import type { TaskMethod, ToolDefinition } from "./tool.js";

/** The options that `durableTasks` and `temporalTasks` have in common. */
export type ProtocolOptions = TaskSettings & {
  /** The size limit for the arguments of a task, and for its result, as JSON. Default: 16 MiB. */
  maxBytes?: number;
  /**
   * Identifies the sender of a request. Only a task's owner can see the task.
   * The owner is stored, so never return a secret. Default: the OAuth client, subject and issuer.
   */
  ownerOf?: (context: TasksContext) => string;
};

type ServeTasksOptions = ProtocolOptions & {
  /** The name of the function that the user called, for errors about its options. */
  name: string;
  tools: ToolDefinition[];
  methods?: TaskMethod[];
  openHome(report: Report): TaskHome | Promise<TaskHome>;
};

/** Makes the Tasks plugin, which speaks the protocol for any home of tasks. */
export function serveTasks(options: ServeTasksOptions) {
  const { tools, methods = [], ownerOf = identifyOwner } = options;
  const defaults = readSettings(options.name, options, DEFAULT_SETTINGS);
  const methodSettings = new Map(
    methods.map((method) => [
      method,
      readSettings(method.entry.method, method.config, defaults),
    ]),
  );
  // The host lets no request in before `setup` has finished.
  let service: Service;

  /**
   * Reports an unexpected error together with its tool or task, and hides its
   * text from the client.
   */
  const hideError =
    (context: TasksContext, where: ErrorContext) => (error: unknown) => {
      context.signal.throwIfAborted();
      const known = { ...where, caller: describeCaller(context.caller) };
      const shown = toPublicError(error, extendReport(service.report, known));
      throw isStoreError(error) ? createUnavailableError() : shown;
    };

  function toPluginTool(tool: ToolDefinition): PluginTool<TasksContext> {
    const { name, config } = tool;
    const settings = readSettings(`the tool ${name}`, config, defaults);
    assertToolSchemas(name, config);
    return {
      ...config,
      name,
      inputSchema: config.inputSchema && validateOnly(config.inputSchema),
      verifiesRequestState: true,
      // The SDK would put an exception's text into a tool result. A direct run
      // must fail with a JSON-RPC error, as a task does.
      call: (sent, context) =>
        callTool(service, tool, settings, sent, context).catch(
          hideError(context, { method: "tools/call", tool: name }),
        ),
    };
  }

  const pluginTools = tools.map(toPluginTool);
  const plugin = tasksPlugin({
    tools: pluginTools,
    decoratesToolResults: true,
    handlers: {
      get: ({ taskId }, context) =>
        getTask(service, taskId, context).catch(
          hideError(context, { taskId, method: "tasks/get" }),
        ),
      update: (params, context) =>
        updateTask(service, params, context).catch(
          hideError(context, { taskId: params.taskId, method: "tasks/update" }),
        ),
      cancel: ({ taskId }, context) =>
        cancelTask(service, taskId, context).catch(
          hideError(context, { taskId, method: "tasks/cancel" }),
        ),
    },
    subscriptions: {
      accept: (filter, context) => acceptFilter(service, filter, context),
      opened: (filter, context) => notifyOfChanges(service, filter, context),
    },
    async setup({ report }) {
      pluginTools.forEach(assertPageIsServed);
      const home = await options.openHome(report);
      service = { home, tools: [...tools, ...methods], ownerOf, report };
    },
    isReady: () => service.home.isReady(),
    drain: (signal) => service.home.drain?.(signal),
    // A draining server waits for its tasks, so it must still take their answers, polls and cancellations.
    continuesWork: (method, params) =>
      method === "tools/call"
        ? parseDirectState(params["requestState"]) !== undefined &&
          tools.some(({ name }) => name === params["name"])
        : method.startsWith("tasks/"),
    close: () => service.home.close(),
  });
  // A server must ignore answers under keys that it does not know, but the schema would validate them.
  const update = plugin.methods["tasks/update"];
  if (update) plugin.methods["tasks/update"] = { ...update, params: undefined };

  /** For the handler of another extension's method: stores a task, and gives the result to return. A client that has not declared Tasks gets -32021. */
  async function start<Params>(
    method: TaskMethod<Params>,
    params: NoInfer<Params>,
    from: object,
  ) {
    const settings = methodSettings.get(method);
    if (!settings)
      throw new Error(
        `${method.entry.method} is not among the methods of ${options.name}.`,
      );
    const context = plugin.context(from);
    context.requireExtension();
    refuseTooDeep([params, context.clientCapabilities]);
    const call = { tool: method.name, arguments: params };
    return startTask(service, settings, call, context);
  }
  return Object.assign(plugin, { start });
}

/** The Apps plugin, as it is mounted, gives `_meta.ui` to the other plugins' tools that ask for it. */
function assertPageIsServed(tool: PluginTool<TasksContext>) {
  if (!needsApps(tool) || tool._meta?.["ui"]) return;
  throw new Error(
    `The tool "${tool.name}" has a page or a visibility, which only the Apps plugin serves. Generate the input ui, and add apps() to the plugins.`,
  );
}

function identifyOwner({ caller }: TasksContext) {
  return caller ? identifyCaller(caller) : ANONYMOUS;
}

/** A schema that validates as the given one does, but returns the arguments as they were sent, since those are what a task stores. */
function validateOnly(schema: StandardSchemaWithJSON): StandardSchemaWithJSON {
  const { version, vendor, jsonSchema } = schema["~standard"];
  async function validate(value: unknown) {
    const result = await schema["~standard"].validate(value);
    return result.issues ? result : { value };
  }
  const standard = { version, vendor, jsonSchema, validate };
  // Before Zod 4.2 there is no `jsonSchema`, and the SDK reads the schema's other properties.
  return Object.create(schema, {
    "~standard": { value: standard },
  }) as StandardSchemaWithJSON;
}
