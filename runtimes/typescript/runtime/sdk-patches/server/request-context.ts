import type { McpServer, ServerContext } from "@modelcontextprotocol/server";

// Middleware runs in the order in which it was added, so the server's own runs before the
// plugins' and would see nothing that theirs adds. Only a protected method comes earlier.

type Build = (...from: unknown[]) => ServerContext;

/** Adds to the context of each request, before any middleware. */
export function extendContexts(
  server: McpServer["server"],
  additions: (ctx: ServerContext) => object,
): void {
  const owner = server as object as { buildContext: Build };
  const build = owner.buildContext.bind(owner);
  owner.buildContext = (...from) => {
    const ctx = build(...from);
    return Object.assign(ctx, additions(ctx));
  };
}
