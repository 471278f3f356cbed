"""One request, as an extension's handler sees it."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Final, Literal

from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    INTERNAL_ERROR,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
)

from .envelope import INITIALIZE, JsonObject, find_object, is_legacy
from .negotiation import describe_revision, find_place, has_other_revision
from .table import Descriptor

logger = logging.getLogger("mcp_extgen")

Request = ServerRequestContext[object, object]


@dataclass(frozen=True)
class Offer:
    """An extension that a server has."""

    descriptor: Descriptor
    get_settings: Callable[[], JsonObject | None]
    """Gives what the server advertises to the request in hand, or None if the extension is off for it."""


class Context:
    """What a handler gets beside its params."""

    def __init__(
        self, request: Request, own: Offer, offers: Mapping[str, Offer]
    ) -> None:
        self.request: Final = request
        """The SDK's own context, with the session, the lifespan's state and the HTTP request."""
        self.legacy: Final = is_legacy(request.protocol_version)
        """Whether the connection was opened with `initialize`."""
        self.cache_hints: Final[JsonObject] = {}
        """What `allow_caching` has set."""
        self._own = own
        self._offers = offers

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
            params = self.request.params
            return find_object(params, "_meta", CLIENT_CAPABILITIES_META_KEY) or {}
        if self.request.method == INITIALIZE:
            return find_object(self.request.params, "capabilities") or {}
        declared = self.request.session.client_capabilities
        if declared is None:
            return None
        return declared.model_dump(by_alias=True, mode="json", exclude_none=True)

    @property
    def negotiated(self) -> bool:
        """Whether the server advertises this extension, and the request declares it with the same revision."""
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
        offer = self._find_offer(identifier)
        if offer is None:
            return None
        declared = self._find_declared(offer)
        if declared is None:
            return _pick_revision(offer) if self._declares_by_use(offer) else None
        own = offer.descriptor
        is_other = has_other_revision(own, own.client_settings, declared)
        return None if is_other else declared

    def require_extension(self, identifier: str | None = None) -> None:
        """Fails the request with -32021, unless an extension is negotiated."""
        if self.declaration(identifier) is not None:
            return
        offer = self._find_offer(identifier)
        identifier = identifier or self._own.descriptor.id
        if offer is None:
            # -32021 would tell the client to declare and retry, which could never succeed.
            message = f'The server requires the extension "{identifier}", and does not advertise it'
            logger.error(message)
            raise MCPError(INTERNAL_ERROR, message)
        revision = _pick_revision(offer)
        message = f'The request must declare the extension "{identifier}"'
        if (declared := self._find_declared(offer)) is not None:
            message = (
                f'The client declares {describe_revision(declared)} of the extension "{identifier}", '
                f"and the server has {describe_revision(revision)}"
            )
        place = find_place(offer.descriptor, legacy=self.legacy)
        raise MCPError(
            MISSING_REQUIRED_CLIENT_CAPABILITY,
            message,
            {"requiredCapabilities": {place: {identifier: revision}}},
        )

    def declares_other_revision(self) -> bool:
        """Whether the request declares this extension with a revision that the server does not have."""
        own, declared = self._own.descriptor, self._find_declared(self._own)
        return declared is not None and has_other_revision(
            own, own.client_settings, declared
        )

    def _find_offer(self, identifier: str | None) -> Offer | None:
        offer = self._own if identifier is None else self._offers.get(identifier)
        return None if offer is None or offer.get_settings() is None else offer

    def _find_declared(self, offer: Offer) -> JsonObject | None:
        extension, legacy = offer.descriptor, self.legacy
        if legacy and not extension.legacy:
            return None
        place = find_place(extension, legacy=legacy)
        return find_object(self.client_capabilities, place, extension.id)

    def _declares_by_use(self, offer: Offer) -> bool:
        """A modern notification and a stateless legacy request carry no capabilities.

        There, to use one of the extension's own messages counts as declaring it.
        """
        extension = offer.descriptor
        if self.legacy:
            if not extension.legacy or self.client_capabilities is not None:
                return False
        elif self.request.request_id is not None:
            return False
        messages = (*extension.methods.values(), *extension.notifications.values())
        return any(each.method == self.request.method for each in messages)


def _pick_revision(offer: Offer) -> JsonObject:
    settings = offer.get_settings() or {}
    return {"revision": settings["revision"]} if "revision" in settings else {}
