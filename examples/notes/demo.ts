import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { notesClient } from "#generated/notes/client.js";
import { isPendingNoteResult } from "#generated/notes/guards.js";
import { createFetchHandler, serveHttp } from "#generated/notes/server.js";
import { notesInMemory } from "./server.js";

const info = { name: "notes-demo", version: "1.0.0" };
const server = await serveHttp(
  createFetchHandler(() => new McpServer(info), { plugins: [notesInMemory()] }),
);

const client = new Client(info, { versionNegotiation: { mode: "auto" } });
await client.connect(new StreamableHTTPClientTransport(server.url));
const notes = notesClient(client);

for (const note of [
  { id: "groceries", text: "Oats, lemons, tea" },
  { id: "novel", text: "Chapter one", tags: ["draft"] },
]) {
  const { created } = await notes.save({ note });
  console.log(`save ${note.id}: ${created ? "created" : "replaced"}`);

  const result = await notes.get({ id: note.id });
  const answer = isPendingNoteResult(result)
    ? "ask again later"
    : (result.note?.text ?? "no such note");
  console.log(`get ${note.id}: ${result.resultType}: ${answer}`);
}

await client.close();
await server.close();
