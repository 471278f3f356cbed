"""Brings a request or a client's notification to the extension that serves it, and through the stages there."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Never, cast

import mcp
from mcp import MCPError
from mcp.server import MethodBinding
from mcp.shared.inbound import MCP_NAME_HEADER, decode_header_value
from mcp_types import HEADER_MISMATCH, INVALID_PARAMS, METHOD_NOT_FOUND
from starlette.requests import Request as HttpRequest

from .answers import check_params, check_result
from .context import Context, Offer, Request, logger
from .envelope import (
    SUBSCRIPTION_KEY,
    JsonObject,
    Unchecked,
    add_meta,
    explain_legacy_limit,
    find_object,
    format_name,
)
from .negotiation import is_switched_on
from .stages import Operation, pass_extension_stages
from .table import Method, Notification

Handler = Callable[[Never, Context], Awaitable[object]]
"""Takes the params of its own message, so no type is safe to pass to every one."""


@dataclass(frozen=True)
class Route:
    """One extension's handler for one message."""

    offer: Offer
    entry: Notification
    handler: Handler
    make_context: Callable[[Request], Context]

    @property
    def client_must_declare(self) -> bool:
        if isinstance(self.entry, Method):
            return self.entry.client_must_declare
        return self.offer.descriptor.client_must_declare

    def find_obstacle(self, context: Context) -> MCPError | None:
        """Returns the -32601 for a request to which the server does not offer the message."""
        entry, version = self.entry, context.request.protocol_version
        if context.legacy and not self.offer.descriptor.legacy:
            message = explain_legacy_limit(entry.method, version)
            return MCPError(METHOD_NOT_FOUND, message)
        settings = self.offer.get_settings()
        when = entry.when if isinstance(entry, Method) else None
        if settings is None or not is_switched_on(settings, when):
            return MCPError(METHOD_NOT_FOUND, "Method not found", entry.method)
        return None

    @cached_property
    def operation(self) -> Operation[object, object, JsonObject]:
        return Operation(
            admit=self._admit,
            check_params=self._check_params,
            handle=cast("Callable[[object, Context], Awaitable[object]]", self.handler),
            check_result=self._check_result,
        )

    def _admit(self, context: Context) -> None:
        if obstacle := self.find_obstacle(context):
            raise obstacle
        if self.client_must_declare or context.declares_other_revision():
            context.require_extension()

    def _check_params(self, context: Context) -> object:
        if isinstance(self.entry, Method) and self.entry.name_header:
            _check_name_header(self.entry.name_header, context)
        return check_params(self.entry, context)

    def _check_result(self, reply: object, context: Context) -> JsonObject:
        entry = self.entry
        if not isinstance(entry, Method):
            return {}
        result = check_result(reply, entry.results, context, cacheable=entry.cacheable)
        if not entry.streams:
            return result
        # The end of a stream names its request, as its notifications do.
        return add_meta(result, {SUBSCRIPTION_KEY: context.request.request_id})


def bind_routes(routes: Sequence[Route]) -> MethodBinding:
    """Makes the SDK's one binding for a message, from the route of each extension that defines it."""
    first = routes[0]
    method = first.entry.method

    async def answer(request: Request, _: Unchecked) -> JsonObject:
        route = first if len(routes) == 1 else _choose_route(routes, request)
        return await pass_extension_stages(route.operation, route.make_context(request))

    async def hear(request: Request, params: Unchecked) -> None:
        try:
            await answer(request, params)
        except MCPError as error:
            logger.warning("%s was dropped. %s", method, error)

    if isinstance(first.entry, Method):
        return MethodBinding(method, Unchecked, answer)
    notification: mcp.Method[Unchecked, None] = mcp.Method(method, Unchecked)
    return notification.server_binding(hear)


def _choose_route(routes: Sequence[Route], request: Request) -> Route:
    """Lets the request's declaration choose among the extensions that define its method."""
    contexts = [(route, route.make_context(request)) for route in routes]
    offered = [(r, context) for r, context in contexts if not r.find_obstacle(context)]
    # The stages of a route that cannot serve the request give the right error.
    if len(offered) < 2:
        return (offered or contexts)[0][0]

    declared = [route for route, context in offered if context.negotiated]
    required = {each for route in declared for each in route.offer.descriptor.requires}
    declared = [each for each in declared if each.offer.descriptor.id not in required]
    if len(declared) > 1:
        names, data = _describe_ambiguity(declared)
        message = (
            f'The method "{request.method}" is ambiguous: '
            f"the request declares {names}, which each define it. Declare only one"
        )
        raise MCPError(INVALID_PARAMS, message, data)

    mismatched = [r for r, context in offered if context.declares_other_revision()]
    if chosen := declared or mismatched:
        return chosen[0]
    open_to_all = [route for route, _ in offered if not route.client_must_declare]
    if len(open_to_all) == 1:
        return open_to_all[0]

    names, data = _describe_ambiguity([route for route, _ in offered])
    context = offered[0][1]
    demand = (
        f"The client must declare one of the extensions {names} in initialize"
        if context.legacy
        else f"The request must declare one of the extensions {names}"
    )
    try:
        context.require_extension()
    except MCPError as error:
        message = f'{demand}, which each define "{request.method}"'
        data = {**(find_object(error.data) or {}), **data}
        raise MCPError(error.code, message, data) from None
    return offered[0][0]


def _describe_ambiguity(routes: Sequence[Route]) -> tuple[str, JsonObject]:
    identifiers = [route.offer.descriptor.id for route in routes]
    *others, last = (f'"{each}"' for each in identifiers)
    names = f"{', '.join(others)} and {last}"
    return names, {"reason": "ambiguous", "extensions": identifiers}


def _check_name_header(param: str, context: Context) -> None:
    """A proxy routes by `Mcp-Name`, so a server must not act on a body that says something else.

    The SDK's own check knows one param for each method, and refuses every number.
    A missing header is allowed, since not every SDK's client can send one.
    """
    request = context.request
    if context.legacy or not isinstance(request.request, HttpRequest):
        return
    name = format_name((request.params or {}).get(param))
    header = request.request.headers.get(MCP_NAME_HEADER)
    if None not in (name, header) and decode_header_value(header) != name:
        message = f"The Mcp-Name header does not match params.{param}"
        raise MCPError(HEADER_MISMATCH, message)
