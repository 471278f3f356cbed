"""The lasting legacy connections of one extension, for the notifications that belong to no request."""

from typing import Final

import anyio

from .answers import send_notification
from .context import Context, logger
from .envelope import JsonObject
from .http_limits import end_own_session
from .sdk_private import call_on_disconnect, get_connection

_SEND_SECONDS: Final = 5
"""How long a client that does not read may hold up a notification."""


class Connections:
    """Remembers each connection until it ends."""

    def __init__(self) -> None:
        self._open: dict[object, Context] = {}

    def add(self, context: Context) -> None:
        """Remembers the connection of a request."""
        session = context.request.session
        connection = get_connection(session)
        if connection not in self._open:
            self._open[connection] = context
            call_on_disconnect(session, lambda: self._open.pop(connection, None))

    async def notify_all(self, method: str, params: JsonObject) -> int:
        """Sends a notification on every connection at once. Returns how many took it."""
        reached = 0

        async def notify(connection: object, context: Context) -> None:
            nonlocal reached
            with anyio.move_on_after(_SEND_SECONDS):
                await send_notification(context, method, params, None)
                reached += 1
                return
            # This stream cannot carry an error, so only the end of the session tells the client of the gap.
            logger.error("A client did not read %s, and hears no more", method)
            self._open.pop(connection, None)
            await end_own_session(context.request)

        async with anyio.create_task_group() as group:
            for connection, context in self._open.items():
                group.start_soon(notify, connection, context)
        return reached
