"""The standalone fastmcp's server and client, for generated extensions. Only this file imports fastmcp."""

# The bindings must pass a type checker where fastmcp is not installed.
# mypy: disable-error-code="import-not-found, misc, no-any-return"
# pyright: reportMissingImports=false

from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Generic, cast

from fastmcp import Client, Context, FastMCP
from fastmcp.client.transports import ClientTransport
from fastmcp.exceptions import ToolError
from fastmcp.server.extensions import ServerExtension
from fastmcp.tools import Tool
from mcp.client import ClientExtension
from mcp.server import Extension, InitializationOptions, Server, apply_extensions
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from typing_extensions import TypeVar

from .errors import is_deliberate
from .mount import Host, HostOptions
from .sdk_private import (
    add_session_options,
    check_private_members,
    get_lowlevel_server,
    list_client_extensions,
)
from .tool_kinds import watch_tool_returns
from .uris import normalise_uri, spell_uri

LifespanT = TypeVar("LifespanT", default=object)
TransportT = TypeVar("TransportT", bound=ClientTransport, default=ClientTransport)


class ExtendedFastMCP(FastMCP[LifespanT], HostOptions, Generic[LifespanT]):
    """A `FastMCP` whose `add_extension` also takes generated extensions. It takes the same arguments."""

    __added: list[Extension]
    __host: Host | None

    if not TYPE_CHECKING:
        # These pass their arguments on, so type checkers should see fastmcp's own signatures.

        def __init__(self, *args, **options):
            check_private_members("fastmcp")
            self.__added, self.__host = [], None
            super().__init__(*args, **options)
            self.__mount_at_start()

        def http_app(self, *args, **options):
            app = super().http_app(*args, **options)
            self.__limit_at_start(app)
            return app

        async def call_tool(self, *args, **options):
            try:
                return await super().call_tool(*args, **options)
            except ToolError as error:
                # fastmcp would turn a declared error into the text of a result.
                if is_deliberate(error.__cause__):
                    raise error.__cause__ from None
                raise

    def add_extension(self, extension: Extension | ServerExtension) -> None:
        """Adds a generated extension, another of the SDK's, or one of fastmcp's own. Call it before the server starts."""
        if not isinstance(extension, Extension):
            return super().add_extension(extension)
        if self.__host is not None:
            raise RuntimeError(
                f'The server has started, so "{extension.identifier}" cannot be added'
            )
        self.__added.append(extension)

    def __mount_at_start(self) -> None:
        """The SDK registers all extensions in one call, so that waits until a transport first uses the server."""
        server = get_lowlevel_server(self)
        own_lifespan, describe = server.lifespan, server.create_initialization_options

        def mount() -> None:
            if self.__host is None:
                server.lifespan = own_lifespan
                try:
                    self.__mount(server)
                except Exception:
                    # A second start must fail too, and not serve without the extensions.
                    server.lifespan = lifespan
                    raise

        def lifespan(_: Server[object]) -> AbstractAsyncContextManager[object]:
            mount()
            return server.lifespan(server)

        def mount_and_describe() -> InitializationOptions:
            mount()
            return describe()

        server.lifespan = lifespan
        vars(server)["create_initialization_options"] = mount_and_describe

    def __mount(self, server: Server[object]) -> None:
        host = Host(self.__added, self)
        watch_tool_returns(Tool)
        apply_extensions(server, self.__added)
        # An extension may require one of fastmcp's own, and a decorator must know of its Tasks.
        for key, settings in (server.get_capabilities().extensions or {}).items():
            server.extensions.setdefault(key, settings)
        # This is inside fastmcp's own middleware, which gives a request the context that a look-up needs.
        server.middleware.append(host.attach(server, self.__spell_uri))
        self.__host = host

    async def __spell_uri(self, uri: str) -> str:
        async with Context(fastmcp=self):
            if await self.get_resource(uri):
                return uri
            spelt = normalise_uri(uri)
            if await self.get_resource(spelt):
                return spelt
            template = await self.get_resource_template(
                spelt
            ) or await self.get_resource_template(uri)
        return spell_uri(uri, template.matches) if template else uri

    def __limit_at_start(self, app: Starlette) -> None:
        """fastmcp makes its endpoint's session manager anew each time that the app's lifespan begins."""
        own_lifespan = app.router.lifespan_context

        @asynccontextmanager
        async def lifespan(outer: Starlette) -> AsyncGenerator[None]:
            async with own_lifespan(outer):
                for route in app.routes:
                    endpoint = getattr(route, "endpoint", None)
                    # With authorization, the check of the token is around the endpoint.
                    endpoint = getattr(endpoint, "app", endpoint)
                    manager = getattr(endpoint, "session_manager", None)
                    if self.__host and isinstance(
                        manager, StreamableHTTPSessionManager
                    ):
                        self.__host.limit_http(manager)
                yield

        app.router.lifespan_context = lifespan


class ExtendedClient(Client[TransportT], Generic[TransportT]):
    """fastmcp's `Client`, which also runs the middleware of its `extensions`. It takes the same arguments."""

    if not TYPE_CHECKING:

        def __init__(self, *args, **options):
            check_private_members("fastmcp")
            super().__init__(*args, **options)
            self.__add_middleware()

    def __add_middleware(self) -> None:
        extensions = cast("list[ClientExtension]", list_client_extensions(self))
        layers = [layer for each in extensions for layer in each.middleware_layers()]
        add_session_options(self, {"middleware": layers})
        declared = {each.identifier: each.settings() for each in extensions}
        for each in extensions:
            each.on_extensions_registered(declared)
