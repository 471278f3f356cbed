import type {
  CallToolResult,
  McpServer,
  ServerContext,
  StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { CORE_KINDS, findListKey } from "../core.js";
import { asJson } from "../envelope.js";
import { getOwn, merge, type Fields } from "../extension.js";
import { unstowFields } from "../sdk-patches/server/added-fields.js";
import {
  unpackCarried,
  carry,
} from "../sdk-patches/server/callback-results.js";
import { serveCapability } from "../sdk-patches/server/empty-lists.js";
import { getRegisteredTools } from "../sdk-patches/server/tools.js";
import type { Context } from "../server/context.js";
import type {
  Listed,
  ListedResource,
  PluginTool,
} from "../server/definitions.js";
import {
  markAsRequestError,
  readDeliberateError,
  invalidParams,
  toPublicError,
} from "../server/errors.js";
import type { Mount } from "../server/mount.js";
import type { Negotiation } from "../server/negotiation.js";
import type { Plugin } from "../server/plugin.js";
import { blame, runAsExtension } from "../server/report.js";
import { createRequestReport } from "./request.js";

/** Where the SDK's context holds the negotiation, for a plugin's tool. Separately generated outputs share the key. */
export const NEGOTIATION = Symbol.for("mcp-extgen.negotiation");

/** Where the SDK's context holds a `requestState` that the SDK must not see. */
const OWN_STATE = Symbol.for("mcp-extgen.own-request-state");

/** The context for a tool's call. If the tool verifies its own `requestState`, the state is hidden from the server's verification. */
export function hideOwnState(
  ctx: ServerContext,
  name: unknown,
  { active }: Negotiation,
): ServerContext {
  const state = ctx.mcpReq.requestState();
  if (typeof state !== "string") return ctx;
  const isOwn = [...active.keys()].some(({ tools }) =>
    tools?.some((tool) => tool.name === name && tool.verifiesRequestState),
  );
  if (!isOwn) return ctx;
  const mcpReq = merge(ctx.mcpReq, { requestState: () => undefined });
  return merge(ctx, { mcpReq, [OWN_STATE]: state });
}

/** Gives a server the plugins' tools, and the capabilities that they and the options ask for. */
export function addDefinitions(
  server: McpServer["server"],
  owner: McpServer | undefined,
  mount: Mount,
): void {
  const capabilities = { ...mount.options.capabilities };
  // A `settings` function may switch its plugin on for any request, so the server needs all that it brings.
  for (const plugin of mount.plugins.filter(({ settings }) => settings)) {
    for (const name of plugin.capabilities ?? []) capabilities[name] ??= {};
    if (plugin.resources) capabilities["resources"] ??= {};
    for (const tool of plugin.tools ?? []) {
      if (!owner)
        throw new Error(
          `The plugin "${plugin.id}" has tools, so the factory must make an McpServer`,
        );
      removeNamesake(owner, plugin, tool, mount);
      registerTool(owner, plugin, tool, mount);
    }
  }
  for (const [name, settings] of Object.entries(capabilities)) {
    if (owner && !(name in server.getCapabilities()))
      serveCapability(owner, name);
    server.registerCapabilities({ [name]: settings });
  }
}

/** Says that the factory registers a tool which a plugin brings too, and what to do. */
export function describeNamesake(name: string, { id }: Plugin): string {
  return `The tool "${name}" is defined twice: the factory registers it, and the plugin "${id}" brings it. Remove its registerTool call, since the plugin registers its own tools.`;
}

const reportedNamesakes = new WeakSet<object>();

/**
 * A tool that is defined twice stops the start, if the factory can be tried then. Where it is found
 * only now, the plugin's tool is served, since an error would fail every request of the server.
 */
function removeNamesake(
  server: McpServer,
  plugin: Plugin,
  tool: PluginTool<Context>,
  mount: Mount,
): void {
  const namesake = getOwn(getRegisteredTools(server), tool.name);
  if (!namesake) return;
  namesake.remove();
  if (reportedNamesakes.has(tool)) return;
  reportedNamesakes.add(tool);
  mount.report(new Error(describeNamesake(tool.name, plugin)));
}

function registerTool(
  server: McpServer,
  plugin: Plugin,
  tool: PluginTool<Context>,
  mount: Mount,
): void {
  const call = async (
    args: unknown,
    ctx: ServerContext,
  ): Promise<CallToolResult> => {
    const {
      mcpReq,
      [NEGOTIATION]: negotiation,
      [OWN_STATE]: ownState,
    } = ctx as ServerContext & {
      [NEGOTIATION]: Negotiation;
      [OWN_STATE]?: string;
    };
    const retry = {
      inputResponses: mcpReq.inputResponses,
      requestState: ownState ?? mcpReq.requestState(),
    };
    const context = negotiation.active.get(plugin);
    let returned: object;
    try {
      if (!context) throw invalidParams(`Tool ${tool.name} not found`);
      returned = await tool.call(args, merge(context, retry));
    } catch (thrown) {
      const error = readDeliberateError(thrown);
      throw error ? markAsRequestError(error) : thrown;
    }
    try {
      const result = asJson(returned as CallToolResult);
      const { resultType = "complete" } = result as { resultType?: string };
      return CORE_KINDS.includes(resultType) || unpackCarried(result)
        ? result
        : carry({ ...result, resultType });
    } catch (cause) {
      throw markAsRequestError(
        toPublicError(blame(cause, plugin.id), createRequestReport(mount, ctx)),
      );
    }
  };
  // The SDK reads only the keys that it knows, and passes arguments only where there is a schema.
  const config = tool as object as { inputSchema: StandardSchemaWithJSON };
  if (tool.inputSchema) server.registerTool(tool.name, config, call);
  else
    server.registerTool(
      tool.name,
      config as { title?: string },
      (ctx: ServerContext) => call({}, ctx),
    );
}

/** The first plugin's answer to `resources/read`. */
export async function readResource(
  uri: unknown,
  { active }: Negotiation,
): Promise<Fields | undefined> {
  if (typeof uri !== "string") return undefined;
  for (const [plugin, context] of active) {
    const result = await runAsExtension(plugin.id, () =>
      plugin.resources?.read(uri, context),
    );
    if (result) return asJson(result);
  }
  return undefined;
}

/** Whether a plugin that has no `spell` lists a resource under just this URI. */
export async function listsResource(
  uri: string,
  { active }: Negotiation,
): Promise<boolean> {
  for (const [{ id, resources }, context] of active) {
    if (!resources || resources.spell) continue;
    const entries = await runAsExtension(id, () => resources.list?.(context));
    if (entries?.some((entry) => entry.uri === uri)) return true;
  }
  return false;
}

/** A list with the plugins' own entries added, and then decorated by each in turn. */
export async function completeList(
  method: string,
  result: Fields,
  { active, plugins }: Negotiation,
): Promise<Fields> {
  const list = findListKey(method);
  if (!list) return result;
  let entries = (result[list] as Listed[]).map(unstowFields);
  for (const plugin of plugins) {
    const context = active.get(plugin);
    if (list === "tools" && plugin.settings && !context) {
      entries = entries.filter(
        (entry) => !plugin.tools?.some(({ name }) => name === entry.name),
      );
    }
    if (list === "resources" && context && result["nextCursor"] === undefined) {
      entries = [
        ...entries,
        ...((await runAsExtension(plugin.id, () =>
          plugin.resources?.list?.(context),
        )) ?? []),
      ];
    }
  }
  for (const [{ id, decorate }, context] of active) {
    const decorator = decorate?.[list]?.bind(decorate);
    if (!decorator) continue;
    // The entries share their objects with the author's definitions, which outlive the request.
    entries = await runAsExtension(id, () =>
      decorator(structuredClone(entries) as ListedResource[], context),
    );
  }
  return { ...result, [list]: entries };
}
