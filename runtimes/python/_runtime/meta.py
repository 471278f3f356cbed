"""Typed access to what an extension adds to the core's objects: `_meta` keys, and the fields of a listed entry."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final, Generic, TypeVar, cast

from mcp.server import ServerRequestContext
from pydantic import BaseModel

from .envelope import JsonObject, add_meta, encode_object, find_object, omit_keys
from .errors import make_malformed_error, make_params_error
from .sdk_private import find_request
from .table import Descriptor, Fields
from .validation import Issue
from .wire import WireType, to_wire

ValueT = TypeVar("ValueT")
TargetT = TypeVar("TargetT", bound=BaseModel | Mapping[str, object])

_LISTS: Final = {
    "tools/list": ("tools", "tool"),
    "resources/list": ("resources", "resource"),
    "prompts/list": ("prompts", "prompt"),
}
"""By method, the key of the list in its result, and the place that the manifest's `fields` calls an entry."""


@dataclass(frozen=True)
class MetaKey(Generic[ValueT]):
    """One of an extension's `_meta` keys."""

    key: str
    _type: WireType[ValueT]

    def get(self, target: object) -> ValueT | None:
        """Returns the key's value in a model, a dictionary or a request's context. It is None if absent or malformed."""
        meta = _find_meta(target)
        if self.key not in meta or self._type.validate(meta[self.key]):
            return None
        return self._type.from_wire(meta[self.key])

    def entry(self, value: ValueT) -> JsonObject:
        """Returns a `_meta` with this key alone, to pass as a `meta=` argument. Raises if the value is malformed."""
        wire = to_wire(value)
        if issues := self._type.validate(wire):
            raise ValueError(f'Invalid value for _meta["{self.key}"]: {issues[0]}')
        return {self.key: wire}

    def set(self, target: TargetT, value: ValueT) -> TargetT:
        """Returns a copy of a model or a dictionary that has the key. Raises if the value is malformed."""
        return _copy_with_meta(target, self.entry(value))


class RequestMetaKey(MetaKey[ValueT]):
    """One of an extension's keys in the `_meta` of a request."""

    def require(self, context: object) -> ValueT:
        """Returns the key's value. If it is absent or malformed, the request fails with -32602, from inside a tool too."""
        meta = _find_meta(context)
        if self.key not in meta:
            issues = [Issue("is required", ())]
        elif not (issues := self._type.validate(meta[self.key])):
            return self._type.from_wire(meta[self.key])
        issue = Issue(issues[0].message, ("_meta", self.key, *issues[0].path))
        raise make_params_error("the request", issue)


class AddedFields(MetaKey[ValueT]):
    """The fields that an extension adds to a tool, a resource or a prompt, with its keys inside `annotations`.

    The SDK's models drop a field that they do not know. So within a process these are stowed
    under a key of `_meta`, and they are real fields only on the wire.
    """

    def __init__(self, extension: Descriptor, place: str) -> None:
        schema = cast("WireType[ValueT]", extension.fields[place].type)
        super().__init__(_make_stowage_key(extension), schema)


def unstow_fields(method: str, result: JsonObject, extension: Descriptor) -> JsonObject:
    """Turns the stowed fields in a server's result into real ones."""
    key = _make_stowage_key(extension)

    def unstow(entry: JsonObject, *, is_listed: bool) -> JsonObject:
        stowed = find_object(entry, "_meta", key)
        if stowed is None:
            return entry
        meta = omit_keys(_find_meta(entry), key)
        entry = {**entry, "_meta": meta} if meta else omit_keys(entry, "_meta")
        if not is_listed:
            return entry
        annotations = {
            **(find_object(entry, "annotations") or {}),
            **(find_object(stowed, "annotations") or {}),
        }
        merged = {**entry, **stowed}
        return {**merged, "annotations": annotations} if annotations else merged

    # The SDK copies a resource's `meta` to its contents, and to the listing of a template.
    others = {
        "resources/read": "contents",
        "resources/templates/list": "resourceTemplates",
    }
    name = _LISTS[method][0] if method in _LISTS else others.get(method)
    if name is None or name not in result:
        return result
    entries = _list_entries(result, name)
    return {**result, name: [unstow(e, is_listed=method in _LISTS) for e in entries]}


def stow_fields(method: str, result: JsonObject, extension: Descriptor) -> JsonObject:
    """Checks the added fields in a list that a client has received, and stows them where its models keep them."""
    name, place = _LISTS.get(method, ("", ""))
    fields = extension.fields.get(place)
    if fields is None or not (entries := _list_entries(result, name)):
        return result
    stowed: list[JsonObject] = []
    for index, entry in enumerate(entries):
        added = _pick_added(entry, fields)
        if added and (issues := fields.type.validate(added)):
            issue = Issue(issues[0].message, (name, index, *issues[0].path))
            raise make_malformed_error(method, "result", issue, result)
        key = _make_stowage_key(extension)
        stowed.append(add_meta(entry, {key: added}) if added else entry)
    return {**result, name: stowed}


def _pick_added(entry: object, fields: Fields) -> JsonObject:
    listed = find_object(entry) or {}
    added = {key: listed[key] for key in fields.names if key in listed}
    annotations = find_object(entry, "annotations") or {}
    if own := {k: annotations[k] for k in fields.annotations if k in annotations}:
        added["annotations"] = own
    return added


def _list_entries(result: JsonObject, name: str) -> list[JsonObject]:
    entries = result.get(name)
    return cast("list[JsonObject]", entries) if isinstance(entries, list) else []


def _make_stowage_key(extension: Descriptor) -> str:
    return f"mcp-extgen.fields/{extension.id.replace('/', '.')}"


def _find_meta(target: object) -> JsonObject:
    if isinstance(target, ServerRequestContext) or hasattr(
        type(target), "request_context"
    ):
        target = find_request(target).params
    elif hasattr(target, "to_wire"):
        target = encode_object(target)
    elif not isinstance(target, Mapping):
        # This is one of the SDK's models, or a handler's context.
        return find_object(getattr(target, "meta", None)) or {}
    return find_object(target, "_meta") or {}


def _copy_with_meta(target: TargetT, entries: JsonObject) -> TargetT:
    copy: object
    if isinstance(target, Mapping):
        copy = add_meta(cast("JsonObject", target), entries)
    elif from_wire := getattr(target, "from_wire", None):
        # A generated model's `meta` may be a model, or no field at all.
        copy = from_wire(add_meta(encode_object(target), entries))
    else:
        copy = target.model_copy(update={"meta": {**_find_meta(target), **entries}})
    return cast("TargetT", copy)
