"""Makes `Client.call_tool` wait for a task's result, and answer its questions on the way."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal, TypeVar

import anyio
from mcp import ClientSession, ConnectionClosedError, MCPError, RequestTimeoutError
from mcp.client import ClaimContext, ClientRequestContext
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    CallToolResult,
    ErrorData,
    InputRequest,
)
from pydantic import TypeAdapter

from ..._runtime.concurrency import Backlog, run_in_background
from ..._runtime.envelope import encode_object
from ..._runtime.errors import ExtensionError
from ..._runtime.wire import to_wire
from .. import types
from ..client import TasksClient, TasksClientExtension

T = TypeVar("T")

Reason = Literal["failed", "cancelled", "expired", "unreachable", "unanswered"]

_QUESTION: TypeAdapter[InputRequest] = TypeAdapter(InputRequest)


class TaskError(Exception):
    """A call without a result. After `unreachable` and `unanswered` the task can be resumed."""

    def __init__(
        self, reason: Reason, task_id: str, message: str, error: ErrorData | None = None
    ) -> None:
        super().__init__(message)
        self.reason: Reason = reason
        self.task_id = task_id
        self.error = error
        """The JSON-RPC error of a task that failed."""


class WaitForTasks(TasksClientExtension):
    """Declares Tasks, and follows each task to its end. Pass it in a `Client`'s `extensions`.

    Questions go to the client's own callbacks, such as `elicitation_callback`, one at a time.
    Cancelling a call cancels its task.
    """

    def __init__(
        self,
        *,
        on_status: Callable[[types.Task], None] | None = None,
        retry_for_seconds: float = 300,
    ) -> None:
        """`on_status` gets each handle, and then each change.

        `retry_for_seconds` is how long the server may be away. To ride out a restart over HTTP,
        the client also needs `keep_open_on_network_error=True`.
        """
        super().__init__()
        self.on_status = on_status
        self.retry_for_seconds = retry_for_seconds

    async def resolve_tool_call(
        self, result: types.CreateTaskResult, context: ClaimContext
    ) -> CallToolResult:
        follower = _Follower(
            self, context.session, result.task_id, context.read_timeout_seconds
        )
        follower.report(result)
        return await follower.result()

    async def resume(self, session: ClientSession, task_id: str) -> CallToolResult:
        """Waits for a task that an earlier call or process started."""
        return await _Follower(self, session, task_id, None).result()


class _Follower:
    """Polls one task. A subscription, where the server has them, only brings a poll forward."""

    def __init__(
        self,
        extension: WaitForTasks,
        session: ClientSession,
        task_id: str,
        timeout: float | None,
    ) -> None:
        self._extension = extension
        self._session = session
        self._task_id = task_id
        self._tasks = TasksClient(
            session, extension=extension, read_timeout_seconds=timeout
        )
        self._changed = anyio.Event()
        self._reported: object = None
        self._questions: Backlog[tuple[str, object]] = Backlog(
            overflow=TaskError(
                "unanswered", task_id, f"Task {task_id} asks too many questions."
            )
        )

    def report(self, state: object) -> types.Task:
        task = types.Task.from_wire(to_wire(state))
        summary = (task.status, task.status_message, task.last_updated_at)
        if self._extension.on_status and summary != self._reported:
            self._extension.on_status(task)
        self._reported = summary
        return task

    async def result(self) -> CallToolResult:
        try:
            # Answers are given beside the polls, since the task may end before the user answers.
            async with run_in_background(self._listen, self._answer):
                return await self._poll()
        except anyio.get_cancelled_exc_class():
            with anyio.move_on_after(5, shield=True), suppress(MCPError):
                await self._tasks.cancel(task_id=self._task_id)
            raise

    async def _poll(self) -> CallToolResult:
        task_id = self._task_id
        asked: set[str] = set()
        while True:
            self._changed = anyio.Event()
            state = encode_object(
                await self._retry(lambda: self._tasks.get(task_id=task_id))
            )
            task = self.report(state)
            if task.status == "completed":
                return CallToolResult.model_validate(state["result"], by_name=False)
            if task.status == "failed":
                error = ErrorData.model_validate(state["error"])
                raise TaskError("failed", task_id, error.message, error)
            if task.status == "cancelled":
                message = task.status_message or f"Task {task_id} was cancelled."
                raise TaskError("cancelled", task_id, message)
            if task.status == "input_required":
                for key, question in encode_object(state["inputRequests"]).items():
                    if key not in asked:
                        asked.add(key)
                        self._questions.put((key, question))
            interval_ms = (
                1000 if task.poll_interval_ms is None else task.poll_interval_ms
            )
            with anyio.move_on_after(max(interval_ms, 10) / 1000):
                await self._changed.wait()

    async def _listen(self) -> None:
        with suppress(MCPError, ExtensionError, TimeoutError):
            async with self._tasks.listen(task_ids=[self._task_id]) as subscription:
                if subscription.filter and subscription.filter.task_ids:
                    async for _ in subscription:
                        self._changed.set()

    async def _answer(self) -> None:
        async for key, question in self._questions:
            await self._send_answer(key, await self._ask(key, question))
            self._changed.set()

    async def _ask(self, key: str, question: object) -> object:
        unanswered = f"Task {self._task_id} got no answer to {key!r}"
        try:
            request = _QUESTION.validate_python(question, by_name=False)
            context = ClientRequestContext(session=self._session, request_id=key)
            answer = await self._session.dispatch_input_request(context, request)
        except Exception as error:
            raise TaskError("unanswered", self._task_id, f"{unanswered}.") from error
        if isinstance(answer, ErrorData):
            raise TaskError(
                "unanswered", self._task_id, f"{unanswered}: {answer.message}"
            )
        return to_wire(answer)

    async def _send_answer(self, key: str, answer: object) -> None:
        params = types.UpdateTaskParams.from_wire(
            {"taskId": self._task_id, "inputResponses": {key: answer}}
        )
        await self._retry(
            lambda: self._tasks.update(
                task_id=self._task_id, input_responses=params.input_responses
            )
        )

    async def _retry(self, send: Callable[[], Awaitable[T]]) -> T:
        """Sends a request about the task, which is always safe to repeat, until it is answered."""
        task_id = self._task_id
        deadline = anyio.current_time() + self._extension.retry_for_seconds
        delay = 0.1
        while True:
            try:
                return await send()
            except MCPError as error:
                if error.code == INVALID_PARAMS:
                    message = (
                        f"Task {task_id} has expired, or the server does not know it."
                    )
                    raise TaskError("expired", task_id, message) from error
                lost = isinstance(error, ConnectionClosedError | RequestTimeoutError)
                if not lost and error.code != INTERNAL_ERROR:
                    raise
                # Without a network error as its cause, the connection itself has ended.
                closed = (
                    isinstance(error, ConnectionClosedError) and error.__cause__ is None
                )
                if closed or anyio.current_time() >= deadline:
                    message = f"The server cannot be reached about task {task_id}."
                    raise TaskError("unreachable", task_id, message) from error
            await anyio.sleep(delay)
            delay = min(delay * 2, 2)
