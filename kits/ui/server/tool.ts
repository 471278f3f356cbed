import type {
  CallToolResult,
  ContentBlock,
  ScopeChallengeHandler,
  StandardSchemaWithJSON,
  TextContent,
} from "@modelcontextprotocol/server";
import type { UiContext } from "#generated/ui/server.js";
import type { McpUiToolMeta } from "#generated/ui/types.js";
import { McpUiToolMetaSchema } from "#generated/ui/validators.js";
import { assertValid } from "#runtime/envelope.js";
import { getFields, isFields, type Awaitable } from "#runtime/extension.js";
import type { PluginTool } from "#runtime/server/definitions.js";
import type { ToolReturn, TypedTool } from "#runtime/tools.js";
import type { AppPage } from "./pages.js";

/** A tool's description, as for the SDK's `registerTool`, with its page and who may call it. */
export type AppToolConfig<Args, Output> = Omit<
  PluginTool<unknown>,
  "name" | "inputSchema" | "outputSchema" | "scopeChallenge" | "call"
> &
  Pick<McpUiToolMeta, "visibility" | "entrypoints"> & {
    /** The page that shows the result, or the URI of one that the plugin has already. */
    page?: AppPage | AppPage["uri"];
    inputSchema?: StandardSchemaWithJSON<unknown, Args>;
    outputSchema?: StandardSchemaWithJSON<Output, unknown>;
    scopeChallenge?: ScopeChallengeHandler;
  };

/** A result that starts with text, which is all that the model and a client without Apps get. */
export type AppToolResult<Output = unknown> = Pick<CallToolResult, "_meta"> & {
  content: [TextContent, ...ContentBlock[]];
} & ToolReturn<Output>;

/** A tool that `apps` serves. */
export type AppTool<Args = unknown, Output = unknown> = {
  name: string;
  config: AppToolConfig<Args, Output>;
  run(args: Args, context: UiContext): Awaitable<AppToolResult<Output>>;
};

/** Defines a tool together with the page that shows its result. Its type is what `pageTools` and `typedTools` read. */
export function appTool<
  Args = Record<string, never>,
  Output = unknown,
  Name extends string = string,
  Input = Args,
>(
  name: Name,
  config: AppToolConfig<Args, Output> & {
    inputSchema?: StandardSchemaWithJSON<Input, unknown>;
  },
  run: NoInfer<AppTool<Args, Output>["run"]>,
): AppTool & TypedTool<Name, Input, Output> {
  return { name, config, run };
}

/** A tool's `_meta` with its `ui`, which may point only at one of `pages`. */
export function createToolMeta(
  { name, config }: Omit<AppTool, "run">,
  pages: Set<string>,
) {
  const { page, visibility, entrypoints, _meta } = config;
  for (const key of ["csp", "permissions"]) {
    if (key in config)
      throw new Error(
        `The tool ${name} has \`${key}\`, which belongs in its \`page\``,
      );
  }
  const ui = {
    ...getFields(_meta, "ui"),
    ...(page !== undefined && {
      resourceUri: typeof page === "string" ? page : page.uri,
    }),
    ...(visibility && { visibility }),
    ...(entrypoints && { entrypoints }),
  };
  assertValid(McpUiToolMetaSchema, ui, `_meta.ui of the tool ${name}`);
  if (ui.resourceUri !== undefined && !pages.has(ui.resourceUri)) {
    throw new Error(
      `The tool ${name} points at ${ui.resourceUri}, but there is no such page. The pages are: ${[...pages].join(", ") || "none"}.`,
    );
  }
  return {
    ..._meta,
    ui,
    // Hosts from before `_meta.ui` read this key, and ext-apps still writes it for them.
    ...(ui.resourceUri !== undefined && { "ui/resourceUri": ui.resourceUri }),
  };
}

export function toPluginTool(
  tool: AppTool,
  pages: Set<string>,
): PluginTool<UiContext> {
  const { name, config } = tool;
  return {
    ...config,
    name,
    _meta: createToolMeta(tool, pages),
    async call(args, context) {
      const result = await tool.run(args, context);
      if (hasText(result)) return result;
      throw new Error(
        `The tool ${name} must return text as well, for clients that show no page`,
      );
    },
  };
}

/** A tool in plain JavaScript may return anything. */
function hasText(result: unknown): boolean {
  const content = isFields(result) && result["content"];
  return (
    Array.isArray(content) &&
    content.some(
      (block) =>
        isFields(block) &&
        block["type"] === "text" &&
        typeof block["text"] === "string" &&
        block["text"].trim() !== "",
    )
  );
}
