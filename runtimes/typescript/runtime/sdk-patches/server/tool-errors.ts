import type { McpServer, ServerContext } from "@modelcontextprotocol/server";

// An McpServer turns whatever a tool throws into an `isError` result that holds only the
// message. Middleware never sees the error, so a tool cannot fail with a JSON-RPC error.

type Execute = (
  tool: unknown,
  args: unknown,
  ctx: ServerContext,
) => Promise<unknown>;

/** Shows `caught` each value that a tool throws. The SDK gets what it returns in that value's place. */
export function catchToolErrors(
  server: McpServer,
  caught: (error: unknown, ctx: ServerContext) => unknown,
): void {
  const owner = server as object as { executeToolHandler: Execute };
  const execute = owner.executeToolHandler.bind(owner);
  owner.executeToolHandler = (tool, args, ctx) =>
    execute(tool, args, ctx).catch((error: unknown) => {
      throw caught(error, ctx);
    });
}
