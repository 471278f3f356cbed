"""The work that a closing server waits for, and how it ends what outlasts the wait."""

import asyncio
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
        self.may_drain = False
        """Set by a transport that will call `drain`. Without one, running messages need no record."""
        self._running: dict[asyncio.Task[object], str] = {}
        self._aborted: set[asyncio.Task[object]] = set()

    async def run(
        self,
        request: Request,
        serve: Callable[[Request, CallNext], Awaitable[HandlerResult]],
        call_next: CallNext,
    ) -> HandlerResult:
        """Serves a message. If the server stops first, it ends with an error."""
        # To cancel the task costs nothing until it is needed, where a cancel scope would slow every request.
        task = asyncio.current_task() if self.may_drain else None
        # A handler that calls its own server in process is on record already.
        if task is None or task in self._running:
            return await serve(request, call_next)
        self._running[task] = request.method
        try:
            return await serve(request, call_next)
        except asyncio.CancelledError:
            if task not in self._aborted:
                raise
        finally:
            del self._running[task]
            if task in self._aborted:
                self._aborted.remove(task)
                task.uncancel()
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
        for task, method in self._running.items():
            if is_meant(method) and task not in self._aborted:
                self._aborted.add(task)
                task.cancel()


async def _wait_until(is_done: Callable[[], bool], seconds: float) -> None:
    with anyio.move_on_after(seconds):
        while not is_done():
            await anyio.sleep(0.02)
