"""The base class of every generated server extension."""

from abc import ABC
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import ClassVar, Never, TypeVar, cast
from urllib.parse import unquote

import mcp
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
from mcp.server.mcpserver import Context as ToolContext
from mcp_types import METHOD_NOT_FOUND, CallToolRequestParams, CallToolResult
from mcp_types import Result as SdkResult
from pydantic import ConfigDict

from .answers import (
    check_notification,
    check_params,
    check_result,
    send_notification,
)
from .context import Context, Request, logger
from .envelope import (
    CALL_TOOL,
    LISTEN,
    READ_RESOURCE,
    TASKS_ID,
    JsonObject,
    Unchecked,
    check_settings,
    explain_legacy_limit,
    is_switched_on,
    pick_fields,
    place_settings,
    read_peer_settings,
)
from .errors import make_params_error
from .stages import Operation, pass_extension_stages
from .table import Descriptor, Method, Notification
from .tool_results import Decorator
from .validation import Issue
from .wire import WireModel

LifespanT = TypeVar("LifespanT")
RequestT = TypeVar("RequestT")

Handler = Callable[[Never, Context], Awaitable[object]]
"""Takes the params of its own message, so no type is safe to pass to every one."""

Handlers = Mapping[str, Handler]

CallTool = Callable[[CallToolRequestParams], Awaitable[SdkResult]]
"""Runs the later extensions and then the tool. Its result may be of another extension's kind."""


class ServerExtension(Extension, ABC):
    """Serves an extension: negotiates it, and checks all that goes in and out."""

    descriptor: ClassVar[Descriptor]

    def __init__(self, settings: object) -> None:
        descriptor = self.descriptor
        self.identifier = descriptor.id
        self.requires_extensions = descriptor.requires
        self.requires_capabilities = descriptor.capabilities
        self.__settings = check_settings(
            descriptor.id, descriptor.server_settings, settings
        )
        self.__advertised: frozenset[str] = frozenset()
        self.__is_decorator_taken = False

    def context(
        self,
        request: ServerRequestContext[LifespanT, RequestT]
        | ToolContext[LifespanT, RequestT],
    ) -> Context:
        """This extension's view of a request, for a tool, a prompt, a resource or middleware."""
        if isinstance(request, ToolContext):
            request = request.request_context
        return Context(cast("Request", request), self.descriptor, self.__advertised)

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

    async def legacy_middleware(
        self, ctx: Request, call_next: CallNext
    ) -> HandlerResult:
        """Advertises the extension in the answer to `initialize` as its manifest's `legacy` says.

        The SDK keeps that request from extensions, so pass this in `MCPServer(middleware=[...])`.
        """
        result = await call_next(ctx)
        if ctx.method != "initialize" or not isinstance(result, dict):
            return result
        return place_settings(result, self.descriptor, self.settings())

    # What the SDK calls.

    def settings(self) -> dict[str, object]:
        return self.__settings

    def on_extensions_registered(
        self, extensions: Mapping[str, Mapping[str, object]]
    ) -> None:
        self.__advertised = frozenset(extensions)
        own = type(self).__name__
        if self.__overrides("decorate_tool_result"):
            if not self.__is_decorator_taken:
                raise TypeError(
                    f"{own}.decorate_tool_result runs only in an ExtendedServer"
                )
        elif (
            self.__overrides("around_tool_call")
            and TASKS_ID in extensions
            and TASKS_ID not in (self.identifier, *self.requires_extensions)
        ):
            raise TypeError(
                f"{own} wraps tools/call, and a task's result does not pass there. "
                "Change results in decorate_tool_result, which sees each one however it is delivered. "
                "If it changes none, override that to return the result. "
                'Or let its manifest require "tasks"'
            )

    def methods(self) -> Sequence[MethodBinding]:
        descriptor = self.descriptor
        return [
            *(
                self.__method_binding(descriptor.methods[name], handler)
                for name, handler in self._handlers().items()
            ),
            *(
                self.__notification_binding(descriptor.notifications[name], listener)
                for name, listener in self._listeners().items()
            ),
        ]

    def middleware_layers(self) -> Sequence[ExtensionMiddleware]:
        # Each layer costs every request some time, so there is none that is not needed.
        layers: list[ExtensionMiddleware] = []
        if self.descriptor.params:
            layers.append(self.__check_added_params)
        if self.__overrides("around_tool_call"):
            layers.append(_AroundToolCall(self))
        if self.__overrides("resources"):
            uris = {unquote(binding.resource.uri) for binding in self.resources()}
            layers.append(partial(_keep_private, uris))
        return layers

    # What `ExtendedServer` calls.

    def _take_decorator(self) -> Decorator | None:
        if not self.__overrides("decorate_tool_result"):
            return None
        self.__is_decorator_taken = True
        return lambda result, name, request: self.decorate_tool_result(
            result, name, self.context(request)
        )

    @property
    def _streams(self) -> bool:
        return any(entry.streams for entry in self.descriptor.methods.values())

    # What generated code overrides and calls. Names are keys of the method table.

    def _handlers(self) -> Handlers:
        return {}

    def _listeners(self) -> Handlers:
        return {}

    def _client_settings(self, context: Context) -> object:
        declared, schema = context.declaration(), self.descriptor.client_settings
        if declared is None or schema is None:
            return None
        settings = read_peer_settings(schema, declared)
        return None if isinstance(settings, Issue) else settings

    def _added_params(self, method: str, context: Context) -> object:
        fields = self.descriptor.params[method]
        added = pick_fields(context.request.params, fields)
        if context.request.method != method or not (added or context.negotiated):
            return None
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
        await send_notification(context, entry.method, wire, request.request_id)

    async def _notify_connection(
        self, name: str, context: Context, params: object
    ) -> None:
        entry = self.descriptor.notifications[name]
        if not context.legacy:
            raise ValueError(f"{entry.method} can travel only on a legacy connection")
        wire = check_notification(entry, params, on_stream=False)
        # A client that looks under `experimental` often declares nothing there itself.
        if self.__may_converse(context) or self.descriptor.legacy == "experimental":
            await send_notification(context, entry.method, wire, None)

    def __overrides(self, hook: str) -> bool:
        return getattr(type(self), hook) is not getattr(ServerExtension, hook)

    def __may_converse(self, context: Context) -> bool:
        """Whether notifications travel between this client and the extension, in either direction."""
        own = self.descriptor
        is_offered = bool(own.legacy) or not context.legacy
        return context.negotiated or (is_offered and not own.client_must_declare)

    def __method_binding(self, entry: Method, handler: Handler) -> MethodBinding:
        operation = Operation(
            admit=partial(self.__admit, entry),
            check_params=lambda context: cast("Never", check_params(entry, context)),
            handle=handler,
            check_result=lambda reply, context: check_result(
                reply, entry.results, context, cacheable=entry.cacheable
            ),
        )

        async def answer(request: Request, _: Unchecked) -> JsonObject:
            return await pass_extension_stages(operation, self.context(request))

        if entry.name_header is None:
            return MethodBinding(entry.method, Unchecked, answer)

        async def answer_as_model(request: Request, params: Unchecked) -> Unchecked:
            return Unchecked(await answer(request, params))

        # Only for a method that is bound in this way does the SDK check the `Mcp-Name` header.
        declared = mcp.Method(
            entry.method, Unchecked, Unchecked, name_param=entry.name_header
        )
        return declared.server_binding(answer_as_model)

    def __admit(self, entry: Method, context: Context) -> None:
        request = context.request
        if context.legacy and not self.descriptor.legacy:
            raise MCPError(
                METHOD_NOT_FOUND,
                explain_legacy_limit(entry.method, request.protocol_version),
            )
        if not is_switched_on(self.__settings, entry.when):
            raise MCPError(METHOD_NOT_FOUND, "Method not found", entry.method)
        if entry.client_must_declare:
            context.require_extension()

    def __notification_binding(
        self, entry: Notification, listener: Handler
    ) -> MethodBinding:
        def admit(context: Context) -> None:
            if not self.__may_converse(context):
                context.require_extension()

        operation = Operation(
            admit=admit,
            check_params=lambda context: cast("Never", check_params(entry, context)),
            handle=listener,
            check_result=lambda reply, context: None,
        )

        async def hear(request: Request, _: Unchecked) -> None:
            try:
                await pass_extension_stages(operation, self.context(request))
            except MCPError as error:
                logger.warning("%s was dropped. %s", entry.method, error)

        declared: mcp.Method[Unchecked, None] = mcp.Method(entry.method, Unchecked)
        return declared.server_binding(hear)

    async def __check_added_params(
        self, request: Request, call_next: HandleNext
    ) -> HandlerResult:
        if request.method in self.descriptor.params:
            self._added_params(request.method, self.context(request))
        return await call_next(request)


async def _keep_private(
    uris: set[str], request: Request, call_next: HandleNext
) -> HandlerResult:
    """An extension's resource may differ between users, whatever the server's `cache_hints` say of its own."""
    result = await call_next(request)
    if request.method != READ_RESOURCE or "cacheScope" not in result:
        return result
    # The SDK also finds a resource by the escaped form of its URI.
    uri = str((request.params or {}).get("uri"))
    is_own = unquote(uri) in uris
    return {**result, "cacheScope": "private"} if is_own else result


class _AddedKind(SdkResult):
    """A checked result of an extension's kind, in the form that the SDK sends on."""

    model_config = ConfigDict(extra="allow")


class _AroundToolCall(MethodMiddleware):
    """Unlike the SDK's `intercept_tool_call`, middleware can change the params of a call."""

    def __init__(self, extension: ServerExtension) -> None:
        self._extension = extension

    async def on_call_tool(
        self,
        ctx: Request,
        params: CallToolRequestParams,
        call_next: MethodHandler[CallToolRequestParams, SdkResult],
    ) -> SdkResult:
        extension = self._extension

        def check_kind(result: SdkResult | WireModel, context: Context) -> SdkResult:
            if isinstance(result, SdkResult):
                return result
            kinds = extension.descriptor.extends.get(CALL_TOOL, {})
            return _AddedKind.model_validate(
                check_result(result, kinds, context), by_name=False
            )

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
