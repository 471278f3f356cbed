import { notesPlugin, type NotesPlugin } from "#generated/notes/server.js";
import type { Note } from "#generated/notes/types.js";

/** Notes in memory. A note tagged `draft` cannot be read yet. */
export function notesInMemory(): NotesPlugin {
  const store = new Map<string, Note>();
  const notes: NotesPlugin = notesPlugin({
    settings: { version: 1 },
    handlers: {
      get({ id }) {
        const note = store.get(id) ?? null;
        return note?.tags?.includes("draft")
          ? { resultType: "com.example/notes.pending", noteId: id }
          : { note };
      },
      save({ note }) {
        const created = !store.has(note.id);
        store.set(note.id, note);
        notes.publish("changed", { note });
        return { created };
      },
    },
    subscriptions: {
      // Anyone may read any note here, so anyone may hear of its changes.
      accept: (filter) => filter,
      matches: ({ params }, { noteIds = [] }) =>
        noteIds.includes(params.note.id),
    },
  });
  return notes;
}
