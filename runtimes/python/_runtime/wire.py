"""The base of all models, and their way to and from the wire."""

from __future__ import annotations

import math
import operator
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, cached_property, partial
from typing import (
    TYPE_CHECKING,
    Annotated,
    Generic,
    Self,
    TypeAlias,
    TypeVar,
    cast,
    get_args,
)

from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    RootModel,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    TypeAdapter,
)
from pydantic.config import ExtraValues
from pydantic_core import CoreSchema, PydanticKnownError, core_schema

from .validation import Issue

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")

_Node: TypeAlias = dict[str, object]
"""A part of the core schema from which pydantic builds a validator and a serializer."""

_FROM_WIRE = object()


class _Presence:
    """Says when a field that has a default value is on the wire."""

    def __get_pydantic_core_schema__(
        self, source: object, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        schema = handler(source)
        metadata = {**schema.get("metadata", {}), "presence": self}
        return cast("CoreSchema", {**schema, "metadata": metadata})


Nullable = _Presence()
"""Marks a field that may be absent or null. It is null if it was set to `None`."""

OptionalTag = _Presence()
"""Marks a tag that a peer may leave out. A model that is built in code sends it."""

AlwaysSent = _Presence()
"""Marks a required field that code need not give. A `Literal` of one string needs no mark."""


class WireModel(BaseModel):
    """An object of the protocol. Keys that it does not know are kept in `model_extra`."""

    model_config = ConfigDict(
        extra="allow",
        strict=True,
        validate_by_name=True,
        serialize_by_alias=True,
        polymorphic_serialization=True,
        # By default, pydantic would send NaN as null.
        ser_json_inf_nan="constants",
        protected_namespaces=(),
        defer_build=True,
    )

    @classmethod
    def from_wire(cls, value: object) -> Self:
        """Builds the model from JSON. Only the module's `validate` applies every rule."""
        return cls.model_validate(value, context=_FROM_WIRE, by_name=False)

    def to_wire(self) -> dict[str, object]:
        """The model as JSON, without the fields that are absent."""
        return self.model_dump(mode="json", warnings=False)

    def model_post_init(self, context: object, /) -> None:
        """Refuses JSON that the model would change, and sets the tags of a model that code builds."""
        layout, given = get_layout(type(self)), self.__pydantic_fields_set__
        if context is not _FROM_WIRE:
            given.update(layout.always_sent, layout.optional_tags)
            return
        for name in layout.always_sent:
            if name not in given:
                raise ValueError(f"{layout.keys[name]} is required")
        values = self.__dict__
        for name in given & layout.never_null:
            if values[name] is None and _was_set(self, name):
                raise ValueError(f"{layout.keys[name]} must not be null")

    # With this method in sight, a type checker would allow assigning to any name.
    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            """A field's key on the wire sets that field, as it does in the constructor."""
            keys = get_layout(type(self)).keys
            if name not in keys:
                name = next((each for each in keys if keys[each] == name), name)
            super().__setattr__(name, value)

    @classmethod
    def model_rebuild(
        cls,
        *,
        force: bool = False,
        raise_errors: bool = True,
        _parent_namespace_depth: int = 2,
        _types_namespace: Mapping[str, object] | None = None,
    ) -> bool | None:
        """Pydantic calls this when a model is first used."""
        if _types_namespace is None and _parent_namespace_depth > 0:
            _types_namespace = sys._getframe(_parent_namespace_depth - 1).f_locals
        return _build_with_room(
            partial(
                super().model_rebuild,
                force=force,
                raise_errors=raise_errors,
                _types_namespace=_types_namespace or {},
            )
        )

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /
    ) -> CoreSchema:
        schema = handler(source)
        # A model that refers to itself has no schema yet. The outer call adapts it.
        if model := _resolve(cast("_Node", schema), handler):
            _adapt_model(cls, _unwrap(model), handler)
        return schema


@dataclass
class Layout:
    """How a model's fields go on the wire. Each is listed by its name in Python."""

    keys: dict[str, str] = field(default_factory=dict[str, str])
    constants: dict[str, object] = field(default_factory=dict[str, object])
    always_sent: set[str] = field(default_factory=set[str])
    optional_tags: set[str] = field(default_factory=set[str])
    never_null: set[str] = field(default_factory=set[str])
    """The optional fields in which `None` means absent."""
    defaults: dict[str, object] = field(default_factory=dict[str, object])
    """What each other optional field reads as while it is absent."""
    nullable: set[str] = field(default_factory=set[str])


_layouts: dict[type[WireModel], Layout] = {}


def get_layout(model: type[WireModel]) -> Layout:
    if model not in _layouts:
        model.model_rebuild()
    return _layouts[model]


def _was_set(model: WireModel, name: str) -> bool:
    # Pydantic counts an unknown key as set, and that key may be spelled as a field is.
    return name in model.model_fields_set and name not in (model.model_extra or ())


def _adapt_model(
    model: type[WireModel], schema: _Node, handler: GetCoreSchemaHandler
) -> None:
    """Records a model's layout, and has pydantic's own serializer follow it.

    A serializer in Python takes five times as long, so only a model that needs one gets one.
    """
    layout = Layout()
    fields = cast("_Node", _unwrap(cast("_Node", schema["schema"]))["fields"])
    for name, entry in cast("dict[str, _Node]", fields).items():
        layout.keys[name] = cast("str", entry.get("serialization_alias", name))
        outer = cast("_Node", entry["schema"])
        has_default = outer["type"] == "default"
        inner = cast("_Node", outer["schema"]) if has_default else outer
        presence = cast("_Node", inner.get("metadata", {})).get("presence")
        constants = cast("list[object]", inner.get("expected", []))
        if len(constants) == 1:
            layout.constants[name] = constants[0]
        if presence is OptionalTag:
            layout.optional_tags.add(name)
        if has_default and "default" in outer:
            if presence is AlwaysSent or (presence is None and len(constants) == 1):
                layout.always_sent.add(name)
            elif presence is None and outer["default"] is None:
                layout.never_null.add(name)
                entry["serialization_exclude_if"] = partial(operator.is_, None)
            else:
                layout.defaults[name] = outer["default"]
        if name not in layout.never_null and _may_be_null(inner, handler):
            layout.nullable.add(name)
        _adapt_values(inner, handler)
    _layouts.setdefault(model, layout)
    if layout.defaults or layout.nullable or _is_closed(model):
        schema.setdefault(
            "serialization",
            core_schema.wrap_serializer_function_ser_schema(_dump, info_arg=True),
        )


def _dump(
    model: WireModel, dump: SerializerFunctionWrapHandler, info: SerializationInfo
) -> object:
    """Leaves out the defaults of absent fields, and keeps nulls even under the SDK's `exclude_none`."""
    data = dump(model)
    layout, values = get_layout(type(model)), model.__dict__
    by_name = info.by_alias is False
    if info.exclude_none:
        for name in layout.nullable:
            is_wanted = name not in (info.exclude or ()) and (
                info.include is None or name in info.include
            )
            if is_wanted and values.get(name, ...) is None:
                data[name if by_name else layout.keys[name]] = None
    for name in layout.defaults:
        if not _was_set(model, name) and _holds_default(model, name):
            data.pop(name if by_name else layout.keys[name], None)
    # A closed model holds unknown keys if they are in a newer peer's settings.
    if model.model_extra and _is_closed(type(model)):
        data.update(to_wire(model.model_extra))
    return data


def _holds_default(model: WireModel, name: str) -> bool:
    """A default that is a list, a dictionary or a model may have been changed in place."""
    default = get_layout(type(model)).defaults[name]
    wire = to_wire(model.__dict__.get(name))
    if wire == default or not isinstance(default, (list, dict)):
        return wire == default
    # In a model that code built, the default has gained the optional tags that it lacked.
    fresh = model.model_copy()
    model.__pydantic_validator__.validate_assignment(fresh, name, default)
    return wire == to_wire(fresh.__dict__[name])


def _is_closed(model: type[WireModel]) -> bool:
    return model.model_config.get("extra") == "forbid"


def _resolve(node: _Node, handler: GetCoreSchemaHandler) -> _Node | None:
    """The schema that a reference leads to, unless pydantic is still making it."""
    try:
        return cast("_Node", handler.resolve_ref_schema(cast("CoreSchema", node)))
    except LookupError:
        return None


def _unwrap(node: _Node) -> _Node:
    """A schema without the validator functions around it."""
    while str(node["type"]).startswith("function-") and "schema" in node:
        node = cast("_Node", node["schema"])
    return node


def _list_inner(node: _Node) -> Iterator[_Node]:
    for key in ("schema", "items_schema", "values_schema", "choices"):
        inner = node.get(key, [])
        if key == "choices" and isinstance(inner, dict):
            inner = list(cast("_Node", inner).values())
        for each in cast("list[object]", inner) if isinstance(inner, list) else [inner]:
            if isinstance(each, dict):
                yield cast("_Node", each)


def _may_be_null(node: _Node, handler: GetCoreSchemaHandler) -> bool:
    found = _resolve(_unwrap(node), handler)
    if found is None or found["type"] in ("any", "none", "nullable"):
        return True
    is_union = found["type"] in ("union", "tagged-union")
    return is_union and any(_may_be_null(each, handler) for each in _list_inner(found))


def _adapt_values(start: _Node, handler: GetCoreSchemaHandler) -> None:
    """Makes the numbers in a type follow JSON Schema, and lets untyped values hold models."""
    pending, seen = [start], set[int]()
    while pending:
        node = _resolve(pending.pop(), handler)
        if node is None or id(node) in seen or "cls" in node:
            continue
        seen.add(id(node))
        constants = cast("list[object]", node.get("expected", []))
        if node["type"] == "any":
            node.setdefault("serialization", _UNTYPED)
        elif node["type"] == "int" or int in map(type, constants):
            _put_before(node, _to_int)
        elif node["type"] == "float":
            _put_before(node, _refuse_rounding)
        elif node["type"] != "function-before":
            inner = list(_list_inner(node))
            # Beside `float`, the number 2.0 stays what it is.
            if node["type"] == "union" and any(
                _unwrap(each)["type"] == "float" for each in inner
            ):
                inner = [
                    each for each in inner if each["type"] not in ("int", "literal")
                ]
            pending += inner


def _put_before(node: _Node, function: Callable[[object], object]) -> None:
    inner = cast("CoreSchema", node.copy())
    node.clear()
    node.update(core_schema.no_info_before_validator_function(function, inner))


def _refuse_rounding(value: object) -> object:
    """Even in strict mode, pydantic takes whatever converts to a float, such as a `Decimal`."""
    if not isinstance(value, (int, float)):
        raise PydanticKnownError("float_type")
    return value


def _to_int(value: object) -> object:
    """JSON Schema counts 2.0 as an integer, and pydantic's strict mode does not."""
    if isinstance(value, float) and value.is_integer():
        # `int(1e23)` is not the 1e23 that the peer wrote.
        return int(Decimal(repr(value)))
    return value


# This is room for the longest chain of models that `generate` allows. With much
# more, pydantic's compiled part would overflow the stack and end the process.
_MORE_FRAMES = 8000
_recursion_limit = threading.RLock()


def _build_with_room(build: Callable[[], T]) -> T:
    """Pydantic builds linked models in one recursion, and a long chain passes Python's limit."""
    try:
        return build()
    except RecursionError:
        pass
    with _recursion_limit:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + _MORE_FRAMES)
        try:
            return build()
        finally:
            sys.setrecursionlimit(limit)


def to_wire(value: object) -> object:
    """JSON for any pydantic model, or for lists and dictionaries of them."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        # In an untyped field, no validator would see it before the SDK made it null.
        if not math.isfinite(value):
            raise ValueError(f"JSON has no number {value}")
        return value
    if isinstance(value, dict):
        return {key: to_wire(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [to_wire(item) for item in value]
    if isinstance(value, WireModel):
        return value.to_wire()
    if not isinstance(value, BaseModel):
        return value
    if _is_from_sdk(type(value)):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    return _remove_absent(value, value.model_dump(mode="json", by_alias=True))


def encode_as(value: object, types: Iterable[WireType[object]]) -> object:
    """`to_wire` for a value that is declared as one of some types.

    A team's model that extends the one from which such a type was exported is dumped
    as that base, as pydantic dumps a nested one. So a subclass's own fields stay private.
    """
    if isinstance(value, BaseModel) and not isinstance(value, WireModel):
        names = {name for each in types for name in _list_names(each.annotation)}
        base = next((c for c in type(value).__mro__ if c.__name__ in names), object)
        if issubclass(base, BaseModel) and not _is_from_sdk(base):
            dump = base.__pydantic_serializer__.to_python
            return _remove_absent(value, dump(value, mode="json", by_alias=True))
    return to_wire(value)


def _list_names(annotation: object) -> Iterator[str]:
    """The names of a type's models, and of each base to which one adds only `resultType`."""
    if not isinstance(annotation, type(WireModel)):
        for each in get_args(annotation):
            yield from _list_names(each)
        return
    fields = annotation.model_fields.keys() - {"result_type"}
    for base in annotation.__mro__:
        if issubclass(base, WireModel) and fields <= base.model_fields.keys():
            yield base.__name__


_UNTYPED = core_schema.plain_serializer_function_ser_schema(to_wire)


def _is_from_sdk(model: type) -> bool:
    return model.__module__.partition(".")[0] in ("mcp", "mcp_types")


@cache
def _list_sdk_fields(model: type[BaseModel]) -> set[str]:
    """The fields that come from the SDK's own classes, in which `None` always means absent."""
    return {
        name
        for base in model.__mro__
        if _is_from_sdk(base) and issubclass(base, BaseModel)
        for name in base.model_fields
    }


def _remove_absent(value: object, dumped: object) -> object:
    """Removes from the dump of a team's own model each `None` that nobody set.

    Such a model may have serializers of its own, so only the parts that still match it are changed.
    """
    if isinstance(value, float) and not math.isfinite(value):
        return to_wire(value)
    if isinstance(value, RootModel):
        return _remove_absent(cast("RootModel[object]", value).root, dumped)
    if isinstance(value, (list, tuple)) and isinstance(dumped, list):
        if len(value) == len(dumped):
            return list(map(_remove_absent, value, dumped))
    elif isinstance(value, dict) and isinstance(dumped, dict):
        if len(value) == len(dumped):
            return dict(
                zip(dumped, map(_remove_absent, value.values(), dumped.values()))
            )
    elif isinstance(value, BaseModel) and isinstance(dumped, dict):
        if isinstance(value, WireModel):
            return dumped
        may_be_null = value.model_fields_set - _list_sdk_fields(type(value))
        for name, info in type(value).model_fields.items():
            key = info.serialization_alias or name
            held = getattr(value, name, None)
            if key in dumped and (held is not None or dumped[key] is not None):
                dumped[key] = _remove_absent(held, dumped[key])
            elif name not in may_be_null:
                dumped.pop(key, None)
    return dumped


@dataclass(frozen=True)
class WireType(Generic[T_co]):
    """A definition: its model or alias, and its check."""

    annotation: object
    check: Callable[[object], list[Issue]]

    def validate(self, value: object) -> list[Issue]:
        """What is wrong with a value as it is on the wire."""
        return self.check(value)

    def from_wire(
        self, value: object, *, unknown_keys: ExtraValues | None = None
    ) -> T_co:
        """Builds the type from JSON that `validate` accepts. `unknown_keys` overrules each model's own rule."""
        built = self._adapter.validate_python(
            value, context=_FROM_WIRE, by_name=False, extra=unknown_keys
        )
        return cast("T_co", built)

    @cached_property
    def _adapter(self) -> TypeAdapter[object]:
        if isinstance(self.annotation, type(WireModel)):
            self.annotation.model_rebuild()
            return TypeAdapter(self.annotation)
        adapted = cast("type", Annotated[self.annotation, GetPydanticSchema(_adapt)])
        return _build_with_room(
            lambda: TypeAdapter(adapted, config=ConfigDict(strict=True))
        )


def _adapt(source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
    schema = handler(source)
    _adapt_values(cast("_Node", schema), handler)
    return schema
