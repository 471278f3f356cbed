"""A client's open requests, and the notifications that belong to each."""

from collections import Counter
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Collection,
    Generator,
    Iterable,
)
from contextlib import (
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
)
from typing import Final, Generic, Self, TypeVar, cast
from uuid import uuid4
from weakref import WeakKeyDictionary

import anyio
from mcp import ClientSession

from .budget import weigh_value
from .concurrency import Backlog, run_in_background
from .envelope import (
    ACKNOWLEDGED,
    SUBSCRIPTION_KEY,
    JsonObject,
    Received,
    decode_params,
    find_object,
    find_params_issue,
    trim_params,
)
from .errors import ExtensionError, make_malformed_error
from .sdk_private import intercept_notifications
from .table import Notification
from .validation import Issue

FilterT_co = TypeVar("FilterT_co", covariant=True)
NotificationT_co = TypeVar("NotificationT_co", covariant=True)
ResultT_co = TypeVar("ResultT_co", covariant=True)


def decode_notification(entry: Notification, wire: JsonObject) -> Received[str, object]:
    """Checks a notification from the server, and builds its model."""
    params = trim_params(wire, entry)
    if issue := find_params_issue(params, entry):
        raise make_malformed_error(entry.method, "notification", issue)
    return Received(entry.method, decode_params(params, entry))


class OpenRequest:
    """One request that is open. Its notifications are kept in the order of their arrival."""

    def __init__(self, method: str, heard: Iterable[Notification]) -> None:
        self.method = method
        self.heard = {entry.method: entry for entry in heard}
        overflow = "too many notifications were waiting"
        self.backlog: Backlog[tuple[str, JsonObject]] = Backlog(
            ExtensionError(method, "overflow", overflow)
        )
        self.agreed: JsonObject | None = None
        """The filter that the server has acknowledged."""
        self.started = anyio.Event()
        """Set by the acknowledgement, or else by the end."""
        self._ended = anyio.Event()
        self._outcome: object = None

    def end(self, outcome: object) -> None:
        """Ends the request with its result or an exception, unless it has ended already."""
        if not self._ended.is_set():
            self._outcome = outcome
            self.backlog.end(outcome if isinstance(outcome, Exception) else None)
            self.started.set()
            self._ended.set()

    def disconnect(self) -> None:
        """Ends a request that will get no answer."""
        self.end(
            ExtensionError(
                self.method, "disconnected", "the stream ended without an answer"
            )
        )

    async def result(self) -> object:
        """Waits for the end."""
        await self._ended.wait()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    async def next_notification(self) -> Received[str, object]:
        """Waits for a notification. After the last, it raises as an iterator does."""
        method, params = await anext(self.backlog)
        return decode_notification(self.heard[method], params)


class OpenRequests:
    """The open requests of one connection."""

    def __init__(self) -> None:
        self._by_id: dict[str, OpenRequest] = {}
        self._unread = Counter[str]()

    @contextmanager
    def pass_over(self, methods: Collection[str]) -> Generator[None]:
        """Marks a plain call, for which the server sends notifications that nobody reads."""
        self._unread.update(methods)
        try:
            yield
        finally:
            self._unread.subtract(methods)

    @asynccontextmanager
    async def open(
        self, request: OpenRequest, send: Callable[[str], Awaitable[object]]
    ) -> AsyncGenerator[None]:
        """Calls `send` with a new id. Leaving the block cancels the request."""
        request_id = uuid4().hex

        async def run() -> None:
            try:
                request.end(await send(request_id))
            except Exception as error:  # noqa: BLE001 - whoever reads the request gets it
                request.end(error)

        self._by_id[request_id] = request
        try:
            async with run_in_background(run):
                yield
        finally:
            del self._by_id[request_id]
            request.disconnect()

    def take(self, method: str, params: JsonObject) -> bool:
        """Looks at a notification from the server. Returns whether it belongs to one of these requests alone."""
        meta = find_object(params, "_meta") or {}
        if method == "notifications/cancelled":
            if request := self._find_request(params.get("requestId")):
                request.disconnect()
        elif method == ACKNOWLEDGED:
            if request := self._find_request(meta.get(SUBSCRIPTION_KEY)):
                request.agreed = find_object(params, "notifications") or {}
                request.started.set()
        elif (request := self._find_receiver(method, meta)) and method in request.heard:
            request.backlog.put((method, dict(params)), weigh_value(params))
            return True
        return False

    def _find_request(self, request_id: object) -> OpenRequest | None:
        return self._by_id.get(request_id) if isinstance(request_id, str) else None

    def _find_receiver(self, method: str, meta: JsonObject) -> OpenRequest | None:
        if SUBSCRIPTION_KEY in meta:
            return self._find_request(meta[SUBSCRIPTION_KEY])
        # A server that is written by hand may not say which request a notification belongs to.
        candidates = [each for each in self._by_id.values() if method in each.heard]
        if len(candidates) == 1 and not self._unread[method]:
            return candidates[0]
        # The notification could belong to any of them, so each may have missed one.
        issue = Issue(
            "is required where several requests are open", ("_meta", SUBSCRIPTION_KEY)
        )
        for request in candidates:
            request.end(make_malformed_error(method, "notification", issue))
        return None


_open_requests: Final = WeakKeyDictionary[ClientSession, OpenRequests]()


def get_open_requests(session: ClientSession) -> OpenRequests:
    """Returns the open requests of a connection. From the first call on, they get their notifications."""
    if session not in _open_requests:
        _open_requests[session] = OpenRequests()
        intercept_notifications(session, _open_requests[session].take)
    return _open_requests[session]


def pass_over(
    session: ClientSession, methods: Collection[str]
) -> AbstractContextManager[None]:
    """Marks a plain call. One that streams nothing leaves the session alone."""
    return get_open_requests(session).pass_over(methods) if methods else nullcontext()


class _Notifications(Generic[NotificationT_co]):
    def __init__(self, request: OpenRequest) -> None:
        self._request = request

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> NotificationT_co:
        return cast("NotificationT_co", await self._request.next_notification())


class Stream(_Notifications[NotificationT_co], Generic[NotificationT_co, ResultT_co]):
    """The notifications of an open request, and then its result."""

    async def result(self) -> ResultT_co:
        """Waits for the request's result."""
        return cast("ResultT_co", await self._request.result())


class Subscription(
    _Notifications[NotificationT_co], Generic[FilterT_co, NotificationT_co]
):
    """The notifications of a subscription, until the server ends it."""

    def __init__(self, request: OpenRequest, agreed: object) -> None:
        super().__init__(request)
        self.filter = cast("FilterT_co | None", agreed)
        """The part of the filter that the server agreed to, or None if it agreed to nothing."""
