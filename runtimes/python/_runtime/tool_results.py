"""A tool's result leaves a server in the answer to `tools/call`, or later, as a task's.

`around_tool_call` sees only the first. So a rule that changes results is a decorator, which sees them all.
"""

from collections.abc import Awaitable, Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import Final, cast

from mcp.server import (
    CallNext,
    Extension,
    HandlerResult,
    MCPMessage,
    OutgoingMiddleware,
    SendNext,
)
from mcp_types import SERVER_INFO_META_KEY, CallToolResult
from mcp_types.methods import serialize_server_result

from .answers import hide_private_errors
from .context import Context, Request
from .envelope import (
    CALL_TOOL,
    LISTEN,
    TASKS_ID,
    JsonObject,
    add_meta,
    encode_object,
    find_object,
)

Decorator = Callable[[CallToolResult, str, Request], Awaitable[CallToolResult]]

_FindTool = Callable[[str, Context], Awaitable[str]]

_TASK_STATUS: Final = "notifications/tasks"


@dataclass(frozen=True)
class ToolResults:
    """Passes each result that leaves one server through its extensions' decorators, in their order."""

    decorators: Sequence[Decorator]
    find_tool: Callable[[str, Request], Awaitable[str]] | None
    """The name of a task's tool. None if the server has no tasks."""

    async def decorate(self, request: Request, call_next: CallNext) -> HandlerResult:
        """Serves a request, and decorates the results in its answer and in its notifications."""
        if request.method == LISTEN:
            return await OutgoingMiddleware(self._decorate_notification)(
                request, call_next
            )
        result = await call_next(request)
        if request.method == "tasks/get":
            return await self._decorate_task(encode_object(result), request)
        if request.method != CALL_TOOL:
            return result
        wire = encode_object(result)
        if wire.get("resultType", "complete") != "complete":
            return result
        return await self._apply(wire, str((request.params or {}).get("name")), request)

    async def _decorate_notification(
        self, message: MCPMessage[Request], send: SendNext
    ) -> JsonObject:
        if message.method == _TASK_STATUS:
            params = await self._decorate_task(dict(message.params), message.context)
            message = replace(message, params=params)
        return await send(message)

    async def _decorate_task(self, task: JsonObject, request: Request) -> JsonObject:
        result = find_object(task, "result")
        if result is None or self.find_tool is None:
            return task
        with hide_private_errors(request.method):
            name = await self.find_tool(str(task.get("taskId")), request)
        return {**task, "result": await self._apply(result, name, request)}

    async def _apply(self, wire: JsonObject, name: str, request: Request) -> JsonObject:
        with hide_private_errors(request.method):
            # The result may share its objects with a stored task.
            result = CallToolResult.model_validate(wire, by_name=False)
            result = result.model_copy(deep=True)
            for decorator in self.decorators:
                result = await decorator(result, name, request)
            version = request.protocol_version
            decorated = serialize_server_result(
                CALL_TOOL, version, encode_object(result)
            )
        stamp = find_object(wire, "_meta", SERVER_INFO_META_KEY)
        return (
            add_meta(decorated, {SERVER_INFO_META_KEY: stamp}) if stamp else decorated
        )


def gather_tool_results(
    decorators: Sequence[Decorator],
    extensions: Sequence[Extension],
    advertised: Container[str],
) -> ToolResults:
    """Joins the extensions' decorators. Raises if a task could carry a result past them."""
    if TASKS_ID not in advertised or not decorators:
        return ToolResults(decorators, None)
    tasks = next((each for each in extensions if each.identifier == TASKS_ID), None)
    if tasks is None:
        raise TypeError(
            "decorate_tool_result would not see the results of fastmcp's own tasks"
        )
    if not hasattr(tasks, "find_task_tool"):
        raise TypeError(
            f"{type(tasks).__name__} needs `async def find_task_tool(self, task_id, context) -> str`, "
            "since decorate_tool_result gets the name of the tool that a task ran"
        )
    find = cast("_FindTool", getattr(tasks, "find_task_tool"))  # noqa: B009
    context = cast("Callable[[Request], Context]", getattr(tasks, "context"))  # noqa: B009
    return ToolResults(
        decorators, lambda task_id, request: find(task_id, context(request))
    )
