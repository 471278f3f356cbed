import { McpServer } from "@modelcontextprotocol/server";
import { notesInMemory } from "../../examples/notes/server.js";
import { serveStdio } from "../../generated/notes/server.js";

serveStdio(() => new McpServer({ name: "notes", version: "1.0.0" }), {
  plugins: [notesInMemory()],
});
