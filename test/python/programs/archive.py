"""A server for the archive extension, which has one of everything."""

import anyio
from mcp import Client, MCPError
from pydantic import TypeAdapter

from bindings.archive import types
from bindings.archive.client import ArchiveClientExtension
from bindings.archive.server import (
    ArchiveExtension,
    ExtendedServer,
    FullError,
    LockedError,
)

READER = types.Reader(formats=["zip"])


class Archive(ArchiveExtension):
    def __init__(self, bus=None, **settings):
        super().__init__(settings=types.ArchiveSettings(**settings), bus=bus)
        self.seen = []
        self.heard = anyio.Event()
        self.cancelled = anyio.Event()

    async def list(self, params, context):
        after = {None: "b", "b": "b" if params.prefix == "loop" else None}[
            params.cursor
        ]
        return types.ListResult(names=[params.cursor or "a"], next_cursor=after)

    async def find(self, params, context):
        return {"count": 0 if params is None else len(params.name)}

    async def stats(self, context):
        reader = self.client_settings(context)
        if reader is None:
            context.allow_caching(60_000, "public")
        return types.Stats(count=len(reader.formats) if reader else 0)

    async def open(self, params, context):
        match params.name:
            case "locked":
                raise LockedError(types.Lock(holder="ada"))
            case "full":
                raise FullError("No room")
            case "secret":
                raise OSError("the password is hunter2")
            case "pydantic":
                TypeAdapter(int).validate_python("hunter2")
            case "unsendable":
                raise MCPError(7, "hunter2", object())
            case "stub":
                raise NotImplementedError
            case "malformed":
                return {"ttlMs": "hunter2"}
            case "unknown":
                return {"resultType": "other", "ttlMs": 1}
            case "misplaced":
                await self.notify_exported(params, context)
        return {"ttlMs": 5}

    async def label(self, params, context):
        self.seen.append(params.to_wire())

    async def constructor(self, context):
        pass

    async def export(self, params, context):
        count = int(params.name.partition("/")[0])
        for n in range(count):
            await self.notify_exported(types.Named(name=f"{params.name} {n}"), context)
        if params.name.endswith("/locked"):
            raise LockedError(types.Lock(holder="bo"))
        if params.name.endswith("/endless"):
            try:
                await anyio.sleep_forever()
            finally:
                self.cancelled.set()
        return {"count": count}

    async def on_seen(self, params, context):
        self.seen.append(params.name)
        self.heard.set()

    async def accept_subscription(self, filter, context):
        shelves = [shelf for shelf in filter.shelves if shelf != "private"]
        return types.Shelves(shelves=shelves) if shelves else None

    def matches_subscription(self, notification, filter, context):
        if "broken" in filter.shelves:
            raise OSError("the password is hunter2")
        return notification.params.name in filter.shelves

    async def feed_subscription(self, filter, context):
        if "greeted" in filter.shelves:
            await self.notify_shelved(types.Named(name="welcome"), context)

    async def around_tool_call(self, params, context, call_next):
        match params.arguments.get("text"):
            case "queue":
                return types.Queued(ticket="t-1")
            case "locked":
                raise LockedError(types.Lock(holder="cy"))
            case "secret":
                raise OSError("the password is hunter2")
        params.arguments["text"] += "!" if context.negotiated else "?"
        return await call_next(params)


def serve(*extensions, **options):
    server = ExtendedServer("test", extensions=extensions, log_level=None, **options)

    @server.tool()
    def echo(text: str) -> str:
        return text

    return server


def connect(archive, declaration=None, **options):
    declaration = declaration or ArchiveClientExtension(settings=READER)
    return Client(serve(archive), extensions=[declaration], **options)
