"""The base class of every generated server extension."""

from abc import ABC
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import cached_property, partial
from inspect import isawaitable, iscoroutinefunction, signature
from typing import ClassVar, Never, Protocol, Self, TypeAlias, TypeVar, cast
from urllib.parse import unquote

from mcp import MCPError
from mcp.server import (
    CallNext,
    Extension,
    ExtensionMiddleware,
    HandleNext,
    HandlerResult,
    MethodBinding,
    MethodHandler,
    MethodMiddleware,
    ServerRequestContext,
)
from mcp.server.context import ServerMiddleware
from mcp.server.mcpserver.utilities.func_metadata import FuncMetadata
from mcp_types import INTERNAL_ERROR, CallToolRequestParams, CallToolResult
from mcp_types import Result as SdkResult
from pydantic import ConfigDict

from .answers import (
    check_notification,
    check_result,
    hide_private_errors,
    send_notification,
)
from .connections import Connections
from .context import Context, Offer, Request, logger
from .envelope import (
    CALL_TOOL,
    DISCOVER,
    INITIALIZE,
    LISTEN,
    READ_RESOURCE,
    TASKS_ID,
    JsonObject,
    find_object,
    pick_fields,
)
from .errors import make_params_error
from .meta import unstow_fields
from .mount import Mounted, ScopedLayer
from .negotiation import (
    check_own_settings,
    place_settings,
    read_peer_settings,
    spell_for_sdk,
)
from .routes import Handler, Route, bind_routes
from .sdk_private import can_stream, check_private_members, find_request
from .stages import Operation, pass_extension_stages
from .table import Descriptor, Notification
from .tool_kinds import catch_kind, drop_kind_schemas, watch_tool_returns
from .validation import Issue
from .wire import WireModel

LifespanT = TypeVar("LifespanT")
RequestT = TypeVar("RequestT")
SettingsT = TypeVar("SettingsT")

Handlers = Mapping[str, Handler]

CallTool = Callable[[CallToolRequestParams], Awaitable[SdkResult]]
"""Runs the later extensions and then the tool. Its result may be of another extension's kind."""

Settings: TypeAlias = (
    SettingsT | Callable[[Context], SettingsT | Awaitable[SettingsT | None] | None]
)
"""What a server advertises, or a function that gives it for each request. Its None switches the extension off."""


class ToolContext(Protocol):
    """The context that the SDK or fastmcp gives to a tool, a prompt or a resource."""

    @property
    def request_context(self) -> object: ...


class ServerExtension(Extension, ABC):
    """Serves an extension: negotiates it, and checks all that goes in and out."""

    descriptor: ClassVar[Descriptor]

    def __new__(cls, *args: object, **options: object) -> Self:
        # Python's own error would name the missing handlers, and this one shows what to write.
        if missing := sorted(cls.__abstractmethods__):
            stubs = "\n\n".join(_print_stub(getattr(cls, name)) for name in missing)
            raise TypeError(
                f"{cls.__name__} is abstract until it has these handlers:\n\n{stubs}"
            )
        return super().__new__(cls)

    def __init__(self, settings: object) -> None:
        check_private_members("server")
        own = self.descriptor
        self.identifier = spell_for_sdk(own.id)
        self.requires_extensions = tuple(map(spell_for_sdk, own.requires))
        self.requires_capabilities = own.capabilities
        self.__choose = cast(
            "Callable[[Context], object] | None",
            settings if callable(settings) else None,
        )
        fixed = (
            check_own_settings(own, None, None)
            if self.__choose
            else check_own_settings(own, own.server_settings, settings)
        )
        self.__settings = ContextVar[JsonObject | None](own.id, default=fixed)
        self.__offer = Offer(own, self.__settings.get)
        self.__offers = {own.id: self.__offer}
        self.__peers: Sequence[Mounted] | None = None
        self.__has_legacy_middleware = False
        self.__connections = Connections()
        self.__tool_kinds = own.extends.get(CALL_TOOL, {})
        if self.__tool_kinds:
            watch_tool_returns(FuncMetadata)

    def context(
        self, request: ServerRequestContext[LifespanT, RequestT] | ToolContext
    ) -> Context:
        """This extension's view of a request, for a tool, a prompt, a resource or middleware."""
        return self.__make_context(find_request(request))

    async def around_tool_call(
        self, params: CallToolRequestParams, context: Context, call_next: CallTool
    ) -> SdkResult | WireModel:
        """Override this to refuse a tool call, answer it, or change its params.

        It runs whether or not the client declared the extension: `context.negotiated` tells which.
        """
        return await call_next(params)

    async def decorate_tool_result(
        self, result: CallToolResult, name: str, context: Context
    ) -> CallToolResult:
        """Override this to change a tool's result however it is delivered: at once, or as a task's.

        `name` is the one that the client called.
        """
        return result

    @property
    def legacy_middleware(
        self,
    ) -> ServerMiddleware[object]:
        """Lets the extension advertise itself as its manifest's `legacy` says, in the `middleware` of a plain `MCPServer`.

        An `ExtendedServer` does not need it.
        """
        self.__has_legacy_middleware = True

        async def advertise(ctx: Request, call_next: CallNext) -> HandlerResult:
            result = await call_next(ctx)
            wire = find_object(result)
            return result if wire is None else self.__advertise(wire, ctx)

        return advertise

    # The SDK calls these.

    def settings(self) -> dict[str, object]:
        return self.__settings.get() or {}

    def on_extensions_registered(
        self, extensions: Mapping[str, Mapping[str, object]]
    ) -> None:
        for identifier, settings in extensions.items():
            self.__offers.setdefault(identifier, _describe_offer(identifier, settings))
        _check_handlers(self)
        name = type(self).__name__
        if not self._is_hosted and (need := self.__find_need_for_host()):
            raise TypeError(
                f"{name} runs only in an ExtendedServer, because {need}. "
                "Use that class in place of MCPServer: it takes the same arguments"
            )
        if (
            self.__overrides("around_tool_call")
            and not self.__overrides("decorate_tool_result")
            and TASKS_ID in extensions
            and TASKS_ID not in (self.identifier, *self.requires_extensions)
        ):
            raise TypeError(
                f"{name} wraps tools/call, and a task's result does not pass there. "
                "Change results in decorate_tool_result, which sees each one however it is delivered. "
                "If it changes none, override that to return the result. "
                'Or let its manifest require "tasks"'
            )

    def methods(self) -> Sequence[MethodBinding]:
        # The SDK takes one binding for a method, so the first extension that defines it binds it for all.
        tables = [peer.routes for peer in self.__peers or ()] or [self.__routes]
        bindings: list[MethodBinding] = []
        for method, route in self.__routes.items():
            routes = [table[method] for table in tables if method in table]
            if routes[0] is route:
                bindings.append(bind_routes(routes))
        return bindings

    def middleware_layers(self) -> Sequence[ExtensionMiddleware]:
        # In a plain `MCPServer` each layer costs every request some time, so there is none that is not needed.
        own = self.descriptor
        layers: list[ExtensionMiddleware] = []
        if not self._is_hosted and (
            own.fields or self.__tool_kinds or self.__has_lone_notifications
        ):
            layers.append(self.__stand_in_for_host)
        if own.params:
            layers.append(ScopedLayer(own.params, self.__check_added_params))
        if self.__overrides("around_tool_call"):
            layers.append(ScopedLayer({CALL_TOOL}, _AroundToolCall(self, self._is_on)))
        if self.__overrides("resources"):
            uris = {unquote(binding.resource.uri) for binding in self.resources()}
            layers.append(ScopedLayer({READ_RESOURCE}, partial(_keep_private, uris)))
        return layers

    async def intercept_tool_call(
        self, params: CallToolRequestParams, ctx: Request, call_next: CallNext
    ) -> HandlerResult:
        if not self.__tool_kinds:
            return await call_next(ctx)
        result, returned = await catch_kind(self.__tool_kinds, partial(call_next, ctx))
        if returned is None:
            return result
        with hide_private_errors(CALL_TOOL):
            return _check_added_kind(returned, self.descriptor, self.context(ctx))

    # A host calls this.

    def _mount(self, peers: Sequence[Mounted], offers: dict[str, Offer]) -> Mounted:
        """Joins a host, which fills both arguments with all its extensions before the server starts."""
        self.__peers, self.__offers = peers, offers
        return Mounted(
            offer=self.__offer,
            routes=self.__routes,
            choose_settings=self.__choose_settings if self.__choose else None,
            watch_connection=self.__watch_connection,
            amend_result=self.__amend_result,
            decorate=self.__decorate
            if self.__overrides("decorate_tool_result")
            else None,
        )

    @property
    def _server_ref(self) -> Never:
        """fastmcp reads this first when it is given an extension."""
        raise TypeError(
            f"FastMCP cannot serve {type(self).__name__} by itself. Use ExtendedFastMCP in its place, "
            "from the module `fastmcp` beside this extension's `server`"
        )

    # Generated code overrides and calls these. A name is a key of the method table.

    def _list_handlers(self) -> Handlers:
        return {}

    def _list_listeners(self) -> Handlers:
        return {}

    def _read_client_settings(self, context: Context) -> object:
        own, declared = self.descriptor, context.declaration()
        if declared is None or own.client_settings is None:
            return None
        settings = read_peer_settings(own, own.client_settings, declared)
        return None if isinstance(settings, Issue) else settings

    def _read_added_params(self, method: str, context: Context) -> object:
        fields = self.descriptor.params[method]
        added = pick_fields(context.request.params, fields)
        if context.request.method != method or not (added or context.negotiated):
            return None
        if context.declares_other_revision():
            context.require_extension()
        if issues := fields.type.validate(added):
            raise make_params_error(method, issues[0])
        return fields.type.from_wire(added)

    async def _notify(self, name: str, context: Context, params: object) -> None:
        entry, request = self.descriptor.notifications[name], context.request
        streams = {
            each.method: each.streams for each in self.descriptor.methods.values()
        }
        if request.method != LISTEN and entry.method not in streams.get(
            request.method, ()
        ):
            raise ValueError(f"{request.method} does not stream {entry.method}")
        wire = check_notification(entry, params, on_stream=True)
        if not can_stream(request.session):
            message = (
                f"The server has json_response, so it cannot stream {entry.method}"
            )
            logger.error(message)
            raise MCPError(INTERNAL_ERROR, message)
        await send_notification(context, entry.method, wire, request.request_id)

    async def _notify_connection(
        self, name: str, context: Context | None, params: object
    ) -> int:
        entry = self.descriptor.notifications[name]
        wire = check_notification(entry, params, on_stream=False)
        if context is None:
            return await self.__connections.notify_all(entry.method, wire)
        if not context.legacy:
            raise ValueError(f"{entry.method} can travel only on a legacy connection")
        if not self.__may_hear(context):
            return 0
        await send_notification(context, entry.method, wire, None)
        return 1

    @property
    def _is_hosted(self) -> bool:
        return self.__peers is not None

    def _is_on(self) -> bool:
        return self.__settings.get() is not None

    def __overrides(self, hook: str) -> bool:
        return getattr(type(self), hook) is not getattr(ServerExtension, hook)

    def __make_context(self, request: Request) -> Context:
        return Context(request, self.__offer, self.__offers)

    @cached_property
    def __routes(self) -> Mapping[str, Route]:
        own = self.descriptor
        served: list[tuple[Notification, Handler]] = [
            *(
                (own.methods[name], each)
                for name, each in self._list_handlers().items()
            ),
            *(
                (own.notifications[n], each)
                for n, each in self._list_listeners().items()
            ),
        ]
        return {
            entry.method: Route(self.__offer, entry, handler, self.__make_context)
            for entry, handler in served
        }

    def __find_need_for_host(self) -> str | None:
        if self.__overrides("decorate_tool_result"):
            return "it has decorate_tool_result"
        if self.__choose:
            return "its settings are a function"
        if self.descriptor.legacy is not True and not self.__has_legacy_middleware:
            return "an MCPServer would advertise it to legacy clients against its manifest's `legacy`"
        return None

    async def __choose_settings(self, request: Request) -> Callable[[], None]:
        own, choose = self.descriptor, self.__choose
        with hide_private_errors(request.method):
            chosen = choose and choose(self.__make_context(request))
            if isawaitable(chosen):
                chosen = await chosen
            if chosen is not None:
                chosen = check_own_settings(own, own.server_settings, chosen)
        token = self.__settings.set(chosen)
        return lambda: self.__settings.reset(token)

    def __advertise(self, result: JsonObject, request: Request) -> JsonObject:
        if request.method not in (INITIALIZE, DISCOVER):
            return result
        capabilities = place_settings(
            result.get("capabilities"),
            self.descriptor,
            self.settings() if self._is_on() else None,
            legacy=request.method == INITIALIZE,
        )
        result = {**result, "capabilities": capabilities}
        # Settings that are chosen for each request may differ between callers.
        if self.__choose and "cacheScope" in result:
            result["cacheScope"] = "private"
        return result

    def __amend_result(self, result: JsonObject, request: Request) -> JsonObject:
        if self.descriptor.fields:
            result = unstow_fields(request.method, result, self.descriptor)
        result = drop_kind_schemas(request.method, result, self.__tool_kinds)
        return self.__advertise(result, request)

    async def __decorate(
        self, result: CallToolResult, name: str, request: Request
    ) -> CallToolResult:
        if not self._is_on():
            return result
        return await self.decorate_tool_result(result, name, self.context(request))

    @property
    def __has_lone_notifications(self) -> bool:
        own = self.descriptor
        streamed = {name for each in own.methods.values() for name in each.streams}
        return own.filter is None and any(
            "server" in each.senders and each.method not in streamed
            for each in own.notifications.values()
        )

    def __may_hear(self, context: Context) -> bool:
        """Whether a legacy client gets the notifications that belong to no request."""
        own = self.descriptor
        if not own.legacy or not self._is_on() or context.declares_other_revision():
            return False
        # A client that looks under `experimental` often declares nothing there itself.
        is_open_to_all = not own.client_must_declare or own.legacy == "experimental"
        return is_open_to_all or context.negotiated

    def __watch_connection(self, request: Request) -> None:
        if request.method != "notifications/initialized":
            return
        context = self.__make_context(request)
        # A stateless request has no capabilities on record, and no connection that lasts.
        is_lasting = context.legacy and context.client_capabilities is not None
        if is_lasting and self.__has_lone_notifications and self.__may_hear(context):
            self.__connections.add(context)

    async def __stand_in_for_host(
        self, request: Request, call_next: HandleNext
    ) -> HandlerResult:
        """Does in a plain `MCPServer` as much of a host's work as middleware can."""
        self.__watch_connection(request)
        result = await call_next(request)
        own = self.descriptor
        if own.fields and unstow_fields(request.method, result, own) != result:
            message = f'Only an ExtendedServer can send the fields that "{own.id}" adds'
            logger.error(message)
            raise MCPError(INTERNAL_ERROR, message)
        return drop_kind_schemas(request.method, result, self.__tool_kinds)

    async def __check_added_params(
        self, request: Request, call_next: HandleNext
    ) -> HandlerResult:
        if self._is_on():
            self._read_added_params(request.method, self.context(request))
        return await call_next(request)


def _print_stub(handler: Callable[..., object]) -> str:
    # Generated annotations are strings, which a signature prints in quotes.
    head = f"{handler.__name__}{signature(handler)}".replace("'", "")
    return f"    async def {head}:\n        raise NotImplementedError"


def _check_handlers(extension: ServerExtension) -> None:
    """Raises if a helper or an attribute of the author's has the name of a handler, as it may when a method is new."""
    classes = reversed(type(extension).__mro__)
    generated = next(each for each in classes if "descriptor" in vars(each))
    for name, declared in vars(generated).items():
        if name.startswith("_") or not iscoroutinefunction(declared):
            continue
        # The declaration's first parameter is `self`.
        _, *arguments = signature(declared).parameters
        try:
            signature(getattr(extension, name)).bind(*arguments)
        except (TypeError, ValueError):
            raise TypeError(
                f"{type(extension).__name__}.{name} hides a member of {generated.__name__}. "
                f"Rename yours, or write it as:\n\n{_print_stub(declared)}"
            ) from None


def _describe_offer(identifier: str, settings: Mapping[str, object]) -> Offer:
    """Describes an extension of which only the advertised settings are known."""
    revision = settings.get("revision")
    descriptor = Descriptor(
        id=identifier,
        methods={},
        notifications={},
        revision=revision if isinstance(revision, str) else None,
    )
    return Offer(descriptor, lambda: dict(settings))


async def _keep_private(
    uris: set[str], request: Request, call_next: HandleNext
) -> HandlerResult:
    """An extension's resource may differ between users, whatever the server's `cache_hints` say of its own."""
    result = await call_next(request)
    if "cacheScope" not in result:
        return result
    # The SDK also finds a resource by the escaped form of its URI.
    uri = str((request.params or {}).get("uri"))
    is_own = unquote(uri) in uris
    return {**result, "cacheScope": "private"} if is_own else result


class _AddedKind(SdkResult):
    """A checked result of an extension's kind, in the form that the SDK sends on."""

    model_config = ConfigDict(extra="allow")


def _check_added_kind(
    result: object, extension: Descriptor, context: Context
) -> SdkResult:
    wire = check_result(result, extension.extends.get(CALL_TOOL, {}), context)
    return _AddedKind.model_validate(wire, by_name=False)


class _AroundToolCall(MethodMiddleware):
    """Runs `around_tool_call`. Unlike the SDK's `intercept_tool_call`, middleware can change the params of a call."""

    def __init__(self, extension: ServerExtension, is_on: Callable[[], bool]) -> None:
        self._extension = extension
        self._is_on = is_on

    async def on_call_tool(
        self,
        ctx: Request,
        params: CallToolRequestParams,
        call_next: MethodHandler[CallToolRequestParams, SdkResult],
    ) -> SdkResult:
        extension = self._extension
        if not self._is_on():
            return await call_next(ctx, params)

        def check_kind(result: SdkResult | WireModel, context: Context) -> SdkResult:
            if isinstance(result, SdkResult):
                return result
            return _check_added_kind(result, extension.descriptor, context)

        # The rule runs whether or not the client declares the extension, and the SDK has checked the params.
        operation = Operation(
            admit=lambda _: None,
            check_params=lambda _: params,
            handle=lambda params, context: extension.around_tool_call(
                params, context, partial(call_next, ctx)
            ),
            check_result=check_kind,
        )
        return await pass_extension_stages(operation, extension.context(ctx))
