"""The base class of every generated client."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from enum import Enum
from functools import cache
from typing import ClassVar, Final, Never, cast

import anyio
import mcp
from mcp import Client, ClientSession, MCPError
from mcp.shared.dispatcher import ProgressFnT
from mcp_types import Request

from .declaration import Declaration, decode_result
from .envelope import (
    LISTEN,
    JsonObject,
    Unchecked,
    add_meta,
    encode_object,
    explain_legacy_limit,
    find_legacy_place,
    find_object,
    is_legacy,
    is_switched_on,
    pick_fields,
    read_peer_settings,
)
from .errors import ExtensionError, make_malformed_error
from .sdk_private import send_with_id
from .streams import OpenRequest, Stream, Subscription
from .table import Descriptor, Method
from .validation import Issue


class Absent(Enum):
    """The default of an optional argument for which None means null."""

    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


def unless_none(value: object) -> object:
    """An optional argument for which None means that it is left out."""
    return ABSENT if value is None else value


class ExtensionClient:
    """Calls an extension's methods through a connected client, and checks what comes back."""

    descriptor: ClassVar[Descriptor]

    def __init__(
        self,
        client: Client | ClientSession,
        *,
        extension: Declaration | None = None,
        meta: Mapping[str, object] | None = None,
        read_timeout_seconds: float | None = None,
        progress_callback: ProgressFnT | None = None,
    ) -> None:
        """Holds nothing open, so make one wherever a call needs other options.

        Args:
            client: A client that has this extension in its `extensions`, or its session.
            extension: That entry of `extensions`. Only a session needs it.
            meta: More `_meta` keys for each request.
            read_timeout_seconds: How long to wait for a result or an acknowledgement.
            progress_callback: Gets the progress of each request.
        """
        self.__client = client
        self.__declaration = extension or self.__declaration_in(client)
        self.__meta = meta
        self.__timeout = read_timeout_seconds
        self.__on_progress = progress_callback

    def __declaration_in(self, client: Client | ClientSession) -> Declaration:
        own = self.descriptor.id
        for extension in (
            (client.extensions or ()) if isinstance(client, Client) else ()
        ):
            if isinstance(extension, Declaration) and extension.identifier == own:
                return extension
        name = type(self).__name__
        raise ValueError(
            f"{name} needs a Client that has {name}Extension in its extensions"
        )

    @property
    def __session(self) -> ClientSession:
        return (
            self.__client.session
            if isinstance(self.__client, Client)
            else self.__client
        )

    def __advertised(self) -> JsonObject | str:
        """The server's settings, or why the extension cannot be used."""
        own, session = self.descriptor, self.__session
        legacy = is_legacy(session.protocol_version)
        if legacy and not own.legacy:
            return explain_legacy_limit("it", session.protocol_version)
        place = find_legacy_place(own) if legacy else "extensions"
        settings = find_object(
            getattr(session.server_capabilities, place, None), own.id
        )
        if settings is None:
            return "the server does not advertise it"
        read = own.server_settings and read_peer_settings(own.server_settings, settings)
        if isinstance(read, Issue):
            return f"the server's settings are malformed ({read})"
        return settings

    def __outgoing(
        self, method: str, params: object, when: str | None = None
    ) -> JsonObject:
        """Params as they are sent. It raises if the server cannot take the message."""
        cause = self.__advertised()
        if not isinstance(cause, str) and not is_switched_on(cause, when):
            cause = f'the server\'s setting "{when}" is off'
        if isinstance(cause, str):
            message = f'cannot use "{self.descriptor.id}": {cause}'
            raise ExtensionError(method, "unsupported", message)
        wire = _encode_arguments(params)
        return add_meta(wire, encode_object(dict(self.__meta))) if self.__meta else wire

    async def __request(
        self, entry: Method, params: object
    ) -> tuple[JsonObject, object]:
        request = _request_class(entry.name_header)(
            method=entry.method,
            params=self.__outgoing(entry.method, params, entry.when),
        )
        raw = await self.__session.send_request(
            request, Unchecked, self.__timeout, progress_callback=self.__on_progress
        )
        return raw.root, _decoded(entry, raw.root)

    # What generated code calls. Names are keys of the method table.
    # `Never` stands for a checked value, which fits whatever type the generated method declares.

    def _server_settings(self) -> object:
        settings, schema = self.__advertised(), self.descriptor.server_settings
        if isinstance(settings, str):
            return None
        return read_peer_settings(schema, settings) if schema else settings

    async def _call(self, name: str, params: object) -> object:
        _, result = await self.__request(self.descriptor.methods[name], params)
        return result

    async def _pages(self, name: str, params: object) -> AsyncIterator[Never]:
        entry, wire = self.descriptor.methods[name], _encode_arguments(params)
        seen = {repr(wire.get("cursor"))}
        while True:
            raw, page = await self.__request(entry, wire)
            yield cast("Never", page)
            if (cursor := raw.get("nextCursor")) is None:
                return
            if repr(cursor) in seen:
                issue = Issue("repeats an earlier cursor", ("nextCursor",))
                raise make_malformed_error(entry.method, "result", issue, raw)
            seen.add(repr(cursor))
            wire = {**wire, "cursor": cursor}

    @asynccontextmanager
    async def _stream(
        self, name: str, params: object
    ) -> AsyncGenerator[Stream[Never, Never]]:
        entry, session = self.descriptor.methods[name], self.__session
        wire = self.__outgoing(entry.method, params, entry.when)

        async def send(request_id: str) -> object:
            raw = await send_with_id(
                session,
                request_id,
                entry.method,
                wire,
                name=entry.name_header and wire.get(entry.name_header),
                read_timeout_seconds=self.__timeout,
                progress_callback=self.__on_progress,
            )
            return _decoded(entry, raw)

        notifications = self.descriptor.notifications.values()
        heard = (each for each in notifications if each.method in entry.streams)
        request = OpenRequest(session, entry.method, heard)
        async with self.__declaration.open_requests.open(request, send):
            yield Stream(request)

    @asynccontextmanager
    async def _listen(
        self, asked: object, *names: str
    ) -> AsyncGenerator[Subscription[Never, Never]]:
        own, session = self.descriptor, self.__session
        if is_legacy(session.protocol_version):
            message = explain_legacy_limit("it", session.protocol_version)
            raise ExtensionError(LISTEN, "unsupported", message)
        wire = self.__outgoing(LISTEN, {"notifications": _encode_arguments(asked)})
        request = OpenRequest(
            session, LISTEN, (own.notifications[name] for name in names)
        )

        async def send(request_id: str) -> object:
            try:
                return await send_with_id(session, request_id, LISTEN, wire)
            except MCPError as error:
                if request.agreed is None:
                    raise
                message = f"the subscription broke: {error}"
                raise ExtensionError(LISTEN, "disconnected", message) from error

        async with self.__declaration.open_requests.open(request, send):
            with anyio.fail_after(self.__timeout or self.__default_timeout):
                await request.started.wait()
            if request.agreed is None:
                await request.result()
            yield Subscription(request, self.__agreed_filter(request.agreed))

    @property
    def __default_timeout(self) -> float | None:
        return (
            self.__client.read_timeout_seconds
            if isinstance(self.__client, Client)
            else None
        )

    def __agreed_filter(self, acknowledged: JsonObject | None) -> object:
        fields = self.descriptor.filter
        if fields is None or not (agreed := pick_fields(acknowledged, fields)):
            return None
        if issues := fields.type.validate(agreed):
            raise make_malformed_error(LISTEN, "acknowledgement", issues[0])
        return fields.type.from_wire(agreed)

    async def _notify(self, name: str, params: object) -> None:
        method = self.descriptor.notifications[name].method
        declared: mcp.Method[Unchecked, None] = mcp.Method(method, Unchecked)
        await self.__session.notify(
            declared, Unchecked(self.__outgoing(method, params))
        )


def _encode_arguments(params: object) -> JsonObject:
    """Params, given as a model or as a function's arguments by their wire names."""
    if (arguments := find_object(params)) is not None:
        params = {key: value for key, value in arguments.items() if value is not ABSENT}
    return encode_object(params)


def _decoded(entry: Method, raw: JsonObject) -> object:
    return decode_result(entry.method, raw, entry.results, cacheable=entry.cacheable)


@cache
def _request_class(name_header: str | None) -> type[Request[dict[str, object], str]]:
    """The SDK reads from a request's class which param it sends as `Mcp-Name`."""

    class ExtensionRequest(Request[dict[str, object], str]):
        name_param = name_header

    return ExtensionRequest
