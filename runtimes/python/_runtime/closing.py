"""The work that a closing server waits for, and how it ends what outlasts the wait."""

from collections.abc import Awaitable, Callable, Hashable
from typing import Final

import anyio
from mcp import MCPError
from mcp.server import CallNext, HandlerResult
from mcp_types import INTERNAL_ERROR

from .context import Request
from .envelope import LISTEN

_FLUSH_SECONDS: Final = 1
"""How long the last answers may take to reach their clients."""


def make_closing_error() -> MCPError:
    """Makes the error for a request that arrives while the server stops. None of it has run."""
    return MCPError(INTERNAL_ERROR, "The server is closing", {"reason": "closing"})


class OpenWork:
    """The messages that one server is serving."""

    def __init__(self) -> None:
        self.is_closing = False
        self.unanswered: dict[Hashable, str | None] = {}
        """The method of each request that a transport has taken, until it has sent the answer."""
        self.end_subscriptions: Callable[[], None] = lambda: None
        """Lets each subscription send what it has, and then its result."""
        self._running: dict[anyio.CancelScope, str] = {}

    async def run(
        self,
        request: Request,
        serve: Callable[[Request, CallNext], Awaitable[HandlerResult]],
        call_next: CallNext,
    ) -> HandlerResult:
        """Serves a message. If the server stops first, it ends with an error."""
        scope = anyio.CancelScope()
        self._running[scope] = request.method
        try:
            with scope:
                return await serve(request, call_next)
        finally:
            del self._running[scope]
        message = (
            "The server closed before the request ended, so its outcome is unknown"
        )
        raise MCPError(INTERNAL_ERROR, message, {"reason": "interrupted"})

    async def drain(self, seconds: float, is_hurried: Callable[[], bool]) -> None:
        """Lets calls finish for a time, and aborts the rest. Subscriptions stay open until then, to hear what the calls publish."""
        self.is_closing = True
        await _wait_until(
            lambda: self._list_methods() <= {LISTEN} or is_hurried(), seconds
        )
        self._abort(lambda method: method != LISTEN)
        self.end_subscriptions()
        await _wait_until(lambda: not self._list_methods(), _FLUSH_SECONDS)
        # A subscriber that is still behind has not had all its notifications, so it gets an error.
        self._abort(lambda _: True)
        await _wait_until(lambda: not self._list_methods(), _FLUSH_SECONDS)

    def _list_methods(self) -> set[str | None]:
        return {*self.unanswered.values(), *self._running.values()}

    def _abort(self, is_meant: Callable[[str], bool]) -> None:
        for scope, method in self._running.items():
            if is_meant(method):
                scope.cancel()


async def _wait_until(is_done: Callable[[], bool], seconds: float) -> None:
    with anyio.move_on_after(seconds):
        while not is_done():
            await anyio.sleep(0.02)
