import type { App } from "@modelcontextprotocol/ext-apps";
import {
  typedTools,
  type ToolInput,
  type ToolName,
  type ToolResult,
  type ToolSet,
  type TypedTools,
} from "#runtime/tools.js";

export type { ToolInput, ToolOutput, ToolResult } from "#runtime/tools.js";

/**
 * A server's tools, as a page sees them. Add listeners before `app.connect()`,
 * since the host sends each event once. Both methods return a function that removes the listener.
 *
 * A host need not say which tool opened the page, and then every listener is called.
 * So if several tools share a page, give one listener the list of their names.
 */
export type PageTools<Tools extends ToolSet> = TypedTools<Tools> & {
  /** Listens for the arguments of the call that opened the page, as the model sent them. The server may yet refuse them. */
  onInput<Name extends ToolName<Tools>>(
    name: Name | Name[],
    listener: (args: ToolInput<Tools, Name>) => void,
  ): () => void;
  /** Listens for the result of the call that opened the page. */
  onResult<Name extends ToolName<Tools>>(
    name: Name | Name[],
    listener: (result: ToolResult<Tools, Name>) => void,
  ): () => void;
};

/**
 * Gives an `App` of ext-apps the types of the server's tools, as in `pageTools<typeof tools>(app)`.
 * Import `tools` with `import type`, so that none of the server's code is in the page.
 */
export function pageTools<Tools extends ToolSet>(
  app: Pick<
    App,
    | "callServerTool"
    | "addEventListener"
    | "removeEventListener"
    | "getHostContext"
  >,
): PageTools<Tools> {
  function listen(
    event: "toolinput" | "toolresult",
    names: string | string[],
    listener: (params: object) => void,
  ) {
    const filter = (params: object) => {
      const opener = app.getHostContext()?.toolInfo?.tool.name;
      if (opener === undefined || [names].flat().includes(opener))
        listener(params);
    };
    app.addEventListener(event, filter);
    return () => app.removeEventListener(event, filter);
  }

  return {
    ...typedTools<Tools>({
      callTool: (params, options) => app.callServerTool(params, options),
    }),
    onInput: (name, listener) =>
      listen("toolinput", name, (params: { arguments?: object }) =>
        listener(params.arguments ?? {}),
      ),
    onResult: (name, listener) =>
      listen("toolresult", name, listener as (result: object) => void),
  };
}
