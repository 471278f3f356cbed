"""What streams and subscriptions need on both sides of a connection."""

from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Final, Generic, Self, TypeVar

import anyio

from .budget import MIB, Lease

ItemT = TypeVar("ItemT")

MAX_BACKLOG: Final = 10_000
"""How many notifications may wait for one reader."""

MAX_BACKLOG_BYTES: Final = 32 * MIB
"""How many bytes may wait for one reader. An empty backlog takes one notification of any size."""


@asynccontextmanager
async def run_in_background(
    *jobs: Callable[[], Coroutine[object, object, None]],
) -> AsyncGenerator[None]:
    """Runs jobs until the block ends. If one fails, the block is cancelled and raises its error."""
    try:
        async with anyio.create_task_group() as group:
            for job in jobs:
                group.start_soon(job)
            try:
                yield
            finally:
                group.cancel_scope.cancel()
    except BaseExceptionGroup as errors:
        # Callers expect the error itself, and not the task group's wrapping of it.
        first, *others = errors.exceptions
        # One cause, such as a broken bus, may end several jobs with the same error.
        if any(repr(other) != repr(first) for other in others):
            raise
        raise first from first.__cause__


class Backlog(Generic[ItemT]):
    """A queue whose writer never waits. Its reader gets every item before the end or an error."""

    def __init__(self, overflow: Exception, lease: Lease | None = None) -> None:
        """With a lease, an overflow frees what is waiting, so that a stuck reader holds no budget."""
        self._items: deque[tuple[ItemT, int]] = deque()
        self._weight = 0
        self._lease = lease
        self._overflow = overflow
        self._end: Exception | None = None
        self._changed = anyio.Event()

    def put(self, item: ItemT, weight: int = 0) -> None:
        """Adds an item, or ends the queue if its reader is too far behind."""
        if self._end is not None:
            return
        if self._take_room(weight):
            self._items.append((item, weight))
            self._weight += weight
            self._changed.set()
            return
        if self._lease:
            self._items.clear()
            self._lease.release()
        self.end(self._overflow)

    def _take_room(self, weight: int) -> bool:
        if not self._items:
            if self._lease:
                self._lease.add(weight)
            return True
        return (
            len(self._items) < MAX_BACKLOG
            and self._weight + weight <= MAX_BACKLOG_BYTES
            and not (self._lease and self._lease.grow(weight))
        )

    def end(self, error: Exception | None = None) -> None:
        """Ends the queue, unless it has ended already."""
        self._end = self._end or error or StopAsyncIteration()
        self._changed.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> ItemT:
        while not self._items:
            if self._end is not None:
                raise self._end
            await self._changed.wait()
            self._changed = anyio.Event()
        item, weight = self._items.popleft()
        self._weight -= weight
        if self._lease:
            self._lease.add(-weight)
        return item
