"""The base of all models, and their way to and from the wire."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Generic, Never, Self, TypeAlias, TypeVar, cast, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    PlainValidator,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_serializer,
)
from pydantic.config import ExtraValues

from .validation import Issue

T_co = TypeVar("T_co", covariant=True)


class Nullable:
    """Marks a field that may be absent or null. It is null if it was set to `None`."""


def _refuse(value: object) -> Never:
    raise ValueError("no value is allowed")


Nothing: TypeAlias = Annotated[Never, PlainValidator(_refuse)]
"""The type of a schema that no value satisfies."""


def _same_type(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    constant = validate(value)
    if isinstance(constant, bool) != isinstance(value, bool):
        raise ValueError("booleans and numbers differ")
    return constant


Exact = WrapValidator(_same_type)
"""Keeps a `Literal` from taking `1` for `True`, or the other way round."""

_FROM_WIRE = object()


class WireModel(BaseModel):
    """An object of the protocol. Keys that it does not know are kept in `model_extra`."""

    model_config = ConfigDict(
        extra="allow",
        strict=True,
        validate_by_name=True,
        serialize_by_alias=True,
        protected_namespaces=(),
        defer_build=True,
    )

    @classmethod
    def from_wire(cls, value: object) -> Self:
        """Builds the model from JSON. Only the module's `validate` applies every rule."""
        return cast("Self", _from_wire(_adapter(cls), value))

    def to_wire(self) -> dict[str, object]:
        """The model as JSON, without the fields that are absent."""
        fields = _fields(type(self))
        wire = {
            fields[name].key: to_wire(value)
            for name, value in self.__dict__.items()
            if value is not None or _is_null(self, name)
        }
        for key, value in (self.__pydantic_extra__ or {}).items():
            wire[key] = to_wire(value)
        return wire

    def model_post_init(self, context: object, /) -> None:
        """Keeps a union from taking this model for JSON that it would change."""
        if context is not _FROM_WIRE:
            return
        fields, given = _fields(type(self)), self.__pydantic_fields_set__
        for name, value in self.__dict__.items():
            if name not in given:
                if value is not None:
                    if not fields[name].optional:
                        raise ValueError(f"{fields[name].key} is required")
                    # An optional tag has its default only in a model that code builds.
                    object.__setattr__(self, name, None)
            elif value is None and not _is_null(self, name) and _was_set(self, name):
                raise ValueError(f"{fields[name].key} must not be null")

    # A return type here would replace the model's own JSON Schema.
    @model_serializer(mode="wrap")
    def _with_nulls(  # type: ignore[no-untyped-def]
        self, dump: SerializerFunctionWrapHandler, info: SerializationInfo
    ):
        """Makes `model_dump` agree with `to_wire`, even with the SDK's `exclude_none`."""
        data = dump(self)
        for name, field in _fields(type(self)).items():
            if self.__dict__.get(name, ...) is not None:
                continue
            key = name if info.by_alias is False else field.key
            is_wanted = name not in (info.exclude or ()) and (
                info.include is None or name in info.include
            )
            if is_wanted and _is_null(self, name):
                data[key] = None
            else:
                data.pop(key, None)
        for key, value in (self.__pydantic_extra__ or {}).items():
            if value is None and info.exclude_none:
                data[key] = None
        return data


@dataclass(frozen=True)
class _Field:
    key: str
    required: bool
    optional: bool
    nullable: bool


@cache
def _fields(model: type[WireModel]) -> dict[str, _Field]:
    # A field that names a later class has no alias until the model is built.
    model.model_rebuild()
    return {
        name: _Field(
            name if field.alias is None else field.alias,
            field.is_required(),
            type(None) in get_args(field.annotation),
            Nullable in field.metadata,
        )
        for name, field in model.model_fields.items()
    }


def _was_set(model: WireModel, name: str) -> bool:
    # Pydantic counts an unknown key as set, and that key may be spelled as a field is.
    return name in model.model_fields_set and name not in (model.model_extra or ())


def _is_null(model: WireModel, name: str) -> bool:
    """Whether a field that holds `None` is null on the wire, and not absent."""
    field = _fields(type(model))[name]
    return field.required or (field.nullable and _was_set(model, name))


def to_wire(value: object) -> object:
    """JSON for a generated model, a model of the SDK, or lists and dictionaries of them."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {key: to_wire(member) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [to_wire(item) for item in value]
    if isinstance(value, WireModel):
        return value.to_wire()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    return value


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
        return cast("T_co", _from_wire(self._adapter, value, unknown_keys))

    @cached_property
    def _adapter(self) -> TypeAdapter[object]:
        if isinstance(self.annotation, type(WireModel)):
            return _adapter(self.annotation)
        return TypeAdapter(
            cast("type", self.annotation), config=ConfigDict(strict=True)
        )


@cache
def _adapter(model: type[WireModel]) -> TypeAdapter[object]:
    return TypeAdapter(model)


def _from_wire(
    adapter: TypeAdapter[object], value: object, extra: ExtraValues | None = None
) -> object:
    try:
        return adapter.validate_python(
            value, context=_FROM_WIRE, by_name=False, extra=extra
        )
    except ValidationError:
        # JSON Schema counts 1.0 as an integer, and pydantic's strict mode does not.
        value = _with_integers(value)
    return adapter.validate_python(
        value, context=_FROM_WIRE, by_name=False, extra=extra
    )


def _with_integers(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_integers(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
