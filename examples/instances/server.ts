// Start several with the same DATABASE_URL. A note saved at one reaches the subscribers of all.
import { McpServer } from "@modelcontextprotocol/server";
import pg from "pg";
import {
  createFetchHandler,
  notesPlugin,
  postgresBus,
  serveHttp,
  type NotesPlugin,
} from "#generated/notes/server.js";

const database = process.env["DATABASE_URL"];
if (!database) throw new Error("Set DATABASE_URL to a PostgreSQL database.");
const bus = await postgresBus(pg, database);

// It only passes notes on, and stores none.
const notes: NotesPlugin = notesPlugin({
  settings: { version: 1 },
  handlers: {
    get: () => ({ note: null }),
    save({ note }) {
      notes.publish("changed", { note });
      return { created: true };
    },
  },
  subscriptions: {
    bus,
    accept: (filter) => filter,
    matches: ({ params }, { noteIds = [] }) => noteIds.includes(params.note.id),
  },
});

const handler = createFetchHandler(
  () => new McpServer({ name: "instance", version: "1.0.0" }),
  { plugins: [notes], bus },
);
const server = await serveHttp(handler, { signals: true });
console.log(server.url.href);
await server.closed;
await bus.close();
