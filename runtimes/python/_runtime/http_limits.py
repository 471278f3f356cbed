"""What an HTTP server takes from a caller, and for how long: bodies, and legacy sessions."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Generator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Final, cast

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import INTERNAL_ERROR, INVALID_REQUEST
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .budget import KIB, MIB, Budget, Lease, Shortage, identify_caller, weigh_json
from .closing import OpenWork, make_closing_error
from .context import Request
from .envelope import find_object
from .sdk_private import end_session, get_unlimited_app, has_session

_SESSION_HEADER: Final = "mcp-session-id"
_LEASE_KEY: Final = "mcp_extgen.lease"
_END_SESSION_KEY: Final = "mcp_extgen.end_session"

_BODY_BYTES: Final = 256 * MIB
"""The budget of all open requests, by the weight of their parsed bodies."""

_SESSION_BYTES: Final = 256 * MIB
"""The budget of all sessions. Each keeps the params of its `initialize`."""

_MAX_INITIALIZE_BYTES: Final = MIB

_OVERHEAD_BYTES: Final = 32 * KIB
"""About what the SDK keeps for an open request, or for a session, apart from what the client sent."""

_UNWEIGHED_BYTES: Final = 768
"""However its JSON is built, a body of this size fits within that overhead once it is parsed."""

_UNCOUNTED_BYTES: Final = 64 * KIB
"""A smaller part of an answer fits in the socket's buffer, so it does not wait in memory."""

_UPLOAD_SECONDS: Final = 60


class _HttpError(Exception):
    """Ends a request before any of it has run."""

    def __init__(self, status: int, message: str, data: object = None) -> None:
        is_temporary = status in (429, 503)
        code = INTERNAL_ERROR if is_temporary else INVALID_REQUEST
        error = {"code": code, "message": message, **({"data": data} if data else {})}
        headers = {
            "connection": "close",
            **({"retry-after": "1"} if is_temporary else {}),
        }
        body = {"jsonrpc": "2.0", "id": None, "error": error}
        self.response = JSONResponse(body, status, headers)


def _refuse_shortage(shortage: Shortage | None, things: str) -> None:
    if shortage == "caller":
        raise _HttpError(429, f"This caller has too many open {things}")
    if shortage == "server":
        raise _HttpError(503, f"The server has too many open {things}")


def _find_in_scope(request: Request, key: str) -> object:
    http = request.request
    return http.scope.get(key) if isinstance(http, HttpRequest) else None


def keep_body_counted(request: Request) -> AbstractContextManager[None]:
    """A legacy call goes on after its connection has dropped, and so must the count of its body."""
    lease = _find_in_scope(request, _LEASE_KEY)
    return lease.held() if isinstance(lease, Lease) else nullcontext()


async def end_own_session(request: Request) -> None:
    """Ends the legacy session that a request belongs to, if it came over HTTP."""
    if end := _find_in_scope(request, _END_SESSION_KEY):
        await cast("Callable[[], Awaitable[None]]", end)()


class HttpLimits:
    """Stands between the SDK's check of the token and its handling of a request.

    Every request passes here, so it reads the ASGI messages itself and builds no `Request`.
    """

    def __init__(self, manager: StreamableHTTPSessionManager, work: OpenWork) -> None:
        self.sessions = _Sessions(manager)
        self._app = cast("ASGIApp", get_unlimited_app(manager))
        self._work = work
        self._is_stateless = manager.stateless
        self._max_body_size = manager.max_request_body_size
        # One caller's share must have room for the largest body that the author allows.
        total = max(_BODY_BYTES, 16 * self._max_body_size)
        self._budget = Budget(total, small=_OVERHEAD_BYTES + 64 * KIB)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Of two headers with one name, the SDK reads the first.
        headers: dict[bytes, bytes] = dict(reversed(scope["headers"]))
        lease = scope[_LEASE_KEY] = Lease(self._budget)
        if scope["method"] == "POST":
            method = headers.get(b"mcp-method", b"").decode("latin-1")
            self._work.unanswered[lease] = method
        lease.hold()
        try:
            counted = partial(_send_counted, send, lease)
            await self._serve(scope, headers, lease, receive, counted)
        except _HttpError as error:
            await error.response(scope, receive, send)
        except ClientDisconnect:
            pass
        finally:
            lease.let_go()
            self._work.unanswered.pop(lease, None)

    async def _serve(
        self,
        scope: Scope,
        headers: Mapping[bytes, bytes],
        lease: Lease,
        receive: Receive,
        send: Send,
    ) -> None:
        session_id = headers.get(_SESSION_HEADER.encode(), b"").decode("latin-1")
        if session_id:
            scope[_END_SESSION_KEY] = partial(self.sessions.end, session_id)
        with self.sessions.keep_open(session_id) if session_id else nullcontext():
            body = await self._read(headers, lease, receive)
            if self._work.is_closing and not (session_id and _continues_work(body)):
                closing = make_closing_error()
                raise _HttpError(503, closing.message, closing.data)
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            if not self._opens_session(scope, headers):
                return await self._app(scope, replay, send)
            opening = await self.sessions.make_room(lease.size)
            with self.sessions.watch(opening, send) as watched:
                await self._app(scope, replay, watched)

    def _opens_session(self, scope: Scope, headers: Mapping[bytes, bytes]) -> bool:
        version = headers.get(b"mcp-protocol-version")
        return (
            (
                version is None
                or version.decode("latin-1") in HANDSHAKE_PROTOCOL_VERSIONS
            )
            and not self._is_stateless
            and scope["method"] == "POST"
            and _SESSION_HEADER.encode() not in headers
        )

    async def _read(
        self, headers: Mapping[bytes, bytes], lease: Lease, receive: Receive
    ) -> bytes:
        declared = headers.get(b"content-length", b"")
        if declared.isdigit():
            self._check_size(int(declared))
        _refuse_shortage(lease.grow(_OVERHEAD_BYTES), "requests")
        body, has_more = bytearray(), True
        try:
            # This costs a request much less than anyio's cancel scope does.
            async with asyncio.timeout(_UPLOAD_SECONDS):
                while has_more:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnect
                    body += message.get("body", b"")
                    has_more = message.get("more_body", False)
                    self._check_size(len(body))
                    if len(body) > _UNWEIGHED_BYTES:
                        more = _OVERHEAD_BYTES + len(body) - lease.size
                        _refuse_shortage(lease.grow(more), "requests")
        except TimeoutError:
            cause = f"The body did not arrive in {_UPLOAD_SECONDS} seconds"
            raise _HttpError(408, cause) from None
        if len(body) > _UNWEIGHED_BYTES:
            parsed = weigh_json(body) - len(body)
            if lease.size + parsed > self._budget.share:
                raise _HttpError(413, "The body holds too many JSON values")
            _refuse_shortage(lease.grow(parsed), "requests")
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self._max_body_size:
            message = f"The body must have at most {self._max_body_size} bytes"
            raise _HttpError(413, message)


def _send_counted(send: Send, lease: Lease, message: Message) -> Awaitable[None]:
    is_large = len(message.get("body", b"")) >= _UNCOUNTED_BYTES
    return _send_large(send, lease, message) if is_large else send(message)


async def _send_large(send: Send, lease: Lease, message: Message) -> None:
    """Counts a large part of an answer, and keeps its request open, until the client has read it."""
    size = len(message["body"])
    lease.add(size)
    try:
        # The ASGI server takes a part at once, and waits for the socket only before the next.
        await send({**message, "more_body": True})
        await send({**message, "body": b""})
    finally:
        lease.add(-size)


def _continues_work(body: bytes) -> bool:
    """Whether a body is an answer or a notification, which a running call may be waiting for."""
    try:
        message = find_object(from_json(body))
    except ValueError:
        return False
    return message is not None and not ("method" in message and "id" in message)


@dataclass
class _Session:
    lease: Lease
    requests: int = 0


class _Sessions:
    """Makes room for a new session by ending the one that has been idle longest.

    Many clients leave without ending theirs. The SDK keeps each for 30 minutes, and at its limit refuses everyone.
    """

    def __init__(self, manager: StreamableHTTPSessionManager) -> None:
        self._manager = manager
        most = manager.max_sessions or _SESSION_BYTES
        # Each session weighs at least this much, so the budget runs out before the SDK's own count does.
        self._least = max(1, _SESSION_BYTES // most)
        self._budget = Budget(self._least * most, small=_SESSION_BYTES)
        # The one that was used last is at the end.
        self._open: OrderedDict[str, _Session] = OrderedDict()

    async def make_room(self, weight: int) -> Lease:
        if weight > _MAX_INITIALIZE_BYTES:
            raise _HttpError(413, "The request is too large to open a session")
        lease = Lease(self._budget)
        while shortage := lease.grow(max(weight, self._least)):
            idle = (
                session_id
                for session_id, session in self._open.items()
                if session.requests == 0
                and (shortage == "server" or session.lease.caller == lease.caller)
            )
            if longest := next(idle, None):
                await self.end(longest)
            else:
                _refuse_shortage(shortage, "sessions")
        return lease

    @contextmanager
    def watch(self, lease: Lease, send: Send) -> Generator[Send]:
        """Gives the lease to the session that a response opens. If it opens none, the lease is released."""
        opened: list[str] = []

        async def watched(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 400:
                session_id = Headers(raw=message["headers"]).get(_SESSION_HEADER)
                if session_id:
                    self._open[session_id] = _Session(lease, requests=1)
                    opened.append(session_id)
            await send(message)

        try:
            yield watched
        finally:
            if opened:
                self._leave(opened[0])
            else:
                lease.release()

    @contextmanager
    def keep_open(self, session_id: str) -> Generator[None]:
        """Keeps a session from being ended while a request of its owner is open."""
        session = self._open.get(session_id)
        if not session or session.lease.caller != identify_caller():
            yield
            return
        session.requests += 1
        try:
            yield
        finally:
            self._leave(session_id)

    async def end_all(self) -> None:
        while self._open:
            await self.end(next(iter(self._open)))

    def _leave(self, session_id: str) -> None:
        if session_id not in self._open:
            return
        if has_session(self._manager, session_id):
            self._open[session_id].requests -= 1
            self._open.move_to_end(session_id)
        else:
            self._open.pop(session_id).lease.release()

    async def end(self, session_id: str) -> None:
        session = self._open.pop(session_id, None)
        if session is None:
            return
        try:
            await end_session(self._manager, session_id)
        finally:
            session.lease.release()
