import type { CacheHint, McpServer } from "@modelcontextprotocol/server";

// The SDK applies a server's `cacheHints` inside its own handlers, so a result
// that middleware makes gets none, and nothing public tells what they are.

/** The server's cache hints for a core method. */
export function readCacheHints(
  server: McpServer["server"],
  method: string,
): CacheHint | undefined {
  const { _cacheHints } = server as object as {
    _cacheHints?: Record<string, CacheHint>;
  };
  return _cacheHints?.[method];
}
