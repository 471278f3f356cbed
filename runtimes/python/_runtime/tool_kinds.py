"""Lets a tool's function return a result kind that an extension adds to `tools/call`.

The SDK and fastmcp would send that model as text, in a result that says success. So the model is
taken before they convert it, and they carry an error in its place, up to the extension that owns the kind.
"""

from collections.abc import Awaitable, Callable, Container
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Final, cast, get_args

from mcp.server import HandlerResult
from mcp_types import CallToolResult, TextContent
from pydantic import BaseModel

from .envelope import JsonObject, find_object, omit_keys
from .sdk_private import intercept_tool_returns


@dataclass
class _Catcher:
    kinds: Container[str]
    caught: object = None


_catchers: Final = ContextVar[tuple[_Catcher, ...]]("catchers", default=())


def watch_tool_returns(converter: type) -> None:
    """Makes `catch_kind` work for the tools whose results a class converts. Outside `catch_kind`, nothing changes."""
    intercept_tool_returns(converter, _take_kind)


def _take_kind(value: object) -> object:
    catchers = _catchers.get()
    kind = _find_kind(value) if catchers else None
    for catcher in catchers:
        if kind is not None and kind in catcher.kinds:
            catcher.caught = value
            text = f'The tool gave a result of the kind "{kind}", which only a client can get'
            return CallToolResult(content=[TextContent(text=text)], is_error=True)
    return value


def _find_kind(value: object) -> str | None:
    """Returns the `resultType` of a model, generated or not, whose class makes that a constant.

    In a dictionary or a field of any text, it is data that a caller may have chosen.
    """
    fields = type(value).model_fields if isinstance(value, BaseModel) else {}
    for name, field in fields.items():
        if (field.serialization_alias or name) == "resultType":
            kind = getattr(value, name)
            if isinstance(kind, str) and kind in get_args(field.annotation):
                return kind
    return None


async def catch_kind(
    kinds: Container[str], call_tool: Callable[[], Awaitable[HandlerResult]]
) -> tuple[HandlerResult, object]:
    """Calls a tool. Returns its result, and the model that its function returned if that has one of the kinds."""
    catcher = _Catcher(kinds)
    token = _catchers.set((*_catchers.get(), catcher))
    try:
        result = await call_tool()
    finally:
        _catchers.reset(token)
    # A tool that called another one, and then succeeded, has its own result.
    is_error = isinstance(result, CallToolResult) and result.is_error
    return result, catcher.caught if is_error else None


def drop_kind_schemas(
    method: str, result: JsonObject, kinds: Container[str]
) -> JsonObject:
    """Removes each `outputSchema` that was derived from a kind's model. The tool's final result could never fit it."""
    if method != "tools/list" or not kinds or "tools" not in result:
        return result

    def amend(tool: JsonObject) -> JsonObject:
        tag = find_object(tool, "outputSchema", "properties", "resultType") or {}
        kind = tag.get("const")
        is_kind = isinstance(kind, str) and kind in kinds
        return omit_keys(tool, "outputSchema") if is_kind else tool

    return {**result, "tools": [*map(amend, cast("list[JsonObject]", result["tools"]))]}
