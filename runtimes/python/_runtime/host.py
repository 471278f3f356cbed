"""The SDK's server, with the stages that an extension cannot add to it."""

import socket
from functools import partial
from typing import TYPE_CHECKING

import uvicorn
from mcp.server import MCPServer
from sse_starlette.sse import AppStatus
from starlette.applications import Starlette
from typing_extensions import TypeVar
from uvicorn.config import LOGGING_CONFIG

from .http_limits import HttpLimits
from .mount import Host, HostOptions
from .sdk_private import find_resource, get_lowlevel_server
from .stdio import serve_stdio
from .uris import spell_uri

LifespanT = TypeVar("LifespanT", default=object)


class ExtendedServer(MCPServer[LifespanT], HostOptions):
    """An `MCPServer` that is safe with its default settings. It takes the same arguments.

    A rule sees the URI that is served, each caller has a budget, and calls finish before it stops.
    """

    drain_seconds: float = 10
    """How long `run` lets calls finish when it is told to stop. One that takes longer gets an error."""

    keep_alive_seconds: int = 65
    """How long `run` keeps an idle connection. It must be longer than a load balancer in front does."""

    __host: Host
    __http: HttpLimits
    __logs: bool

    if not TYPE_CHECKING:
        # These pass their arguments on, so type checkers should see the SDK's own signatures.

        def __init__(self, *args, **options):
            extensions = list(options.pop("extensions", None) or ())
            self.__host = Host(extensions, self)
            self.__logs = options.get("log_level", "") is not None
            super().__init__(*args, extensions=extensions, **options)
            self.__attach()

        def streamable_http_app(self, **options):
            app = super().streamable_http_app(**options)
            self.__http = self.__host.limit_http(self.session_manager)
            return app

        async def run_streamable_http_async(
            self, *, host="127.0.0.1", port=8000, **options
        ):
            app = self.streamable_http_app(host=host, **options)
            await self.__serve_http(app, host, port)

    async def run_stdio_async(self) -> None:
        """Serves stdio. When the input ends, or on SIGTERM or SIGINT, running calls get `drain_seconds` to finish."""
        server = get_lowlevel_server(self)
        await serve_stdio(server, self.__host.work, self.drain_seconds)

    def __attach(self) -> None:
        async def spell(uri: str) -> str:
            return spell_uri(uri, partial(find_resource, self))

        self.middleware.insert(0, self.__host.attach(get_lowlevel_server(self), spell))

    async def __serve_http(self, app: Starlette, host: str, port: int) -> None:
        self.__host.work.may_drain = True
        drain = partial(self.__host.work.drain, self.drain_seconds)
        sessions = self.__http.sessions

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
        # At the signal, sse_starlette would cut the stream of each legacy call before its answer.
        AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
        try:
            await DrainingServer(config).serve()
        finally:
            AppStatus.enable_automatic_graceful_drain_mode()  # type: ignore[no-untyped-call]
