"""What a server checks on the way into a handler, and on the way out."""

from collections.abc import Generator, Mapping
from contextlib import contextmanager
from types import UnionType
from typing import Annotated, Union, cast, get_args, get_origin

from mcp import MCPError
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    INTERNAL_ERROR,
    PROTOCOL_VERSION_META_KEY,
    UNSUPPORTED_PROTOCOL_VERSION,
    RequestId,
    ServerNotification,
)
from mcp_types import Notification as SdkNotification
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError, to_json

from .context import Context, logger
from .envelope import (
    NOT_CACHED,
    REVISION,
    SUBSCRIPTION_KEY,
    JsonObject,
    add_meta,
    decode_params,
    encode_object,
    explain_legacy_limit,
    fill_cache_hints,
    find_object,
    find_params_issue,
    find_result_issue,
    omit_keys,
    trim_params,
)
from .errors import make_params_error
from .table import Notification, Result
from .validation import Issue
from .wire import encode_as

_AnyNotification = SdkNotification[dict[str, object], str]


def make_public_error(method: str, error: Exception) -> MCPError:
    """Returns an `MCPError` as it is. Any other exception is logged, and its text is kept back.

    The SDK alone would report a handler's `ValidationError` as an error in the client's params.
    """
    if isinstance(error, MCPError) and _is_sendable(error.error):
        return error
    if isinstance(error, NotImplementedError):
        logger.error("%s is not implemented", method, exc_info=error)
        return MCPError(INTERNAL_ERROR, f"{method} is not implemented")
    logger.error("%s failed", method, exc_info=error)
    return MCPError(INTERNAL_ERROR, "Internal error")


@contextmanager
def hide_private_errors(method: str) -> Generator[None]:
    """Lets only an error that the client may see leave a block."""
    try:
        yield
    except Exception as error:  # noqa: BLE001 - it is logged or raised
        raise make_public_error(method, error) from None


def _is_sendable(value: object) -> bool:
    """A value that the transport cannot write would end the whole connection."""
    try:
        to_json(value)
    except PydanticSerializationError:
        return False
    return True


def check_params(entry: Notification, context: Context) -> object:
    """Returns the model of a message's params, or raises -32602."""
    wire = context.request.params or {}
    if context.legacy and entry.params_have_meta:
        # A schema that builds on the core's params requires these keys, which came later.
        envelope = {
            PROTOCOL_VERSION_META_KEY: context.request.protocol_version,
            CLIENT_CAPABILITIES_META_KEY: context.client_capabilities or {},
        }
        wire = add_meta(wire, envelope)
    params = trim_params(wire, entry)
    if issue := find_params_issue(params, entry):
        raise make_params_error(entry.method, issue)
    try:
        return decode_params(params, entry)
    except ValidationError as error:
        # The schema allows these params, but a model cannot hold them, as when they are nested too deeply.
        issue = Issue(f"cannot be read ({error.errors()[0]['msg']})", ())
        raise make_params_error(entry.method, issue) from None


def check_result(
    reply: object,
    kinds: Mapping[str, Result],
    context: Context,
    *,
    cacheable: bool = False,
) -> JsonObject:
    """Returns a handler's result as it is sent. Raises if it must not be sent."""
    types = (each.type for each in kinds.values())
    wire = find_object({} if reply is None else encode_as(reply, types))
    if wire is None:
        raise _make_unsendable_error("it is not an object")
    kind = wire.get("resultType", "complete")
    entry = kinds.get(kind) if isinstance(kind, str) else None
    if entry is None:
        raise _make_unsendable_error(f"the method has no kind {kind!r}")
    if reply is None and _is_union(entry.type.annotation):
        raise _make_unsendable_error("the handler returned no member of its union")
    if kind != "complete" and context.legacy:
        requested = context.request.protocol_version
        message = explain_legacy_limit(f'A result of the kind "{kind}"', requested)
        versions = {"supported": [REVISION], "requested": requested}
        raise MCPError(UNSUPPORTED_PROTOCOL_VERSION, message, versions)
    if kind != "complete" and context.declaration(entry.owner) is None:
        raise _make_unsendable_error(
            f"the request did not declare the extension of its kind {kind!r}"
        )

    cached = cacheable and kind == "complete"
    if cached:
        wire = {**wire, **context.cache_hints}
    result = fill_cache_hints({**wire, "resultType": kind}, entry, cacheable=cached)
    if issue := find_result_issue(result, entry) or _find_envelope_issue(
        result, cached=cached
    ):
        raise _make_unsendable_error(str(issue))
    if context.legacy:
        return omit_keys(result, "resultType", *(NOT_CACHED if cached else ()))
    return result


def _is_union(annotation: object) -> bool:
    if get_origin(annotation) is Annotated:
        return _is_union(get_args(annotation)[0])
    return get_origin(annotation) in (Union, UnionType)


def _make_unsendable_error(cause: str) -> ValueError:
    return ValueError(f"The result was not sent: {cause}")


def _find_envelope_issue(result: JsonObject, *, cached: bool) -> str | None:
    """The protocol's rules hold for these fields whether or not a schema repeats them."""
    if not isinstance(result.get("_meta", {}), dict):
        return "_meta must be an object"
    ttl_ms = result.get("ttlMs")
    if cached and (type(ttl_ms) is not int or ttl_ms < 0):
        return "ttlMs must be an integer, 0 or more"
    if cached and result["cacheScope"] not in ("public", "private"):
        return 'cacheScope must be "public" or "private"'
    return None if _is_sendable(result) else "it cannot be written as JSON"


def check_notification(
    entry: Notification, params: object, *, on_stream: bool
) -> JsonObject:
    """Returns a notification's params as JSON. Raises if they are malformed."""
    wire = encode_object(params)
    # A schema may require the subscription's id, so a stand-in is there for the check.
    stamped = add_meta(wire, {SUBSCRIPTION_KEY: 0}) if on_stream else wire
    issue = find_params_issue(trim_params(stamped, entry), entry)
    if issue or not _is_sendable(wire):
        raise ValueError(
            f"Invalid params for {entry.method}: {issue or 'they are not JSON'}"
        )
    return wire


async def send_notification(
    context: Context, method: str, params: JsonObject, request_id: RequestId | None
) -> None:
    """Sends a notification. It names its request, if any, since stdio has one channel for all."""
    if request_id is not None:
        params = add_meta(params, {SUBSCRIPTION_KEY: request_id})
    # The SDK's signature lists only the core's notifications, and it sends any.
    message = cast("ServerNotification", _AnyNotification(method=method, params=params))
    await context.request.session.send_notification(message, request_id)
