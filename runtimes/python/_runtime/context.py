"""One request, as an extension's handler sees it."""

import logging
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Literal

from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    INTERNAL_ERROR,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
)

from .envelope import JsonObject, find_legacy_place, find_object, is_legacy
from .table import Descriptor

logger = logging.getLogger("mcp_extgen")

Request = ServerRequestContext[object, object]


@dataclass(frozen=True)
class Context:
    """What a handler gets beside its params."""

    request: Request
    """The SDK's own context, with the session, the lifespan's state and the HTTP request."""

    _extension: Descriptor
    _advertised: Container[str]
    cache_hints: JsonObject = field(default_factory=dict, init=False)
    """What `allow_caching` has set."""

    @property
    def legacy(self) -> bool:
        """Whether the connection was opened with `initialize`."""
        return is_legacy(self.request.protocol_version)

    @property
    def caller(self) -> AccessToken | None:
        """The request's verified token, if the server has authorization."""
        return get_access_token()

    @property
    def meta(self) -> JsonObject:
        """The request's `_meta`, unchecked."""
        return find_object(self.request.params, "_meta") or {}

    @property
    def client_capabilities(self) -> JsonObject | None:
        """All that the client declares, unchecked. A stateless legacy request has nothing."""
        if not self.legacy:
            return find_object(self.meta, CLIENT_CAPABILITIES_META_KEY) or {}
        declared = self.request.session.client_capabilities
        if declared is None:
            return None
        return declared.model_dump(by_alias=True, mode="json", exclude_none=True)

    @property
    def negotiated(self) -> bool:
        """Whether the request declares this extension."""
        return self.declaration() is not None

    def allow_caching(
        self, ttl_ms: int, scope: Literal["public", "private"] = "private"
    ) -> None:
        """Sets the hints of a cacheable method's result, whether or not its model has them."""
        self.cache_hints.update(ttlMs=ttl_ms, cacheScope=scope)

    def declaration(self, identifier: str | None = None) -> JsonObject | None:
        """The client's unchecked settings for an extension, if it is negotiated.

        The identifier defaults to this extension's own.
        """
        own = self._extension
        capabilities = self.client_capabilities
        if identifier is not None and identifier != own.id:
            offered = identifier in self._advertised
            return (
                find_object(capabilities, "extensions", identifier) if offered else None
            )
        if not self.legacy:
            declared = find_object(capabilities, "extensions", own.id)
            # A notification carries no capabilities, so sending one counts as declaring.
            return (
                self._declare_by_use()
                if declared is None and self.request.request_id is None
                else declared
            )
        if not own.legacy:
            return None
        if capabilities is None:
            # No `initialize` is on record, so a call to one of the methods counts as declaring.
            return self._declare_by_use()
        return find_object(capabilities, find_legacy_place(own), own.id)

    def _declare_by_use(self) -> JsonObject | None:
        own = self._extension
        messages = (*own.methods.values(), *own.notifications.values())
        is_own = any(each.method == self.request.method for each in messages)
        return {} if is_own else None

    def require_extension(self, identifier: str | None = None) -> None:
        """Fails the request with -32021, unless an extension is negotiated."""
        identifier = identifier or self._extension.id
        if self.declaration(identifier) is not None:
            return
        if identifier != self._extension.id and identifier not in self._advertised:
            # -32021 would tell the client to declare and retry, which could never succeed.
            message = f'The server requires the extension "{identifier}", and does not advertise it'
            logger.error(message)
            raise MCPError(INTERNAL_ERROR, message)
        own_on_legacy = self.legacy and identifier == self._extension.id
        place = find_legacy_place(self._extension) if own_on_legacy else "extensions"
        required: JsonObject = {place: {identifier: {}}}
        raise MCPError(
            MISSING_REQUIRED_CLIENT_CAPABILITY,
            f'The request must declare the extension "{identifier}"',
            {"requiredCapabilities": required},
        )
