import type { McpServer, RegisteredTool } from "@modelcontextprotocol/server";

// Nothing public finds a server's tools, and the SDK's error for a name that is taken gives no cure.

type Patched = { _registeredTools: Record<string, RegisteredTool> };

/** The tools that a server has so far, by their names. */
export function getRegisteredTools(server: McpServer) {
  return (server as object as Patched)._registeredTools;
}
