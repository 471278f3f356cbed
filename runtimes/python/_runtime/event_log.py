"""The tables of the PostgreSQL bus, in version 1 of their format. TypeScript's bus uses the same ones.

Events are appended in batches. An append locks the one row of `bus_head`, so batches commit in the
order of their positions. Each batch names the batch before it, and a reader follows that chain.
Whatever loses an event breaks the chain: a batch that was pruned or lost in a failover does so by
itself, and an instance that could not write does so by giving the head a new id.

Each step is one statement. So a frozen instance holds no lock, and PgBouncer can pool them.
"""

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Final, NamedTuple, Protocol, cast
from uuid import uuid4

from .budget import MIB

_FORMAT_VERSION: Final = 1

_KEPT_BYTES: Final = 256 * MIB
"""How many bytes of batches the table keeps."""

_PAGE_BYTES: Final = MIB
"""About how many bytes one read returns."""


class Cursor(NamedTuple):
    """A place in the log: the bytes before it, and the id of the batch that ends there."""

    position: int
    id: str


class Batch(NamedTuple):
    """Some events, as a JSON array, with the id of the batch before them and the place after them."""

    previous: str
    events: str
    end: Cursor


class _Connection(Protocol):
    """The part of an asyncpg connection that is used here."""

    async def execute(self, query: str, /) -> object: ...
    async def fetch(
        self, query: str, /, *values: object
    ) -> Sequence[Sequence[object]]: ...
    async def add_listener(self, channel: str, call: Callable[..., None]) -> None: ...
    def terminate(self) -> None: ...


class EventLog:
    """One instance's access to the log. The others take it for dead once it has not renewed for `lease_seconds`."""

    def __init__(self, url: str, schema: str, lease_seconds: float) -> None:
        if not re.fullmatch(r"[a-z_][a-z0-9_]{0,49}", schema):
            raise ValueError(
                f"The schema {schema!r} must be at most 50 lower-case letters, digits and underscores"
            )
        try:
            # Only the users of this bus need the package, so no type checker should look for it.
            self._driver = import_module("asyncpg")
        except ImportError as error:
            raise ImportError("PostgresBus needs `pip install asyncpg`") from error
        self.schema = schema
        self._url = url
        self._head = f'"{schema}".bus_head'
        self._batches = f'"{schema}".bus_batches'
        self._instances = f'"{schema}".bus_instances'
        self._lease = f"interval '{round(lease_seconds * 1000)} milliseconds'"
        self._instance = uuid4()
        self._connection: _Connection | None = None

    async def connect(self, on_append: Callable[[], None] | None) -> None:
        """Connects, unless it is connected. With `on_append`, it listens for the NOTIFY that follows each append."""
        if self._connection is None:
            # PgBouncer may give each statement another connection, so none is kept prepared.
            opened = await self._driver.connect(self._url, statement_cache_size=0)
            self._connection = connection = cast("_Connection", opened)
            if on_append is not None:
                channel = f"{self.schema}.bus"
                await connection.add_listener(channel, lambda *_: on_append())

    def disconnect(self) -> None:
        """Drops the connection without waiting for the database."""
        if self._connection is not None:
            self._connection.terminate()
            self._connection = None

    async def install(self) -> None:
        """Makes the tables unless they are there. Instances that start together take turns."""
        # With IF NOT EXISTS, a role would need the right to create what it already has.
        # The events are `text` because `jsonb` refuses an escaped NUL.
        await self._require_connection().execute(f"""
            SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
            DO $$ BEGIN
              IF getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN
                RAISE 'The encoding % cannot hold every character. Use a UTF8 database.', getdatabaseencoding();
              END IF;
              PERFORM pg_advisory_xact_lock(hashtext('{self.schema}'));
              IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '{self.schema}') THEN
                CREATE SCHEMA "{self.schema}";
              END IF;
              IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = '{self.schema}' AND tablename = 'bus_head') THEN
                CREATE TABLE {self._head} (version int PRIMARY KEY, position bigint NOT NULL, id uuid NOT NULL, previous uuid);
                CREATE TABLE {self._batches} (
                  position bigint PRIMARY KEY, size int NOT NULL, id uuid NOT NULL, previous uuid NOT NULL,
                  expires timestamptz NOT NULL, events text NOT NULL);
                CREATE INDEX ON {self._batches} (expires);
                CREATE TABLE {self._instances} (id uuid PRIMARY KEY, written bigint NOT NULL, expires timestamptz NOT NULL);
                INSERT INTO {self._head} VALUES ({_FORMAT_VERSION}, 0, gen_random_uuid());
              END IF;
            END $$""")
        rows = await self._fetch(f"SELECT version FROM {self._head}")
        version = rows[0][0] if rows else "none"
        if version != _FORMAT_VERSION:
            raise ValueError(
                f"Its tables have version {version}, and this release reads version {_FORMAT_VERSION}"
            )

    async def read_head(self) -> Cursor:
        """Returns the end of the log."""
        [row] = await self._fetch(f"SELECT position, id::text FROM {self._head}")
        return _make_cursor(*row)

    async def join(self, written: int, *, has_lost: bool) -> None:
        """Enters this instance, with its count of batches. If it has lost events, that breaks the chain for every reader."""
        await self._fetch(
            f"""WITH joined AS (
                  INSERT INTO {self._instances} VALUES ($1, $2, now() + {self._lease})
                  ON CONFLICT (id) DO UPDATE SET written = $2, expires = excluded.expires RETURNING id)
                UPDATE {self._head} SET id = gen_random_uuid() FROM joined WHERE $3""",
            self._instance,
            written,
            has_lost,
        )

    async def append(self, number: int, events: str) -> bool:
        """Appends this instance's batch of that number. Returns False if the number is not the next, so a retry never appends twice."""
        added = await self._fetch(
            f"""WITH counted AS (
                  UPDATE {self._instances} SET written = $2 WHERE id = $1 AND written = $2::bigint - 1 RETURNING written
                ), moved AS (
                  UPDATE {self._head} SET position = position + octet_length($3::text), previous = id, id = gen_random_uuid()
                  FROM counted RETURNING position, id, previous
                ), added AS (
                  INSERT INTO {self._batches}
                  SELECT position - octet_length($3), octet_length($3), id, previous, now() + 2 * {self._lease}, $3 FROM moved
                ), pruned AS (
                  DELETE FROM {self._batches} WHERE position < (SELECT position - {_KEPT_BYTES} FROM moved)
                )
                SELECT pg_notify('{self.schema}.bus', '') FROM moved""",
            self._instance,
            number,
            events,
        )
        return bool(added)

    async def renew(self) -> object:
        """Renews the lease. Returns how many batches of this instance the database knows, or None if it took the instance for dead."""
        rows = await self._fetch(
            f"UPDATE {self._instances} SET expires = now() + {self._lease} WHERE id = $1 RETURNING written",
            self._instance,
        )
        return rows[0][0] if rows else None

    async def sweep(self) -> None:
        """Removes old batches and dead instances. A dead instance may have had events to write, so its removal breaks the chain."""
        await self._fetch(f"""
            WITH pruned AS (
              DELETE FROM {self._batches} WHERE position = ANY(ARRAY(
                SELECT position FROM {self._batches} WHERE expires < now() FOR UPDATE SKIP LOCKED))
            ), dead AS (
              DELETE FROM {self._instances} WHERE id = ANY(ARRAY(
                SELECT id FROM {self._instances} WHERE expires < now() FOR UPDATE SKIP LOCKED)) RETURNING id
            )
            UPDATE {self._head} SET id = gen_random_uuid() WHERE EXISTS (SELECT FROM dead)""")

    async def read(self, start: Cursor) -> tuple[list[Batch], Cursor]:
        """Returns the next batches after a place, and the end of the log at the same moment."""
        rows = await self._fetch(
            f"""SELECT head.position, head.id::text, batch.position + size, batch.id::text, batch.previous::text, events
                FROM {self._head} head LEFT JOIN {self._batches} batch
                  ON batch.position >= $1::bigint AND batch.position < $1::bigint + {_PAGE_BYTES}
                ORDER BY batch.position""",
            start.position,
        )
        page = [
            Batch(str(previous), str(events), _make_cursor(position, batch_id))
            for _, _, position, batch_id, previous, events in rows
            if batch_id is not None
        ]
        return page, _make_cursor(rows[0][0], rows[0][1])

    async def leave(self) -> None:
        """Says that this instance has written all that it ever will."""
        await self._fetch(
            f"DELETE FROM {self._instances} WHERE id = $1", self._instance
        )

    async def _fetch(self, query: str, *values: object) -> Sequence[Sequence[object]]:
        return await self._require_connection().fetch(query, *values)

    def _require_connection(self) -> _Connection:
        if self._connection is None:
            raise ConnectionError("The bus is not connected")
        return self._connection


def _make_cursor(position: object, batch_id: object) -> Cursor:
    return Cursor(cast("int", position), str(batch_id))
