"""All that touches the private side of the SDK."""

# pyright: reportPrivateUsage=false

from collections.abc import Callable
from typing import TypeVar

from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import ClientSession
from mcp.server import MCPServer, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.subscriptions import ListenHandler
from mcp.shared.dispatcher import CallOptions, ProgressFnT
from mcp.shared.inbound import MCP_NAME_HEADER, encode_header_value
from mcp.shared.message import SessionMessage
from mcp_types import (
    SubscriptionsListenRequestParams,
    SubscriptionsListenResult,
)

from .envelope import LISTEN, JsonObject, find_object
from .errors import make_overflow_error

LifespanT = TypeVar("LifespanT")


async def send_with_id(
    session: ClientSession,
    request_id: str,
    method: str,
    params: JsonObject,
    *,
    name: object = None,
    read_timeout_seconds: float | None = None,
    progress_callback: ProgressFnT | None = None,
) -> JsonObject:
    """Sends a request under an id of the caller's, in the way that the SDK's own `listen` does.

    A notification names the request that it belongs to, and no public call tells a request's id.
    """
    message: JsonObject = {"method": method, "params": params}
    options: CallOptions = {"request_id": request_id}
    session._stamp(message, options)
    if isinstance(name, str):
        options.setdefault("headers", {})[MCP_NAME_HEADER] = encode_header_value(name)
    if read_timeout_seconds is not None:
        options["timeout"] = read_timeout_seconds
    if progress_callback is not None:
        options["on_progress"] = progress_callback
    send = session._dispatcher.send_raw_request
    return await session._run_middleware(
        method, find_object(message, "params"), options, send
    )


def find_resource(server: MCPServer[LifespanT], uri: str) -> object:
    """What the SDK would serve: a registered resource's own URI, a template with its values, or None.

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


def fail_on_overflow(server: MCPServer[LifespanT]) -> Callable[[], None]:
    """Gives an error to a subscriber that falls behind the core's changes. Returns a way to end all subscriptions.

    The SDK ends that subscription with a result, which says that nothing was missed.
    """
    entry = server._lowlevel_server.get_request_handler(LISTEN)
    if entry is None or not isinstance(handler := entry.handler, ListenHandler):
        return lambda: None
    is_closing = False

    async def listen(
        request: ServerRequestContext[LifespanT, object],
        params: SubscriptionsListenRequestParams,
    ) -> SubscriptionsListenResult:
        result = await handler(request, params)
        if not is_closing:
            raise make_overflow_error()
        return result

    def close() -> None:
        nonlocal is_closing
        is_closing = True
        handler.close()

    server._lowlevel_server.add_request_handler(
        LISTEN, SubscriptionsListenRequestParams, listen
    )
    return close


async def serve_streams(
    server: MCPServer[LifespanT],
    arriving: MemoryObjectReceiveStream[SessionMessage | Exception],
    leaving: MemoryObjectSendStream[SessionMessage],
) -> None:
    """Serves one connection. The public `run_stdio_async` aborts every call as soon as the input ends."""
    inner = server._lowlevel_server
    await inner.run(arriving, leaving, inner.create_initialization_options())


def has_session(manager: StreamableHTTPSessionManager, session_id: str) -> bool:
    """Whether a legacy session has neither been ended nor expired."""
    return session_id in manager._server_instances


async def end_session(manager: StreamableHTTPSessionManager, session_id: str) -> None:
    """Ends a legacy session, as its client's DELETE would."""
    if transport := manager._server_instances.get(session_id):
        await manager._discard_session(session_id, transport)
