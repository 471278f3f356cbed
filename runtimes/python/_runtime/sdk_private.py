"""All that touches the private side of the SDK and of fastmcp.

Each private member that is used here is listed in a table, which is checked when a program starts.
"""

# pyright: reportPrivateUsage=false

import sys
from collections.abc import Awaitable, Callable, Container, Generator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from typing import Final, Protocol, TextIO, TypeVar, cast

from mcp import ClientSession
from mcp.server import HandlerResult, MCPServer, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.subscriptions import ListenHandler
from mcp.shared.dispatcher import CallOptions
from mcp_types import JSONRPCNotification

from .envelope import JsonObject, find_object

LifespanT = TypeVar("LifespanT")

_TESTED_VERSIONS: Final = {"mcp": "mcp>=2.4.1,<2.5", "fastmcp": "fastmcp>=4.2.12,<4.3"}

_PRIVATE_MEMBERS: Final = {
    "client": (
        "mcp.client.session ClientSession _stamp _dispatcher _run_middleware _session_read_timeout_seconds",
        "mcp.shared.jsonrpc_dispatcher JSONRPCDispatcher notify_filter",
    ),
    "server": (
        "mcp.server Server _handler_wrappers",
        "mcp.server.mcpserver MCPServer _lowlevel_server _resource_manager",
        "mcp.server.mcpserver.resources ResourceManager _resources _encoded_uris _templates",
        "mcp.server.mcpserver.utilities.func_metadata FuncMetadata convert_result",
        "mcp.server.session ServerSession _connection _request_outbound",
        "mcp.server._streamable_http_modern _SingleExchangeDispatchContext sink",
        "mcp.server.streamable_http_manager StreamableHTTPSessionManager _server_instances _discard_session _handle_request",
        "mcp.server.subscriptions ListenHandler _max_subscriptions",
        "mcp.server stdio _claim_fd _open_stdin_diversion _UnownedTextWrapper",
    ),
    "fastmcp": (
        "fastmcp Client _session_kwargs _extensions_arg",
        "fastmcp FastMCP _mcp_server",
        "fastmcp.server.dependencies FastMCPRequestContext _srctx",
        "fastmcp.tools Tool convert_result",
    ),
}
"""Each line has a module, a class or a module in it, and the members of that."""


@cache
def check_private_members(user: str) -> None:
    """Raises unless the installed package has each private member that a client, a server or fastmcp's adapter needs."""
    for line in _PRIVATE_MEMBERS[user]:
        module, owner, *members = line.split()
        for member in members:
            if not _has_member(module, owner, member):
                package = module.partition(".")[0]
                raise RuntimeError(
                    f"{package} {version(package)} has no {owner}.{member}, which these bindings need. "
                    f'Install "{_TESTED_VERSIONS[package]}", or generate them with a newer mcp-extgen.'
                )


def _has_member(module: str, name: str, member: str) -> bool:
    try:
        owner = getattr(import_module(module), name)
    except (ImportError, AttributeError):
        return False
    # An instance's attribute shows only as a name that its constructor uses.
    constructor = getattr(getattr(owner, "__init__", None), "__code__", None)
    return hasattr(owner, member) or member in getattr(constructor, "co_names", ())


# A client.


async def send_request(
    session: ClientSession,
    method: str,
    params: JsonObject,
    options: CallOptions,
    amend: Callable[[JsonObject], JsonObject],
) -> JsonObject:
    """Sends a request as the SDK's own `listen` does. `amend` changes the params once they have their envelope.

    No public call chooses a request's id, its headers or what it declares.
    """
    message: JsonObject = {"method": method, "params": params}
    session._stamp(message, options)
    stamped = amend(find_object(message, "params") or {})
    send = session._dispatcher.send_raw_request
    return await session._run_middleware(method, stamped, options, send)


def get_read_timeout(session: ClientSession) -> float | None:
    """Returns the timeout that a session gives its requests."""
    return session._session_read_timeout_seconds


class _Filtering(Protocol):
    notify_filter: Callable[[JSONRPCNotification], JSONRPCNotification | None]


def intercept_notifications(
    session: ClientSession, take: Callable[[str, JsonObject], bool]
) -> None:
    """Offers `take` each notification that the session's own filters pass, and drops those that it takes.

    The public way is middleware, which must be given before the client connects, and which fastmcp ignores.
    A `NotificationBinding` would drop notifications under load, and let a result overtake them.
    """
    dispatcher = cast("_Filtering", session._dispatcher)
    earlier = dispatcher.notify_filter

    def intercept(received: JSONRPCNotification) -> JSONRPCNotification | None:
        passed = earlier(received)
        is_taken = passed is not None and take(passed.method, passed.params or {})
        return None if is_taken else passed

    dispatcher.notify_filter = intercept


def list_client_extensions(client: object) -> Sequence[object]:
    """Returns the `extensions` that the SDK's or fastmcp's client was given."""
    given = getattr(client, "extensions", getattr(client, "_extensions_arg", None))
    return cast("Sequence[object]", given or ())


# A request on a server.


def find_request(context: object) -> ServerRequestContext[object, object]:
    """Returns the SDK's own context of a request, given that, a tool's, or fastmcp's."""
    inner = getattr(context, "request_context", context)
    request = getattr(inner, "_srctx", inner)
    if not isinstance(request, ServerRequestContext):
        raise TypeError(f"This {type(context).__name__} belongs to no request")
    return cast("ServerRequestContext[object, object]", request)


def can_stream(session: ServerSession) -> bool:
    """Whether a request's response can carry notifications. With `json_response`, the SDK drops them unnoticed."""
    channel = session._request_outbound
    # The first tells for a modern request, and the second for a legacy one.
    return getattr(channel, "sink", True) is not None and bool(
        getattr(channel.message_metadata, "can_send_request", True)
    )


def get_connection(session: ServerSession) -> object:
    """Returns an object that all the requests of one connection share."""
    return session._connection


def call_on_disconnect(session: ServerSession, callback: Callable[[], object]) -> None:
    """Calls a function when the connection ends."""
    session._connection.exit_stack.callback(callback)


class _Converter(Protocol):
    convert_result: Callable[[object, object], object]


@cache
def intercept_tool_returns(
    converter: type, replace: Callable[[object], object]
) -> None:
    """Passes what any tool of this process returns through `replace`, before a class turns it into content.

    No hook of the SDK or of fastmcp sees that value.
    """
    patched = cast("_Converter", converter)
    convert = patched.convert_result
    patched.convert_result = lambda self, value: convert(self, replace(value))


# A server.


def get_lowlevel_server(server: object) -> Server[object]:
    """Returns the `Server` inside an `MCPServer` or a `FastMCP`."""
    name = "_lowlevel_server" if isinstance(server, MCPServer) else "_mcp_server"
    return cast("Server[object]", getattr(server, name))


def find_resource(server: MCPServer[LifespanT], uri: str) -> object:
    """Returns what the SDK would serve: a registered resource's own URI, a template with its values, or None.

    The public listings would cost each read a pass over every resource.
    """
    manager = server._resource_manager
    if uri in manager._resources:
        return uri
    if registered := manager._encoded_uris.get(uri):
        return registered
    for name, template in manager._templates.items():
        if (values := template.parsed_template.match(uri)) is not None:
            return name, values
    return None


def skip_idle_layers(server: Server[object]) -> None:
    """Lets a request bypass each layer of middleware whose `only_methods` lacks its method."""

    def bypass(
        methods: Container[str],
        wrapper: Callable[..., Awaitable[HandlerResult]],
        handler: Callable[..., Awaitable[HandlerResult]],
        request: ServerRequestContext[object, object],
        params: object,
    ) -> Awaitable[HandlerResult]:
        if request.method in methods:
            return wrapper(handler, request, params)
        return handler(request, params)

    wrappers = server._handler_wrappers
    for index, wrapper in enumerate(wrappers):
        if methods := getattr(
            getattr(wrapper, "middleware", None), "only_methods", None
        ):
            wrappers[index] = partial(bypass, methods, wrapper)


def lift_subscription_limit(handler: ListenHandler) -> None:
    """Leaves the counting of subscriptions to the caller. The SDK's servers have no option for their limit."""
    handler._max_subscriptions = sys.maxsize


def get_unlimited_app(manager: StreamableHTTPSessionManager) -> object:
    """Returns the ASGI app behind the SDK's limit on bodies, which would copy a body that has been read already."""
    return manager._handle_request


def has_session(manager: StreamableHTTPSessionManager, session_id: str) -> bool:
    """Whether a legacy session has neither been ended nor expired."""
    return session_id in manager._server_instances


async def end_session(manager: StreamableHTTPSessionManager, session_id: str) -> None:
    """Ends a legacy session, as its client's DELETE would."""
    if transport := manager._server_instances.get(session_id):
        await manager._discard_session(session_id, transport)


@contextmanager
def claim_stdin() -> Generator[TextIO]:
    """Takes the standard input as `stdio_server` does, so that a handler or a child process cannot read from it."""
    stdio = import_module("mcp.server.stdio")
    raw, restore = stdio._claim_fd(0, sys.stdin, "rb", stdio._open_stdin_diversion)
    try:
        yield stdio._UnownedTextWrapper(raw, encoding="utf-8", errors="replace")
    finally:
        if restore:
            restore()


def add_session_options(client: object, options: Mapping[str, object]) -> None:
    """Makes fastmcp's client give more options to each `ClientSession` that it opens."""
    cast("JsonObject", getattr(client, "_session_kwargs")).update(options)  # noqa: B009
