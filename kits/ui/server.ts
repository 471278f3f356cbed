import { UI_ID } from "#generated/ui/methods.js";
import {
  uiPlugin,
  type UiContext,
  type UiPlugin,
} from "#generated/ui/server.js";
import { needsApps } from "#runtime/server/definitions.js";
import type { MountOptions } from "#runtime/server/mount.js";
import { APP_MIME_TYPE, servePages, type AppPage } from "./server/pages.js";
import { createToolMeta, toPluginTool, type AppTool } from "./server/tool.js";

export { APP_MIME_TYPE, type AppPage } from "./server/pages.js";
export {
  appTool,
  type AppTool,
  type AppToolConfig,
  type AppToolResult,
} from "./server/tool.js";

/** The tools and pages that the Apps plugin serves. */
export type AppsOptions = {
  tools?: AppTool[];
  /** Pages that are not the `page` of any of these tools. */
  pages?: AppPage[];
};

/** Another plugin's tool, of which Apps reads only these fields. */
type Guest = {
  name: string;
  config: Pick<AppTool["config"], "page" | "visibility" | "_meta">;
};

/**
 * The Apps plugin, which serves tools and their pages. It also serves the `page` of
 * another plugin's tool, such as a `taskTool`. Throws if a host could not render one.
 */
export function apps({ tools = [], pages = [] }: AppsOptions = {}): UiPlugin {
  const own = [...pages, ...listPages(tools)];
  let served = servePages(own);
  const pluginTools = tools.map((tool) => toPluginTool(tool, served.uris));
  return uiPlugin({
    resolveOptions(options) {
      const { plugins = [] } = options as Partial<MountOptions>;
      const guests = plugins
        .flatMap((plugin) => plugin.tools ?? [])
        .filter((tool) => needsApps(tool) && !pluginTools.includes(tool))
        .map((tool): Guest => ({ name: tool.name, config: tool }));
      served = servePages([...own, ...listPages(guests)]);
      for (const guest of guests)
        guest.config._meta = createToolMeta(guest, served.uris);
      return options;
    },
    setup: () => served.load(),
    tools: pluginTools,
    resources: {
      list: () => served.resources.list(),
      spell: (uri) => served.resources.spell(uri),
      read: (uri) => served.resources.read(uri),
    },
  });
}

function listPages(tools: Pick<AppTool, "config">[]) {
  return tools.flatMap(({ config: { page } }) =>
    typeof page === "object" ? page : [],
  );
}

/** Whether the client of this request renders HTML pages. */
export function rendersApps(
  context: Pick<UiContext, "clientExtensionSettings">,
): boolean {
  const settings = context.clientExtensionSettings(UI_ID);
  return settings?.mimeTypes?.includes(APP_MIME_TYPE) ?? false;
}
