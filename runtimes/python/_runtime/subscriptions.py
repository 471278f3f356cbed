"""Serves an extension's part of `subscriptions/listen`, beside the SDK's own."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Generic, Never, Protocol, TypeVar, cast

import anyio
from anyio.lowlevel import checkpoint
from mcp import MCPError
from mcp.server import (
    ExtensionMiddleware,
    HandleNext,
    HandlerResult,
    MCPMessage,
    OutgoingMiddleware,
    SendNext,
)
from mcp_types import INTERNAL_ERROR

from .answers import check_notification, send_notification
from .budget import MIB, Budget, Lease, SubscriptionLimits, weigh_value
from .bus import Bus, decode_event, encode_event, make_missed_error
from .concurrency import MAX_BACKLOG_BYTES, Backlog, run_in_background
from .context import Context, Request, logger
from .envelope import (
    ACKNOWLEDGED,
    LISTEN,
    SUBSCRIPTION_KEY,
    JsonObject,
    Received,
    add_meta,
    decode_params,
    encode_object,
    find_object,
    find_params_issue,
    pick_fields,
    trim_params,
)
from .errors import make_overflow_error, make_params_error
from .mount import ScopedLayer
from .server import ServerExtension
from .stages import Operation, pass_extension_stages

FilterT = TypeVar("FilterT")
PublishedT = TypeVar("PublishedT")

_HOOKS = ("accept_subscription", "matches_subscription", "feed_subscription")


@dataclass(frozen=True, eq=False)
class _Subscriber:
    deliver: Callable[[Received[str, object], JsonObject, int], None]
    """Takes a notification, its params as JSON, and their weight."""
    fail: Callable[[Exception], None]


class Publisher(Protocol):
    """An extension that has its own `matches_subscription`. On any other, publishing is a type error."""

    def matches_subscription(
        self, notification: Never, filter: Never, context: Context, /
    ) -> bool: ...

    async def _publish(self, name: str, params: object) -> None: ...


class SubscribableExtension(ServerExtension, Generic[FilterT, PublishedT]):
    """An extension with a filter. It is acknowledged only if a subclass overrides a hook."""

    def __init__(self, settings: object, bus: Bus | None = None) -> None:
        super().__init__(settings)
        self.__bus = bus
        self.__leave_bus: Callable[[], None] = lambda: None
        self.__subscribers: set[_Subscriber] = set()
        self.__backlogs = Budget(4 * MAX_BACKLOG_BYTES, small=MIB)
        # A host has such limits for every subscription. These are for a plain `MCPServer`.
        self.__limits = SubscriptionLimits()

    async def accept_subscription(
        self, filter: FilterT, context: Context
    ) -> FilterT | None:
        """Returns the part of a filter that this caller may have, or raises.

        By default a verified caller is refused, and on a server without authorization anyone gets all.
        """
        if context.caller is None:
            return filter
        message = f'"{self.identifier}" needs accept_subscription to say what a verified caller may hear'
        logger.error(message)
        raise MCPError(INTERNAL_ERROR, message)

    def matches_subscription(
        self, notification: PublishedT, filter: FilterT, context: Context
    ) -> bool | None:
        """Whether a published notification is for this subscription. To publish, override it and return `bool`."""
        raise NotImplementedError

    async def feed_subscription(self, filter: FilterT, context: Context) -> None:
        """Override this to notify one subscription. It starts after the acknowledgement, and is cancelled when the subscription ends."""

    def middleware_layers(self) -> Sequence[ExtensionMiddleware]:
        is_served = any(map(self._overrides, _HOOKS))
        own = [ScopedLayer({LISTEN}, self.__listen)] if is_served else []
        return [*super().middleware_layers(), *own]

    async def _publish(self, name: str, params: object) -> None:
        if not self._overrides("matches_subscription"):
            raise TypeError(
                f"{type(self).__name__} needs matches_subscription to publish"
            )
        entry = self.descriptor.notifications[name]
        wire = check_notification(entry, params, on_stream=True)
        if self.__bus is not None:
            await self.__bus.publish(
                encode_event(self.descriptor.id, entry.method, wire)
            )
        else:
            self.__deliver(Received(entry.method, params), wire)
        # This lets the subscriptions keep up with a loop that does nothing but publish.
        await checkpoint()

    def __deliver(self, notification: Received[str, object], wire: JsonObject) -> None:
        weight = weigh_value(wire) if self.__subscribers else 0
        for subscriber in list(self.__subscribers):
            subscriber.deliver(notification, wire, weight)

    def __fail_all(self, error: Exception) -> None:
        for subscriber in list(self.__subscribers):
            subscriber.fail(error)

    def __hear_event(self, event: JsonObject) -> None:
        try:
            if message := decode_event(self.descriptor.id, event):
                method, wire = message
                self.__deliver(self.__read_published(method, wire), wire)
        except ValueError as error:
            self.__fail_all(error)

    def __read_published(self, method: str, wire: JsonObject) -> Received[str, object]:
        """Another instance may run another release, so what it publishes is checked here too."""
        for entry in self.descriptor.notifications.values():
            if entry.method == method:
                params = trim_params(add_meta(wire, {SUBSCRIPTION_KEY: 0}), entry)
                if issue := find_params_issue(params, entry):
                    raise ValueError(f"{method} on the bus is malformed: {issue}")
                return Received(method, decode_params(params, entry))
        raise ValueError(f"The bus has the unknown notification {method}")

    def __add_subscriber(self, subscriber: _Subscriber) -> None:
        if self.__bus is not None and not self.__subscribers:
            self.__leave_bus = self.__bus.subscribe(
                self.__hear_event, lambda: self.__fail_all(make_missed_error())
            )
        self.__subscribers.add(subscriber)

    def __remove_subscriber(self, subscriber: _Subscriber) -> None:
        self.__subscribers.remove(subscriber)
        if not self.__subscribers:
            self.__leave_bus()

    def _overrides(self, hook: str) -> bool:
        return getattr(type(self), hook) is not getattr(SubscribableExtension, hook)

    async def __listen(self, request: Request, call_next: HandleNext) -> HandlerResult:
        fields = self.descriptor.filter
        if fields is None or not self._is_on():
            return await call_next(request)
        asked = pick_fields(find_object(request.params, "notifications"), fields)
        if not asked:
            return await call_next(request)

        def admit(context: Context) -> None:
            if self.descriptor.client_must_declare or context.declares_other_revision():
                context.require_extension()

        def check_filter(_: Context) -> FilterT:
            if issues := fields.type.validate(asked):
                raise make_params_error(LISTEN, issues[0])
            return cast("FilterT", fields.type.from_wire(asked))

        async def handle(filter: FilterT, context: Context) -> HandlerResult:
            accepted = await self.accept_subscription(filter, context)
            agreed = pick_fields(encode_object(accepted), fields)
            if accepted is None or not agreed:
                return await call_next(request)
            return await self.__serve(accepted, agreed, context, call_next)

        operation = Operation(
            admit=admit,
            check_params=check_filter,
            handle=handle,
            check_result=lambda result, _: result,
        )
        with nullcontext() if self._is_hosted else self.__limits.hold():
            return await pass_extension_stages(operation, self.context(request))

    async def __serve(
        self,
        accepted: FilterT,
        agreed: JsonObject,
        context: Context,
        call_next: HandleNext,
    ) -> HandlerResult:
        """The SDK acknowledges, counts and ends the subscription. This adds to what it sends."""
        lease = Lease(self.__backlogs)
        backlog: Backlog[tuple[str, JsonObject]] = Backlog(make_overflow_error(), lease)
        acknowledged, delivered = anyio.Event(), anyio.Event()
        # `matches_subscription` runs in the subscriber's context, so that it sees that caller and not the publisher.
        as_subscriber = copy_context().run

        def enqueue(
            notification: Received[str, object], wire: JsonObject, weight: int
        ) -> None:
            try:
                if as_subscriber(
                    self.matches_subscription,
                    cast("PublishedT", notification),
                    accepted,
                    context,
                ):
                    backlog.put((notification.method, wire), weight)
            except Exception as error:  # noqa: BLE001
                # A client chose the filter, so this ends its subscription and spares the publisher.
                backlog.end(error)

        async def acknowledge(
            message: MCPMessage[Request], send: SendNext
        ) -> JsonObject:
            if message.method != ACKNOWLEDGED:
                return await send(message)
            notifications = {**message.params["notifications"], **agreed}
            params = {**message.params, "notifications": notifications}
            sent = await send(replace(message, params=params))
            acknowledged.set()
            return sent

        async def deliver() -> None:
            await acknowledged.wait()
            async for method, params in backlog:
                await send_notification(
                    context, method, params, context.request.request_id
                )
            delivered.set()

        async def feed() -> None:
            await acknowledged.wait()
            await self.feed_subscription(accepted, context)

        # It is added first, so that no change falls between the acknowledgement and the stream.
        subscriber = _Subscriber(enqueue, backlog.end)
        self.__add_subscriber(subscriber)
        try:
            async with run_in_background(deliver, feed):
                result = await OutgoingMiddleware(acknowledge)(
                    context.request, call_next
                )
                # A result says that nothing was missed, so it waits for the backlog.
                backlog.end()
                if acknowledged.is_set():
                    await delivered.wait()
                return result
        finally:
            self.__remove_subscriber(subscriber)
            lease.release()
