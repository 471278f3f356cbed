import { UI_ID } from "#generated/ui/methods.js";
import {
  uiPlugin,
  type UiContext,
  type UiPlugin,
} from "#generated/ui/server.js";
import { APP_MIME_TYPE, servePages, type AppPage } from "./server/pages.js";
import { toPluginTool, type AppTool } from "./server/tool.js";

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

/** The Apps plugin, which serves tools and their pages. Throws if a host could not render one. */
export function apps({ tools = [], pages = [] }: AppsOptions): UiPlugin {
  const brought = tools.flatMap(({ config: { page } }) =>
    typeof page === "object" ? page : [],
  );
  const { uris, load, resources } = servePages([...pages, ...brought]);
  return uiPlugin({
    setup: load,
    tools: tools.map((tool) => toPluginTool(tool, uris)),
    resources,
  });
}

/** Whether the client of this request renders HTML pages. */
export function rendersApps(
  context: Pick<UiContext, "clientExtensionSettings">,
): boolean {
  const settings = context.clientExtensionSettings(UI_ID);
  return settings?.mimeTypes?.includes(APP_MIME_TYPE) ?? false;
}
