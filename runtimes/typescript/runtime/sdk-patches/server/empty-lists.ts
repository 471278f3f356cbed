import type { McpServer } from "@modelcontextprotocol/server";

// An McpServer installs the handlers of a capability when it gets its first definition. One that
// is advertised later, with none, is answered with -32601, and its middleware never runs.

/** Makes a server answer for a core capability that its author registered nothing under. */
export function serveCapability(server: McpServer, capability: string): void {
  const name = "placeholder";
  if (capability === "tools") {
    server.registerTool(name, {}, () => ({ content: [] })).remove();
  } else if (capability === "prompts") {
    server.registerPrompt(name, {}, () => ({ messages: [] })).remove();
  } else if (capability === "resources") {
    server
      .registerResource(name, `${name}:`, {}, () => ({ contents: [] }))
      .remove();
  }
}
