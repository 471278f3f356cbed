"""The SDK's server, with the stages that an extension cannot add to it."""

import socket
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

import anyio
import uvicorn
from mcp.server import CallNext, Extension, HandlerResult, MCPServer
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse
from sse_starlette.sse import AppStatus
from starlette.applications import Starlette
from typing_extensions import TypeVar
from uvicorn.config import LOGGING_CONFIG

from .closing import OpenWork
from .concurrency import run_in_background
from .context import Request
from .http_limits import HttpLimits, keep_body_counted
from .sdk_private import fail_on_overflow, find_resource, serve_streams
from .stages import pass_server_stages
from .subscriptions import SubscriptionLimits
from .tool_results import gather_tool_results
from .uris import spell_uri

LifespanT = TypeVar("LifespanT", default=object)


class ExtendedServer(MCPServer[LifespanT]):
    """An `MCPServer` that is safe with its default settings. It takes the same arguments.

    A rule sees the URI that is served, each caller has a budget, and calls finish before it stops.
    """

    drain_seconds: float = 10
    """How long `run` lets calls finish when it is told to stop. One that takes longer gets an error."""

    keep_alive_seconds: int = 65
    """How long `run` keeps an idle connection. It must be longer than a load balancer in front does."""

    if not TYPE_CHECKING:
        # These pass their arguments on, so type checkers should see the SDK's own signatures.

        def __init__(self, *args, **options):
            extensions = list(options.pop("extensions", None) or ())
            super().__init__(*args, extensions=extensions, **options)
            self.__mount(extensions, logs=options.get("log_level", "") is not None)

        def streamable_http_app(self, **options):
            app = super().streamable_http_app(**options)
            self.__limit_http()
            return app

        async def run_streamable_http_async(
            self, *, host="127.0.0.1", port=8000, **options
        ):
            app = self.streamable_http_app(host=host, **options)
            await self.__serve_http(app, host, port)

    def __mount(self, extensions: Sequence[Extension], *, logs: bool) -> None:
        self.__extensions = extensions
        self.__logs = logs
        self.__work = OpenWork()
        self.__end_subscriptions = fail_on_overflow(self)
        subscriptions = SubscriptionLimits()
        stages = partial(
            pass_server_stages,
            spell_uri=partial(spell_uri, find=partial(find_resource, self)),
            decorate=gather_tool_results(extensions).decorate,
        )

        async def serve(ctx: Request, call_next: CallNext) -> HandlerResult:
            with (
                keep_body_counted(ctx),
                self.__work.running(ctx.method),
                subscriptions.hold(ctx),
            ):
                return await stages(ctx, call_next)

        self.middleware.insert(0, serve)

    def __limit_http(self) -> None:
        manager = self.session_manager
        for extension in self.__extensions if manager.json_response else ():
            if getattr(extension, "_streams", False):
                raise ValueError(
                    f'json_response would drop the notifications that "{extension.identifier}" streams'
                )
        self.__http = HttpLimits(manager, self.__work)
        manager.asgi_app = cast("RequestBodyLimitMiddleware", self.__http)

    async def __drain(self, is_hurried: Callable[[], bool] = lambda: False) -> None:
        await self.__work.drain(
            self.drain_seconds, self.__end_subscriptions, is_hurried
        )

    async def __serve_http(self, app: Starlette, host: str, port: int) -> None:
        drain, sessions = self.__drain, self.__http.sessions

        class DrainingServer(uvicorn.Server):
            async def shutdown(
                self, sockets: list[socket.socket] | None = None
            ) -> None:
                await drain(lambda: self.force_exit)
                await sessions.end_all()
                await super().shutdown(sockets)

        config = uvicorn.Config(
            app,
            host=host,
            port=port,
            log_config=LOGGING_CONFIG if self.__logs else None,
            log_level=self.settings.log_level.lower() if self.__logs else None,
            timeout_keep_alive=self.keep_alive_seconds,
            timeout_graceful_shutdown=1,
        )
        # At the signal, that library would cut the stream of each legacy call before its answer.
        AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
        try:
            await DrainingServer(config).serve()
        finally:
            AppStatus.enable_automatic_graceful_drain_mode()  # type: ignore[no-untyped-call]

    async def run_stdio_async(self) -> None:
        """Serves stdio. When the input ends, running calls get `drain_seconds` to finish."""
        unanswered = self.__work.unanswered
        to_server, arriving = anyio.create_memory_object_stream[
            SessionMessage | Exception
        ]()
        leaving, from_server = anyio.create_memory_object_stream[SessionMessage]()

        async def pass_in() -> None:
            async with to_server, stdin:
                async for item in stdin:
                    match item.message if isinstance(item, SessionMessage) else None:
                        case JSONRPCRequest(id=request_id, method=method):
                            unanswered[request_id] = method
                        case JSONRPCNotification(
                            method="notifications/cancelled",
                            params={"requestId": str() | int() as request_id},
                        ):
                            unanswered.pop(request_id, None)
                    await to_server.send(item)
                await self.__drain()

        async def pass_out() -> None:
            async with from_server, stdout:
                async for item in from_server:
                    await stdout.send(item)
                    if isinstance(item.message, JSONRPCResponse | JSONRPCError):
                        unanswered.pop(item.message.id, None)

        async with (
            stdio_server() as (stdin, stdout),
            run_in_background(pass_in, partial(serve_streams, self, arriving, leaving)),
        ):
            await pass_out()
