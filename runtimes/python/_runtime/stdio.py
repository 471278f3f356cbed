"""Serves stdio, and lets calls finish before it stops. The SDK's own way aborts them as soon as the input ends."""

import signal
from contextlib import suppress
from typing import TextIO

import anyio
from anyio.to_thread import run_sync
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse

from .closing import OpenWork, make_closing_error
from .concurrency import run_in_background
from .sdk_private import claim_stdin


class _Input(anyio.AsyncFile[str]):
    """An input that can be ended while a thread waits for its next line."""

    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._reading = anyio.CancelScope()
        self._has_ended = False

    async def readline(self) -> str:
        if not self._has_ended:
            with anyio.CancelScope() as self._reading:
                return await run_sync(self.wrapped.readline, abandon_on_cancel=True)
        return ""

    def end(self) -> None:
        self._has_ended = True
        self._reading.cancel()


async def serve_stdio(
    server: Server[object], work: OpenWork, drain_seconds: float
) -> None:
    """Serves one client until its input ends, or until SIGTERM or SIGINT. A second signal cuts the drain short."""
    work.may_drain = True
    to_server, arriving = anyio.create_memory_object_stream[
        SessionMessage | Exception
    ]()
    leaving, from_server = anyio.create_memory_object_stream[SessionMessage]()
    signalled, signals = anyio.Event(), 0

    async def drain() -> None:
        await work.drain(drain_seconds, lambda: signals > 1)

    async def count_signals() -> None:
        nonlocal signals
        # Only the main thread gets signals, and on Windows no event loop does.
        with (
            suppress(NotImplementedError, RuntimeError, ValueError),
            anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as receiver,
        ):
            async for _ in receiver:
                signals += 1
                signalled.set()

    async def stop_on_signal() -> None:
        await signalled.wait()
        # The input stays open meanwhile, since a running call may wait for the answer to a question.
        await drain()
        lines.end()

    async def pass_in() -> None:
        async with to_server, stdin:
            async for item in stdin:
                match item.message if isinstance(item, SessionMessage) else None:
                    case JSONRPCRequest(id=request_id) if work.is_closing:
                        error = make_closing_error().error
                        answer = JSONRPCError(jsonrpc="2.0", id=request_id, error=error)
                        await stdout.send(SessionMessage(answer))
                        continue
                    case JSONRPCRequest(id=request_id, method=method):
                        work.unanswered[request_id] = method
                    case JSONRPCNotification(
                        method="notifications/cancelled",
                        params={"requestId": str() | int() as request_id},
                    ):
                        work.unanswered.pop(request_id, None)
                await to_server.send(item)
            await drain()

    async def serve() -> None:
        await server.run(arriving, leaving, server.create_initialization_options())
        has_stopped.set()

    has_stopped = anyio.Event()
    with claim_stdin() as file:
        lines = _Input(file)
        async with (
            stdio_server(lines) as (stdin, stdout),
            run_in_background(count_signals, stop_on_signal, pass_in, serve),
            from_server,
            stdout,
        ):
            async for item in from_server:
                await stdout.send(item)
                if isinstance(item.message, JSONRPCResponse | JSONRPCError):
                    work.unanswered.pop(item.message.id, None)
            # The output closes before the server's lifespan has ended, which must not be cancelled.
            await has_stopped.wait()
