"""The base class of every generated client."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from enum import Enum
from functools import partial
from typing import ClassVar, Final, Never, Protocol, cast

import anyio
import mcp
from mcp import ClientSession, MCPError
from mcp.shared.dispatcher import CallOptions, ProgressFnT
from mcp.shared.inbound import MCP_NAME_HEADER, encode_header_value
from mcp_types import CLIENT_CAPABILITIES_META_KEY

from .declaration import Declaration, decode_result, raise_declared
from .envelope import (
    LISTEN,
    JsonObject,
    Unchecked,
    add_meta,
    encode_object,
    explain_legacy_limit,
    find_object,
    format_name,
    is_legacy,
    omit_keys,
    pick_fields,
)
from .errors import ExtensionError, make_malformed_error, make_unsupported_error
from .negotiation import (
    check_own_settings,
    explain_other_revision,
    find_advertised,
    is_switched_on,
    read_peer_settings,
)
from .sdk_private import (
    check_private_members,
    get_read_timeout,
    list_client_extensions,
    send_request,
)
from .streams import OpenRequest, Stream, Subscription, get_open_requests, pass_over
from .table import Descriptor, Method
from .validation import Issue


class Absent(Enum):
    """The default of an optional argument for which None means null."""

    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


def omit_none(value: object) -> object:
    """Marks an optional argument as left out if it is None."""
    return ABSENT if value is None else value


class ConnectedClient(Protocol):
    """The SDK's `Client`, or fastmcp's."""

    @property
    def session(self) -> ClientSession: ...


class ExtensionClient:
    """Calls an extension's methods through a connected client, and checks what comes back."""

    descriptor: ClassVar[Descriptor]

    def __init__(
        self,
        client: ConnectedClient | ClientSession,
        *,
        extension: Declaration | None = None,
        meta: Mapping[str, object] | None = None,
        read_timeout_seconds: float | None = None,
        progress_callback: ProgressFnT | None = None,
    ) -> None:
        """Holds nothing open, so make one wherever a call needs other options.

        Args:
            client: The SDK's or fastmcp's client with this extension in its `extensions`, or a session.
            extension: That entry of `extensions`. A session needs it to raise declared errors as their classes.
            meta: More `_meta` keys for each request.
            read_timeout_seconds: How long to wait for a result or an acknowledgement.
            progress_callback: Gets the progress of each request.
        """
        check_private_members("client")
        own = self.descriptor
        # A declaration may come from another output, so it is known by its members and not by its class.
        self.__declarations = [
            cast("Declaration", each)
            for each in (extension, *list_client_extensions(client))
            if hasattr(each, "descriptor")
        ]
        declared = [e for e in self.__declarations if e.descriptor.id == own.id]
        if own.client_must_declare and not (
            declared or isinstance(client, ClientSession)
        ):
            name = type(self).__name__
            raise ValueError(
                f"{name} needs a Client that has {name}Extension in its extensions"
            )
        self.__errors = declared[0].errors if declared else ()
        self.__own_settings = (
            declared[0].settings() if declared else check_own_settings(own, None, None)
        )
        self.__client = client
        self.__meta = meta
        self.__timeout = read_timeout_seconds
        self.__on_progress = progress_callback

    @property
    def __session(self) -> ClientSession:
        client = self.__client
        return client if isinstance(client, ClientSession) else client.session

    def __find_settings(self) -> JsonObject | str:
        """Returns the server's settings, or else why the extension cannot be used."""
        own, session = self.descriptor, self.__session
        legacy, schema = is_legacy(session.protocol_version), own.server_settings
        if legacy and not own.legacy:
            return explain_legacy_limit("it", session.protocol_version)
        settings = find_advertised(own, session)
        if settings is None:
            return "the server does not advertise it"
        if cause := explain_other_revision(own, settings, self.__own_settings):
            return cause
        read = schema and read_peer_settings(own, schema, settings)
        if isinstance(read, Issue):
            return f"the server's settings are malformed ({read})"
        return settings

    def __encode_params(
        self, method: str, params: object, when: str | None = None
    ) -> JsonObject:
        """Returns params as they are sent. Raises if the server cannot take the message."""
        cause = self.__find_settings()
        if not isinstance(cause, str) and not is_switched_on(cause, when):
            cause = f'the server\'s setting "{when}" is off'
        if isinstance(cause, str):
            raise make_unsupported_error(method, self.descriptor.id, cause)
        wire = _encode_arguments(params)
        return add_meta(wire, encode_object(dict(self.__meta))) if self.__meta else wire

    async def __send(
        self, method: str, wire: JsonObject, options: CallOptions
    ) -> JsonObject:
        try:
            undeclare = partial(self.__undeclare_rivals, method)
            return await send_request(self.__session, method, wire, options, undeclare)
        except MCPError as error:
            raise_declared(error, self.__errors)
            raise

    def __undeclare_rivals(self, method: str, params: JsonObject) -> JsonObject:
        """Where two extensions define a method, the declaration chooses, so this call declares only its own."""
        own = self.descriptor
        capabilities = find_object(params, "_meta", CLIENT_CAPABILITIES_META_KEY)
        rivals = [
            other.id
            for other in (each.descriptor for each in self.__declarations)
            if other.id not in (own.id, *own.requires)
            and any(entry.method == method for entry in other.methods.values())
        ]
        if capabilities is None or not rivals:
            return params
        kept = omit_keys(find_object(capabilities, "extensions") or {}, *rivals)
        declared = {**capabilities, "extensions": kept}
        return add_meta(params, {CLIENT_CAPABILITIES_META_KEY: declared})

    def __make_options(
        self, entry: Method, wire: JsonObject, timeout: float | None
    ) -> CallOptions:
        options: CallOptions = {}
        name = format_name(wire.get(entry.name_header)) if entry.name_header else None
        if name is not None:
            # Some servers and proxies take an empty header for none, so an empty name is sent in Base64.
            encoded = encode_header_value(name) or "=?base64??="
            options["headers"] = {MCP_NAME_HEADER: encoded}
        if timeout is not None:
            options["timeout"] = timeout
        if self.__on_progress is not None:
            options["on_progress"] = self.__on_progress
        return options

    async def __request(
        self, entry: Method, params: object
    ) -> tuple[JsonObject, object]:
        wire = self.__encode_params(entry.method, params, entry.when)
        options = self.__make_options(entry, wire, self.__call_timeout)
        with pass_over(self.__session, entry.streams):
            raw = await self.__send(entry.method, wire, options)
        return raw, _decode_reply(entry, raw)

    # Generated code calls these. A name is a key of the method table.
    # `Never` stands for a checked value, which fits whatever type the generated method declares.

    def _read_server_settings(self) -> object:
        settings, schema = self.__find_settings(), self.descriptor.server_settings
        if isinstance(settings, str):
            return None
        return (
            read_peer_settings(self.descriptor, schema, settings)
            if schema
            else settings
        )

    async def _call(self, name: str, params: object) -> object:
        _, result = await self.__request(self.descriptor.methods[name], params)
        return result

    async def _follow_pages(self, name: str, params: object) -> AsyncIterator[Never]:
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
        wire = self.__encode_params(entry.method, params, entry.when)

        async def send(request_id: str) -> object:
            options = self.__make_options(entry, wire, self.__timeout)
            options["request_id"] = request_id
            return _decode_reply(entry, await self.__send(entry.method, wire, options))

        notifications = self.descriptor.notifications.values()
        heard = (each for each in notifications if each.method in entry.streams)
        request = OpenRequest(entry.method, heard)
        async with get_open_requests(session).open(request, send):
            yield Stream(request)

    @asynccontextmanager
    async def _listen(
        self, asked: object, *names: str
    ) -> AsyncGenerator[Subscription[Never, Never]]:
        own, session = self.descriptor, self.__session
        if is_legacy(session.protocol_version):
            message = explain_legacy_limit("it", session.protocol_version)
            raise ExtensionError(LISTEN, "unsupported", message)
        wire = self.__encode_params(LISTEN, {"notifications": _encode_arguments(asked)})
        request = OpenRequest(LISTEN, (own.notifications[name] for name in names))

        async def send(request_id: str) -> object:
            try:
                return await self.__send(LISTEN, wire, {"request_id": request_id})
            except MCPError as error:
                if request.agreed is None:
                    raise
                message = f"the subscription broke: {error}"
                raise ExtensionError(LISTEN, "disconnected", message) from error

        async with get_open_requests(session).open(request, send):
            with anyio.fail_after(self.__call_timeout):
                await request.started.wait()
            if request.agreed is None:
                await request.result()
            yield Subscription(request, self.__read_filter(request.agreed))

    @property
    def __call_timeout(self) -> float | None:
        own = self.__timeout
        return get_read_timeout(self.__session) if own is None else own

    def __read_filter(self, acknowledged: JsonObject | None) -> object:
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
            declared, Unchecked(self.__encode_params(method, params))
        )


def _encode_arguments(params: object) -> JsonObject:
    """Returns params as JSON. They are given as a model, or as a function's arguments under their wire names."""
    if (arguments := find_object(params)) is not None:
        params = {key: value for key, value in arguments.items() if value is not ABSENT}
    return encode_object(params)


def _decode_reply(entry: Method, raw: JsonObject) -> object:
    return decode_result(entry.method, raw, entry.results, cacheable=entry.cacheable)
