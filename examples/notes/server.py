"""Notes in memory, on stdio or at the port that is given.

mcp-extgen generate schemas/notes --language python --out examples/notes/bindings
python examples/notes/server.py 3000
"""

import sys

from bindings.notes.server import (
    Bus,
    Context,
    ExtendedServer,
    NotesExtension,
    NotesPublished,
)
from bindings.notes.types import (
    GetNoteParams,
    GetNoteResult,
    Note,
    NoteChangedNotificationParams,
    NotesSettings,
    NotesSubscription,
    PendingNoteResult,
    SaveNoteParams,
    SaveNoteResult,
)


class Notes(NotesExtension):
    """A note tagged `draft` cannot be read yet."""

    def __init__(self, bus: Bus | None = None) -> None:
        super().__init__(settings=NotesSettings(version=1), bus=bus)
        self.store: dict[str, Note] = {}

    async def get(
        self, params: GetNoteParams, context: Context
    ) -> GetNoteResult | PendingNoteResult:
        note = self.store.get(params.id)
        if note and "draft" in (note.tags or []):
            return PendingNoteResult(note_id=params.id)
        return GetNoteResult(note=note)

    async def save(self, params: SaveNoteParams, context: Context) -> SaveNoteResult:
        created = params.note.id not in self.store
        self.store[params.note.id] = params.note
        await self.publish_changed(NoteChangedNotificationParams(note=params.note))
        return SaveNoteResult(created=created)

    def matches_subscription(
        self, notification: NotesPublished, filter: NotesSubscription, context: Context
    ) -> bool:
        return notification.params.note.id in (filter.note_ids or [])


if __name__ == "__main__":
    server = ExtendedServer("notes", extensions=[Notes()])
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run("stdio")
