"""The fields that the protocol adds to every message, on both sides of a connection."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import RootModel

from .table import Fields, Notification, Result
from .validation import Issue
from .wire import to_wire

JsonObject = dict[str, object]

MethodT_co = TypeVar("MethodT_co", bound=str, covariant=True)
ParamsT_co = TypeVar("ParamsT_co", covariant=True)

REVISION: Final = "2026-07-28"
"""The first revision in which each request declares its extensions."""

INITIALIZE: Final = "initialize"
DISCOVER: Final = "server/discover"
LISTEN: Final = "subscriptions/listen"
ACKNOWLEDGED: Final = "notifications/subscriptions/acknowledged"
CALL_TOOL: Final = "tools/call"
READ_RESOURCE: Final = "resources/read"
TASKS_ID: Final = "io.modelcontextprotocol/tasks"
SUBSCRIPTION_KEY: Final = "io.modelcontextprotocol/subscriptionId"

NOT_CACHED: Final[JsonObject] = {"ttlMs": 0, "cacheScope": "private"}
"""What a result means when it says nothing of caching."""

_ENVELOPE: Final = frozenset({"_meta", *NOT_CACHED})


@dataclass(frozen=True)
class Received(Generic[MethodT_co, ParamsT_co]):
    """A notification. Among several, comparing `method` narrows the type of `params`."""

    method: MethodT_co
    params: ParamsT_co


class Unchecked(RootModel[dict[str, object]]):
    """Any object, for where the SDK asks for a model. The generated validators do the checking."""


def is_legacy(protocol_version: str | None) -> bool:
    """Whether a connection was opened with `initialize`."""
    return protocol_version not in MODERN_PROTOCOL_VERSIONS


def explain_legacy_limit(subject: str, protocol_version: str | None) -> str:
    """Says that something is not available on a legacy connection."""
    return f"{subject} needs revision {REVISION}, and this connection uses {protocol_version}"


def find_object(value: object, *path: str) -> JsonObject | None:
    """Returns the object at a path in unchecked JSON, if there is one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else None


def encode_object(value: object) -> JsonObject:
    """Returns a model or a dictionary as JSON. `None` gives an empty object."""
    wire = find_object({} if value is None else to_wire(value))
    if wire is None:
        raise TypeError(f"Expected a model or a dictionary, not {type(value).__name__}")
    return wire


def omit_keys(message: Mapping[str, object], *keys: str) -> JsonObject:
    """Returns a copy of a message that lacks some keys."""
    copy = dict(message)
    for key in keys:
        copy.pop(key, None)
    return copy


def add_meta(
    message: Mapping[str, object], entries: Mapping[str, object]
) -> JsonObject:
    """Returns a copy of a message with more `_meta` keys."""
    return {**message, "_meta": {**(find_object(message, "_meta") or {}), **entries}}


def pick_fields(message: Mapping[str, object] | None, fields: Fields) -> JsonObject:
    """Returns the fields that an extension adds to one of the core's objects."""
    return {key: value for key, value in (message or {}).items() if key in fields.names}


def format_name(param: object) -> str | None:
    """Returns the text that `Mcp-Name` carries for a param, as JavaScript writes it, or None if it can carry none."""
    if isinstance(param, float) and param.is_integer():
        return str(int(param))
    if isinstance(param, int | float):
        return json.dumps(param)
    return param if isinstance(param, str) else None


def trim_params(wire: Mapping[str, object], entry: Notification) -> JsonObject | None:
    """Returns params as their schema sees them, or None if there are none.

    `_meta` is removed unless the schema declares it, since a closed schema would refuse it.
    """
    # A request without params still has `params._meta`, for the protocol's own keys.
    if entry.params_optional and wire.keys() <= {"_meta"}:
        return None
    return dict(wire) if entry.params_have_meta else omit_keys(wire, "_meta")


def find_params_issue(params: JsonObject | None, entry: Notification) -> Issue | None:
    """Returns the first issue in the params that `trim_params` gave."""
    issues = (
        [] if params is None or entry.params is None else entry.params.validate(params)
    )
    return issues[0] if issues else None


def decode_params(params: JsonObject | None, entry: Notification) -> object:
    """Builds the model of params that have passed their check."""
    return (
        None
        if params is None or entry.params is None
        else entry.params.from_wire(params)
    )


def fill_cache_hints(
    result: JsonObject, entry: Result, *, cacheable: bool
) -> JsonObject:
    """Fills in the hints of a cacheable result, and removes those that no schema declares."""
    if cacheable and result["resultType"] == "complete":
        return {**NOT_CACHED, **result}
    return omit_keys(result, *(NOT_CACHED.keys() - entry.envelope))


def trim_result(result: JsonObject, entry: Result) -> JsonObject:
    """Returns a result as its schema sees it, without the envelope that the schema leaves out."""
    return omit_keys(result, *_ENVELOPE.difference(entry.envelope))


def find_result_issue(result: JsonObject, entry: Result) -> Issue | None:
    """Returns the first issue in a result."""
    issues = entry.type.validate(trim_result(result, entry))
    return issues[0] if issues else None
