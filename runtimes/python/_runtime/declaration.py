"""The base class of every generated client extension."""

from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import ClassVar, Generic, Literal, Never, TypeVar, cast

from mcp import ClientSession, MCPError
from mcp.client import (
    ClaimContext,
    ClientExtension,
    ClientMiddleware,
    MCPMessage,
    NotificationBinding,
    ResultClaim,
    SendNext,
)
from mcp_types import CLIENT_CAPABILITIES_META_KEY, CallToolResult
from mcp_types import Result as SdkResult
from mcp_types.methods import SPEC_CLIENT_METHODS
from pydantic import ConfigDict, ValidationError, create_model

from .envelope import (
    CALL_TOOL,
    INITIALIZE,
    JsonObject,
    Unchecked,
    encode_object,
    fill_cache_hints,
    find_result_issue,
    pick_fields,
    trim_result,
)
from .errors import (
    DeclaredError,
    ExtensionError,
    make_malformed_error,
    make_unsupported_error,
)
from .meta import stow_fields
from .negotiation import (
    check_own_settings,
    explain_other_revision,
    find_advertised,
    place_settings,
    spell_for_sdk,
)
from .sdk_private import check_private_members
from .streams import decode_notification
from .table import Descriptor, Notification, Result

KindT = TypeVar("KindT")

Listener = Callable[[Never], Awaitable[None]]
"""Takes the params of its own notification, so no type is safe to pass to every one."""

Listeners = Mapping[str, Listener]


def decode_result(
    method: str,
    raw: JsonObject,
    kinds: Mapping[str, Result],
    *,
    cacheable: bool = False,
) -> object:
    """Checks a result against the schema for its kind. Its shape never decides the kind."""
    kind = raw.get("resultType", "complete")
    entry = kinds.get(kind) if isinstance(kind, str) else None
    if entry is None:
        message = f"the result has the unknown kind {kind!r}"
        raise ExtensionError(method, "unknown-kind", message, result=raw)
    result = fill_cache_hints({**raw, "resultType": kind}, entry, cacheable=cacheable)
    # The specification tells clients to read a negative time to live as 0.
    ttl_ms = result.get("ttlMs")
    if cacheable and isinstance(ttl_ms, int | float) and ttl_ms < 0:
        result["ttlMs"] = 0
    if issue := find_result_issue(result, entry):
        raise make_malformed_error(method, "result", issue, raw)
    try:
        return entry.type.from_wire(result)
    except ValidationError:
        # An open model keeps the envelope in `model_extra`. A closed one has no room for it.
        return entry.type.from_wire(trim_result(result, entry))


class Declaration(ClientExtension):
    """Declares an extension on every request of a client, and receives what belongs to it."""

    descriptor: ClassVar[Descriptor]
    errors: ClassVar[Sequence[type[DeclaredError[object]]]] = ()

    def __init__(self, settings: object) -> None:
        check_private_members("client")
        own = self.descriptor
        self.identifier = spell_for_sdk(own.id)
        self.requires_extensions = tuple(map(spell_for_sdk, own.requires))
        self.__settings = check_own_settings(own, own.client_settings, settings)
        self.__added_params = {
            method: ContextVar[JsonObject](method) for method in own.params
        }
        self.__has_middleware = False

    # The SDK calls these.

    def on_extensions_registered(
        self, extensions: Mapping[str, Mapping[str, object]]
    ) -> None:
        # fastmcp's own client neither calls this nor runs an extension's middleware.
        self.__has_middleware = True

    def settings(self) -> dict[str, object]:
        return self.__settings

    def notifications(self) -> Sequence[NotificationBinding[Unchecked]]:
        async def hear(
            entry: Notification, listener: Listener, params: Unchecked
        ) -> None:
            await listener(
                cast("Never", decode_notification(entry, params.root).params)
            )

        entries = self.descriptor.notifications
        return [
            NotificationBinding(
                method=entries[name].method,
                params_type=Unchecked,
                handler=partial(hear, entries[name], listener),
            )
            for name, listener in self._list_listeners().items()
        ]

    def middleware_layers(self) -> Sequence[ClientMiddleware]:
        # Any middleware turns the SDK's default cache off, so there is none that is not needed.
        own = self.descriptor
        is_needed = self.errors or own.params or own.extends or own.fields
        return [self.__send] if is_needed or own.legacy is not True else []

    # Generated code overrides and calls these.

    def _list_listeners(self) -> Listeners:
        return {}

    @contextmanager
    def _add_params(self, method: str, params: object) -> Generator[None]:
        if not self.__has_middleware:
            raise TypeError(
                f"This {type(self).__name__} cannot add params, since no connected client runs its middleware. "
                "It must be the one in the client's extensions, and with fastmcp the client must be an ExtendedClient"
            )
        fields = self.descriptor.params[method]
        added = pick_fields(encode_object(params), fields)
        if issues := fields.type.validate(added):
            raise ValueError(f"Invalid params for {method}: {issues[0]}")
        token = self.__added_params[method].set(added)
        try:
            yield
        finally:
            self.__added_params[method].reset(token)

    async def __send(
        self, message: MCPMessage[ClientSession], call_next: SendNext
    ) -> JsonObject:
        self.__has_middleware = True
        method, own = message.method, self.descriptor
        message = self.__declare(message)
        if method in self.__added_params:
            added = self.__added_params[method].get({})
            if added:
                self.__check_revision(message)
            message = replace(message, params={**message.params, **added})
        try:
            result = await call_next(message)
        except MCPError as error:
            # Another extension may use the same code for its own methods.
            is_own = any(entry.method == method for entry in own.methods.values())
            if type(error) is MCPError and (is_own or method in SPEC_CLIENT_METHODS):
                raise_declared(error, self.errors)
            raise
        return stow_fields(method, result, own)

    def __check_revision(self, message: MCPMessage[ClientSession]) -> None:
        own = self.descriptor
        advertised = find_advertised(own, message.context)
        if cause := explain_other_revision(own, advertised, self.__settings):
            raise make_unsupported_error(message.method, own.id, cause)

    def __declare(
        self, message: MCPMessage[ClientSession]
    ) -> MCPMessage[ClientSession]:
        """Moves the declaration to where the manifest puts it.

        The SDK knows no `legacy`, and leaves an extension that has result kinds out of `initialize`.
        """
        own, params = self.descriptor, message.params
        if message.method == INITIALIZE:
            capabilities = place_settings(
                params.get("capabilities"), own, self.__settings, legacy=True
            )
            return replace(message, params={**params, "capabilities": capabilities})
        declared = message.meta.get(CLIENT_CAPABILITIES_META_KEY)
        if self.identifier == own.id or declared is None:
            return message
        capabilities = place_settings(declared, own, self.__settings, legacy=False)
        return message.with_meta({CLIENT_CAPABILITIES_META_KEY: capabilities})


def raise_declared(
    error: MCPError, classes: Sequence[type[DeclaredError[object]]]
) -> None:
    """Raises a server's error as the first class whose code and data it has. Returns if there is none."""
    plain = MCPError.from_error_data(error.error)
    for each in classes:
        if declared := each.matching(plain):
            raise declared from None


class _ClaimedResult(SdkResult):
    model_config = ConfigDict(extra="allow")


class ClaimingDeclaration(Declaration, Generic[KindT]):
    """A declaration of an extension that adds result kinds to `tools/call`."""

    async def resolve_tool_call(
        self, result: KindT, context: ClaimContext
    ) -> CallToolResult:
        """Override this to turn a result of the extension's kind into the tool's own.

        `Client.call_tool` calls it. By default it raises an `ExtensionError` that has the result.
        """
        message = f"{type(self).__name__} needs resolve_tool_call for a {type(result).__name__}"
        raise ExtensionError(CALL_TOOL, "unresolved", message, result=result)

    def claims(self) -> Sequence[ResultClaim[_ClaimedResult]]:
        kinds = self.descriptor.extends[CALL_TOOL]

        async def resolve(
            claimed: _ClaimedResult, context: ClaimContext
        ) -> CallToolResult:
            raw = claimed.model_dump(by_alias=True, exclude_unset=True)
            result = cast("KindT", decode_result(CALL_TOOL, raw, kinds))
            return await self.resolve_tool_call(result, context)

        return [
            ResultClaim(
                result_type=kind, model=_make_claim_model(kind), resolve=resolve
            )
            for kind in kinds
        ]


def _make_claim_model(kind: str) -> type[_ClaimedResult]:
    """The SDK tells kinds apart by subclasses of its own `Result`, each with a literal tag."""
    tag = cast("Mapping[str, type]", Literal)[kind]
    return create_model(
        "ClaimedResult", __base__=_ClaimedResult, result_type=(tag, ...)
    )
