/** What each built-in is for, by the name that a command takes. A test holds this list to `schemas/`. */
export const BUILT_INS = {
  tasks: "Tools that run for a long time, stored in SQLite",
  "tasks:postgres": "The same, with a store in PostgreSQL",
  "tasks:temporal": "The same, run as Temporal workflows",
  ui: "MCP Apps: a page that shows a tool's result",
  skills: "Agent Skills, served from a folder",
  events: "Events that a client polls, streams or gets by webhook",
  "server-card": "A document that describes the server",
  "oauth-client-credentials": "Tokens for programs",
  "enterprise-managed-authorization": "Tokens through single sign-on",
};

/** Lists the built-ins for the end of the help. */
export function describeBuiltIns(): string {
  const width = Math.max(...Object.keys(BUILT_INS).map(({ length }) => length));
  const lines = Object.entries(BUILT_INS).map(
    ([name, purpose]) => `  ${name.padEnd(width)}  ${purpose}`,
  );
  return ["Built-in extensions:", ...lines].join("\n");
}
