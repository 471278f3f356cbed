"""The work that a closing server waits for, and how it ends what outlasts the wait."""

from collections.abc import Callable, Generator, Hashable
from contextlib import contextmanager
from typing import Final

import anyio
from mcp import MCPError
from mcp_types import INTERNAL_ERROR

from .envelope import LISTEN

_FLUSH_SECONDS: Final = 1
"""How long the last answers may take to reach their clients."""


class OpenWork:
    """The messages that one server is serving."""

    def __init__(self) -> None:
        self.is_closing = False
        self.unanswered: dict[Hashable, str | None] = {}
        """The method of each request that a transport has taken, until it has sent the answer."""
        self._running: dict[anyio.CancelScope, str] = {}

    @contextmanager
    def running(self, method: str) -> Generator[None]:
        """Counts a message as being served. If the server stops first, the block ends with an error."""
        scope = anyio.CancelScope()
        self._running[scope] = method
        try:
            with scope:
                yield
                return
        finally:
            del self._running[scope]
        message = (
            "The server closed before the request ended, so its outcome is unknown"
        )
        raise MCPError(INTERNAL_ERROR, message, {"reason": "interrupted"})

    async def drain(
        self,
        seconds: float,
        end_subscriptions: Callable[[], None],
        is_hurried: Callable[[], bool] = lambda: False,
    ) -> None:
        """Lets calls finish for a time, and aborts the rest. Subscriptions hear the calls out, and then end."""
        self.is_closing = True
        await _wait_until(lambda: self._methods() <= {LISTEN} or is_hurried(), seconds)
        self._abort(lambda method: method != LISTEN)
        end_subscriptions()
        await _wait_until(lambda: not self._methods(), _FLUSH_SECONDS)
        # A subscriber that is still behind has not had all its notifications.
        self._abort(lambda _: True)
        await _wait_until(lambda: not self._methods(), _FLUSH_SECONDS)

    def _methods(self) -> set[str | None]:
        return {*self.unanswered.values(), *self._running.values()}

    def _abort(self, is_meant: Callable[[str], bool]) -> None:
        for scope, method in self._running.items():
            if is_meant(method):
                scope.cancel()


async def _wait_until(is_done: Callable[[], bool], seconds: float) -> None:
    with anyio.move_on_after(seconds):
        while not is_done():
            await anyio.sleep(0.02)
