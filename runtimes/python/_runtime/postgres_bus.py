"""A bus on a log in PostgreSQL. A NOTIFY only says that the log is worth reading, so it cannot forge an event."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field
from time import monotonic
from typing import Final, Self

import anyio

from .budget import MIB
from .context import logger
from .envelope import JsonObject
from .event_log import Batch, Cursor, EventLog

_WAITING_BYTES: Final = 32 * MIB
"""How many bytes of events may wait to be written. The event that crosses this line is still taken."""

_BATCH_BYTES: Final = MIB
"""About how many bytes of events are written at once."""

_MAX_EVENT_BYTES: Final = 128 * MIB
"""TypeScript's driver cannot read a much larger one."""

_POLL_SECONDS: Final = 1
"""How often the log is read when no NOTIFY has come."""

_QUICK_POLL_SECONDS: Final = 0.1
"""The same without LISTEN. It is also how soon a failed step is tried again."""

_FLUSH_SECONDS: Final = 2
"""How long closing tries to write what is waiting."""


class PostgresBus:
    """Connects the instances of a server through PostgreSQL, in Python and in TypeScript. It needs `asyncpg`.

    It works inside `async with`, so give it to the server as `lifespan=lambda _: bus`.
    It makes its tables on first use.
    """

    def __init__(
        self,
        url: str,
        *,
        schema: str = "mcp_bus",
        listen: bool = True,
        outage_seconds: float = 30,
    ) -> None:
        """Opens nothing yet.

        Args:
            url: The database's connection string.
            schema: Where the tables are. Servers that should not hear each other need different ones.
            listen: Set it to False behind PgBouncer in transaction mode. The bus then reads ten times a second.
            outage_seconds: How long an instance may be cut off and still catch up.
        """
        if not outage_seconds >= 1:
            raise ValueError(f"outage_seconds must be 1 or more, not {outage_seconds}")
        self._log = EventLog(url, schema, outage_seconds)
        self._listens = listen
        self._outage_seconds = outage_seconds
        self._users = 0
        self._changing = asyncio.Lock()
        self._rounds: _Rounds | None = None

    async def __aenter__(self) -> Self:
        # With an in-process client, a server enters its lifespan once for each connection.
        async with self._changing:
            if self._rounds is None:
                rounds = _Rounds(self._log, self._outage_seconds, self._listens)
                await rounds.open()
                self._rounds = rounds
            self._users += 1
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            async with self._changing:
                self._users -= 1
                if self._users == 0:
                    rounds, self._rounds = self._require_open(), None
                    await rounds.close()

    @property
    def is_ready(self) -> bool:
        """Whether events are getting through just now, for a readiness check."""
        return self._rounds is not None and self._rounds.is_connected

    async def publish(self, event: JsonObject, /) -> None:
        """Queues an event for every instance. Raises if it is not JSON, or has more than 128 MiB."""
        rounds = self._require_open()
        rounds.writer.add(json.dumps(event, separators=(",", ":"), allow_nan=False))
        rounds.wanted.set()

    def subscribe(
        self, listener: Callable[[JsonObject], None], missed: Callable[[], None], /
    ) -> Callable[[], None]:
        """Adds a listener, and returns a function that removes it. `missed` is called when events may have been lost."""
        listeners, entry = (
            self._require_open().reader.listeners,
            _Listener(listener, missed),
        )
        listeners.add(entry)
        return lambda: listeners.discard(entry)

    def _require_open(self) -> "_Rounds":
        if self._rounds is None:
            raise RuntimeError(
                "The bus is not open. Give the server `lifespan=lambda _: bus`, or enter the bus in your own lifespan"
            )
        return self._rounds


class _Rounds:
    """Writes and reads in rounds, one at a time, from `open` to `close`."""

    def __init__(self, log: EventLog, outage_seconds: float, listens: bool) -> None:
        self.writer = _Writer(log, outage_seconds / 6)
        self.reader = _Reader()
        self.wanted = asyncio.Event()
        """Set when the next round should start at once."""
        self.is_connected = True
        self._log = log
        self._outage_seconds = outage_seconds
        self._on_append = self.wanted.set if listens else None
        self._is_closing = False

    async def open(self) -> None:
        log = self._log
        try:
            async with asyncio.timeout(self._outage_seconds / 3):
                await log.connect(self._on_append)
                await log.install()
                self.reader.cursor = await log.read_head()
                await log.join(0, has_lost=False)
        except BaseException as error:
            log.disconnect()
            if not isinstance(error, Exception):
                raise
            raise ConnectionError(
                f"Cannot open the bus in the PostgreSQL schema {log.schema}: {_explain(error)}"
            ) from error
        # The task must not keep the context of a request that happens to open the bus.
        self._running = asyncio.create_task(self._run(), context=Context())

    async def close(self) -> None:
        self._is_closing = True
        self.wanted.set()
        # If this fails, the instance stays in the table. The others end their subscriptions when its lease runs out.
        with suppress(Exception):
            async with asyncio.timeout(_FLUSH_SECONDS):
                await self._running
                await self._log.leave()
        if not self.writer.is_done:
            self.writer.discard("it was closed while cut off")
        self._log.disconnect()
        self.reader.tell_of_loss()

    async def _run(self) -> None:
        give_up_at = monotonic() + self._outage_seconds
        while not (self._is_closing and self.writer.is_done):
            self.wanted.clear()
            self.is_connected = await self._run_round()
            if self.is_connected:
                give_up_at = monotonic() + self._outage_seconds
                await self._pause()
                continue
            if monotonic() >= give_up_at:
                give_up_at = monotonic() + self._outage_seconds
                self.writer.discard(
                    f"it has been cut off for {self._outage_seconds} seconds"
                )
                self.reader.tell_of_loss()
            # This ignores `wanted`, so that a busy publisher does not flood a database that is down.
            await asyncio.sleep(_QUICK_POLL_SECONDS)

    async def _pause(self) -> None:
        if self._is_closing:
            return
        seconds = _POLL_SECONDS if self._on_append else _QUICK_POLL_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, self._outage_seconds / 6)):
                await self.wanted.wait()

    async def _run_round(self) -> bool:
        try:
            # A connection that has died without a sign is replaced while there is still time to catch up.
            async with asyncio.timeout(self._outage_seconds / 3):
                await self._log.connect(self._on_append)
                has_more_to_write = await self.writer.write()
                page, end = await self._log.read(self.reader.cursor)
        except Exception as error:  # noqa: BLE001 - the next round tries again, whatever the cause
            self._log.disconnect()
            if self.is_connected:
                logger.error(
                    "The bus cannot use PostgreSQL, and keeps trying: %s",
                    _explain(error),
                )
            return False
        # This is outside the timeout, since a batch that was cut short would be passed on twice.
        if await self.reader.follow(page, end) or has_more_to_write:
            self.wanted.set()
        return True


def _explain(error: Exception) -> str:
    return str(error) or type(error).__name__


@dataclass
class _Unwritten:
    events: list[str] = field(default_factory=list[str])
    size: int = 0
    is_sealed: bool = False
    """Whether it has been sent. The database may then have it, so it must not change."""


class _Writer:
    """Holds what was published until the log has it exactly once, or else tells every instance of the loss."""

    def __init__(self, log: EventLog, renew_seconds: float) -> None:
        self._log = log
        self._renew_seconds = renew_seconds
        self._renew_at = monotonic() + renew_seconds
        self._batches: deque[_Unwritten] = deque()
        self._waiting_bytes = 0
        self._written = 0
        self._has_lost = False
        self._is_rejoining = False

    @property
    def is_done(self) -> bool:
        return not self._batches and not self._must_rejoin()

    def add(self, event: str) -> None:
        if len(event) > _MAX_EVENT_BYTES:
            raise ValueError(
                f"An event of {len(event)} bytes is too large for the bus, which takes {_MAX_EVENT_BYTES}"
            )
        if self._waiting_bytes >= _WAITING_BYTES:
            self.discard(f"more than {_WAITING_BYTES} bytes were waiting to be written")
        batches = self._batches
        if not batches or batches[-1].is_sealed or batches[-1].size >= _BATCH_BYTES:
            batches.append(_Unwritten())
        batches[-1].events.append(event)
        batches[-1].size += len(event)
        self._waiting_bytes += len(event)

    def discard(self, cause: str) -> None:
        if not self._has_lost:
            logger.error(
                "The bus may have lost events, because %s. Subscriptions end with an error.",
                cause,
            )
        self._has_lost = True
        self._batches.clear()
        self._waiting_bytes = 0

    async def write(self) -> bool:
        """Writes one batch, and renews the lease when that is due. Returns whether there is more to do."""
        if self._must_rejoin():
            await self._rejoin()
        # Events that were published after a loss must not be read before the news of it.
        if self._must_rejoin():
            return True
        if self._batches:
            batch, number = self._batches[0], self._written + 1
            batch.is_sealed = True
            is_stored = await self._log.append(number, f"[{','.join(batch.events)}]")
            # If the answer to an earlier try was lost, the batch is there already.
            if not (is_stored or await self._renew(number)) or self._must_rejoin():
                return True
            self._written = number
            self._waiting_bytes -= self._batches.popleft().size
        if monotonic() >= self._renew_at and await self._renew(self._written):
            await self._log.sweep()
            self._renew_at = monotonic() + self._renew_seconds
        return not self.is_done

    def _must_rejoin(self) -> bool:
        """`discard` can run during any `await`, so this is asked again after each."""
        return self._has_lost or self._is_rejoining

    async def _rejoin(self) -> None:
        # This skips a number, so that an append which is still on its way is refused.
        self._written += 2
        self._has_lost, self._is_rejoining = False, True
        await self._log.install()
        await self._log.join(self._written, has_lost=True)
        self._is_rejoining = False

    async def _renew(self, expected: int) -> bool:
        is_known = await self._log.renew() == expected
        if not is_known:
            self.discard("the database has lost track of this instance")
        return is_known


@dataclass(frozen=True, eq=False)
class _Listener:
    hear: Callable[[JsonObject], None]
    missed: Callable[[], None]


class _Reader:
    """Follows the chain of batches, and passes each event to this instance's listeners."""

    def __init__(self) -> None:
        self.cursor = Cursor(0, "")
        self.listeners: set[_Listener] = set()

    async def follow(self, page: list[Batch], end: Cursor) -> bool:
        """Passes on the events of a page that was read from the cursor. Returns whether the log has more."""
        before = self.cursor
        for batch in page:
            if batch.previous != self.cursor.id:
                break
            for event in json.loads(batch.events):
                self._tell(event)
                # This lets the subscriptions keep up with a large batch.
                await asyncio.sleep(0)
            self.cursor = batch.end
        if self.cursor == before and before.id != end.id:
            self.cursor = end
            logger.error(
                "The bus may have missed events, because an instance died or was cut off, "
                "or the database lost them. Subscriptions end with an error."
            )
            self.tell_of_loss()
        return self.cursor.id != end.id

    def tell_of_loss(self) -> None:
        self._tell(None)

    def _tell(self, event: JsonObject | None) -> None:
        for listener in list(self.listeners):
            try:
                listener.missed() if event is None else listener.hear(event)
            except Exception:  # noqa: BLE001 - one listener must not keep an event from the others
                logger.exception("A listener of the bus failed")
