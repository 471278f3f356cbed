"""What carries published notifications between the instances of a server, in any language."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Final, Protocol

from mcp import MCPError
from mcp.server.subscriptions import (
    PromptsListChanged,
    ResourcesListChanged,
    ResourceUpdated,
    ServerEvent,
    ToolsListChanged,
)
from mcp_types import INTERNAL_ERROR

from .envelope import JsonObject, find_object

_KIND: Final = "extension_notification"
_VERSION: Final = 1

_LIST_CHANGES: Final[Mapping[str, ServerEvent]] = {
    "tools_list_changed": ToolsListChanged(),
    "prompts_list_changed": PromptsListChanged(),
    "resources_list_changed": ResourcesListChanged(),
}
"""By the kinds of TypeScript's SDK."""

end_subscription: Final = ContextVar[Callable[[MCPError], None]]("end_subscription")
"""Ends the `subscriptions/listen` in hand with an error. The SDK's own bus has no way to say that it lost an event."""


class Bus(Protocol):
    """Passes events, which are JSON objects with a `kind`, to every instance. `PostgresBus` is one."""

    async def publish(self, event: JsonObject, /) -> None:
        """Passes an event to every listener of every instance, this one included."""

    def subscribe(
        self, listener: Callable[[JsonObject], None], missed: Callable[[], None], /
    ) -> Callable[[], None]:
        """Adds a listener, and returns a function that removes it.

        The bus calls `missed` whenever the listener may have missed an event, before it passes on a later one.
        """
        ...


def make_missed_error() -> MCPError:
    """Makes the error that ends a subscription whose bus may have lost an event."""
    return MCPError(INTERNAL_ERROR, "The subscription may have missed notifications")


def encode_event(extension: str, method: str, params: JsonObject) -> JsonObject:
    """Returns an extension's notification as an event."""
    return {
        "kind": _KIND,
        "version": _VERSION,
        "extension": extension,
        "method": method,
        "params": params,
    }


def decode_event(extension: str, event: JsonObject) -> tuple[str, JsonObject] | None:
    """Returns the method and params of an extension's event, or None for any other. Raises if it cannot be read."""
    if event.get("kind") != _KIND or event.get("extension") != extension:
        return None
    method, params = event.get("method"), find_object(event, "params")
    if event.get("version") != _VERSION:
        issue = f"has version {event.get('version')}, and this release reads version {_VERSION}"
    elif not isinstance(method, str) or params is None:
        issue = "has no method or no params"
    else:
        return method, params
    raise ValueError(f'An event of "{extension}" on the bus {issue}')


class CoreChanges:
    """Carries the core's list changes and resource updates on a bus. Pass it as an `ExtendedServer`'s `subscriptions`."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def publish(self, event: ServerEvent) -> None:
        """Sends a change to every instance."""
        if isinstance(event, ResourceUpdated):
            return await self._bus.publish(
                {"kind": "resource_updated", "uri": event.uri}
            )
        [kind] = (kind for kind, change in _LIST_CHANGES.items() if change == event)
        await self._bus.publish({"kind": kind})

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        """Adds the listener of the subscription in hand."""
        end = end_subscription.get(None)
        if end is None:
            raise TypeError("CoreChanges works only in an ExtendedServer")

        def hear(event: JsonObject) -> None:
            kind, uri = event.get("kind"), event.get("uri")
            if kind == "resource_updated" and isinstance(uri, str):
                listener(ResourceUpdated(uri))
            elif isinstance(kind, str) and kind in _LIST_CHANGES:
                listener(_LIST_CHANGES[kind])

        return self._bus.subscribe(hear, lambda: end(make_missed_error()))
