"""The stages that an extension cannot add to a server by itself. `ExtendedServer` and `ExtendedFastMCP` both have a `Host`."""

from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Final, cast

import anyio
from mcp import MCPError
from mcp.server import (
    CallNext,
    Extension,
    ExtensionMiddleware,
    HandleNext,
    HandlerResult,
    Server,
)
from mcp.server.context import ServerMiddleware
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.subscriptions import ListenHandler
from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp_types import (
    SubscriptionFilter,
    SubscriptionsListenRequestParams,
    SubscriptionsListenResult,
)

from .budget import SubscriptionLimits
from .bus import end_subscription
from .closing import OpenWork
from .context import Offer, Request
from .envelope import LISTEN, JsonObject, find_object, is_legacy
from .errors import make_overflow_error
from .http_limits import HttpLimits, keep_body_counted
from .routes import Route
from .sdk_private import (
    check_private_members,
    lift_subscription_limit,
    skip_idle_layers,
)
from .stages import ServerStages
from .tool_results import Decorator, gather_tool_results

_CORE_FILTER: Final = set(SubscriptionFilter.model_fields)


@dataclass(frozen=True)
class ScopedLayer:
    """An extension's middleware for some methods.

    The SDK copies the params and the result of every request for each layer, so a host takes this one out of the others' way.
    """

    only_methods: Container[str]
    layer: ExtensionMiddleware

    async def __call__(self, request: Request, call_next: HandleNext) -> HandlerResult:
        if request.method in self.only_methods:
            return await self.layer(request, call_next)
        return await call_next(request)


@dataclass(frozen=True, kw_only=True)
class Mounted:
    """What a generated extension gives to its host."""

    offer: Offer
    routes: Mapping[str, Route]
    """By the method's name on the wire."""
    choose_settings: Callable[[Request], Awaitable[Callable[[], None]]] | None
    """Runs a `settings` function for a request. Returns a function that forgets its result."""
    watch_connection: Callable[[Request], None]
    amend_result: Callable[[JsonObject, Request], JsonObject]
    """Puts into a core method's result what the SDK would have removed or does not know."""
    decorate: Decorator | None


class HostOptions:
    """The options of both hosts. Set them on the server before it starts."""

    max_subscriptions: int = 1024
    """How many subscriptions the server holds."""

    max_subscriptions_per_caller: int | None = None
    """How many of them one verified caller may have. The default is a quarter."""


class Host:
    """Serves some extensions together. It is made before the SDK registers them."""

    def __init__(self, extensions: Sequence[Extension], options: HostOptions) -> None:
        check_private_members("server")
        self.work = OpenWork()
        self._options = options
        self._mounted: list[Mounted] = []
        offers: dict[str, Offer] = {}
        for extension in extensions:
            # An extension may come from another output, so it is known by its members and not by its class.
            if mount := getattr(extension, "_mount", None):
                mounted = cast("Mounted", mount(self._mounted, offers))
                self._mounted.append(mounted)
                offers[mounted.offer.descriptor.id] = mounted.offer
        self._choosers = [m.choose_settings for m in self._mounted if m.choose_settings]
        self._extensions = extensions

    def attach(
        self, server: Server[object], spell_uri: Callable[[str], Awaitable[str]]
    ) -> ServerMiddleware[object]:
        """Takes over a server's subscriptions. Returns the middleware that every message must pass."""
        decorators = [each.decorate for each in self._mounted if each.decorate]
        tool_results = gather_tool_results(
            decorators, self._extensions, server.extensions
        )
        self._stages = ServerStages(
            spell_uri=spell_uri,
            decorate=tool_results.decorate if decorators else None,
            amend_result=self._amend_result,
        )
        self._take_over_listen(server)
        skip_idle_layers(server)
        return self._serve

    def limit_http(self, manager: StreamableHTTPSessionManager) -> HttpLimits:
        """Puts the limits on bodies and sessions in front of an HTTP endpoint."""
        for each in self._mounted if manager.json_response else ():
            extension = each.offer.descriptor
            if any(entry.streams for entry in extension.methods.values()):
                raise ValueError(
                    f'json_response would drop the notifications that "{extension.id}" streams'
                )
        limits = HttpLimits(manager, self.work)
        manager.asgi_app = cast("RequestBodyLimitMiddleware", limits)
        return limits

    async def _serve(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        legacy = is_legacy(ctx.protocol_version)
        # Most requests need none of what follows, and each context manager would cost them time.
        if not (legacy or self._choosers or ctx.method == LISTEN):
            return await self.work.run(ctx, self._stages.run, call_next)
        with ExitStack() as stack:
            if legacy:
                stack.enter_context(keep_body_counted(ctx))
            for choose_settings in self._choosers:
                stack.callback(await choose_settings(ctx))
            if ctx.request_id is None:
                for each in self._mounted:
                    each.watch_connection(ctx)
            if ctx.method == LISTEN:
                stack.enter_context(self._subscriptions.hold())
            return await self.work.run(ctx, self._stages.run, call_next)

    @cached_property
    def _subscriptions(self) -> SubscriptionLimits:
        options = self._options
        return SubscriptionLimits(
            options.max_subscriptions, options.max_subscriptions_per_caller
        )

    def _amend_result(self, result: HandlerResult, request: Request) -> HandlerResult:
        wire = find_object(result)
        if wire is None:
            return result
        for each in self._mounted:
            wire = each.amend_result(wire, request)
        return wire

    def _take_over_listen(self, server: Server[object]) -> None:
        """Ends a subscription that has missed one of the core's changes with an error.

        The SDK ends it with a result, which says that nothing was missed.
        """
        entry = server.get_request_handler(LISTEN)
        if entry is None or not isinstance(handler := entry.handler, ListenHandler):
            return
        lift_subscription_limit(handler)
        self.work.end_subscriptions = handler.close

        async def listen(
            request: Request, params: SubscriptionsListenRequestParams
        ) -> SubscriptionsListenResult:
            errors: list[MCPError] = []
            with anyio.CancelScope() as scope:

                def end(error: MCPError) -> None:
                    # With no filter of the core's, it has missed none of the core's changes.
                    if any(
                        params.notifications.model_dump(include=_CORE_FILTER).values()
                    ):
                        errors.append(error)
                        scope.cancel()

                end_subscription.set(end)
                result = await handler(request, params)
                if self.work.is_closing:
                    return result
            raise errors[0] if errors else make_overflow_error()

        server.add_request_handler(LISTEN, SubscriptionsListenRequestParams, listen)
