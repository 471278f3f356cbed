"""The records of a module's `methods.py`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from .wire import WireType


@dataclass(frozen=True, kw_only=True)
class Result:
    """One kind of result."""

    type: WireType[object]
    envelope: tuple[str, ...] = ()
    """Which of `_meta`, `ttlMs` and `cacheScope` its definition declares."""
    owner: str | None = None
    """The identifier of the required extension that owns the kind."""


@dataclass(frozen=True, kw_only=True)
class Notification:
    """A message that gets no answer."""

    method: str
    senders: tuple[str, ...]
    params: WireType[object] | None = None
    params_optional: bool = False
    """Whether it may come without params, although `{}` would not be valid ones."""
    params_have_meta: bool = False


@dataclass(frozen=True, kw_only=True)
class Method(Notification):
    """A request and its results."""

    results: Mapping[str, Result]
    """By `resultType`."""
    cacheable: bool = False
    client_must_declare: bool = False
    when: str | None = None
    """The server setting that switches the method on."""
    streams: tuple[str, ...] = ()
    """The notifications that are sent while the request is open."""
    name_header: str | None = None
    """The param that is sent as the `Mcp-Name` header."""
    paged: bool = False


@dataclass(frozen=True, kw_only=True)
class Fields:
    """Fields that an extension adds to an object of the core's."""

    type: WireType[object]
    names: tuple[str, ...]
    annotations: tuple[str, ...] = ()
    """The keys that it adds inside `annotations`."""


@dataclass(frozen=True, kw_only=True)
class ErrorDeclaration:
    """A way in which a handler fails on purpose."""

    code: int
    data: WireType[object] | None = None


@dataclass(frozen=True, kw_only=True)
class Descriptor:
    """All that a server or a client needs to know of an extension."""

    id: str
    methods: Mapping[str, Method]
    notifications: Mapping[str, Notification]
    revision: str | None = None
    """What both sides add to their settings. None is the first revision."""
    settings_declare_revision: bool = False
    """Whether a settings schema has its own `revision`, and so decides alone which peers fit."""
    server_settings: WireType[object] | None = None
    client_settings: WireType[object] | None = None
    capabilities: tuple[str, ...] = ()
    """The core capabilities that a server must advertise beside the extension."""
    extends: Mapping[str, Mapping[str, Result]] = field(default_factory=dict)
    """The kinds of result that it adds, by core method."""
    params: Mapping[str, Fields] = field(default_factory=dict)
    """The params that it adds, by core method."""
    fields: Mapping[str, Fields] = field(default_factory=dict)
    """The fields that it adds to a listed tool, resource or prompt."""
    filter: Fields | None = None
    """What it adds to the filter of `subscriptions/listen`."""
    errors: Mapping[str, ErrorDeclaration] = field(default_factory=dict)
    requires: tuple[str, ...] = ()
    """The identifiers of the extensions that it builds on."""
    client_must_declare: bool = True
    """Whether its filter, and its notifications on a legacy connection, need the client's declaration."""
    legacy: bool | Literal["experimental"] = True
    """Whether it is offered on an `initialize` connection."""
