"""The rules of a schema that pydantic has no annotation for."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Never, TypeAlias, cast, get_args

from pydantic import (
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from .validation import Schema
from .wire import WireModel, get_layout, to_wire


def _refuse(value: object) -> Never:
    raise ValueError("no value is allowed")


Nothing: TypeAlias = Annotated[
    Never,
    GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(_refuse),
        lambda *_: {"not": {}},
    ),
]
"""The type of a schema that no value satisfies."""


def _keep_type(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    constant = validate(value)
    if isinstance(constant, bool) != isinstance(value, bool):
        raise ValueError("booleans and numbers differ")
    return constant


Exact = WrapValidator(_keep_type)
"""Keeps a `Literal` from taking `1` for `True`, or the other way round."""


class Limits:
    """Keywords of JSON Schema, which a model enforces with the validators' library and exports.

    So a `pattern` means what it means in JavaScript, which the one of `Field` does not.
    """

    def __init__(self, **keywords: str | float) -> None:
        self._keywords = keywords

    def __get_pydantic_core_schema__(
        self, source: object, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.no_info_after_validator_function(
            self._enforce, handler(source)
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        exported = handler(schema)
        if exported.keys() & self._keywords.keys():
            return {"allOf": [exported, dict(self._keywords)]}
        return {**exported, **self._keywords}

    def _enforce(self, value: object) -> object:
        if issues := self._schema.validate("it", to_wire(value)):
            context = {"issue": issues[0].message}
            raise PydanticCustomError("limits", "Input {issue}", context)
        return value

    @cached_property
    def _schema(self) -> Schema:
        return Schema(json.dumps({"$defs": {"it": self._keywords}}))


_OTHER = "any other"


class _Choosing:
    """A mark that validates each value with the schema which a function chooses for it."""

    def _make_schema(
        self,
        choose: Callable[[object], str],
        choices: dict[str, CoreSchema],
        plain: CoreSchema,
    ) -> CoreSchema:
        """`plain` is pydantic's own reading of the type, which serializes and is exported.

        It also takes the values for which `choose` gives `_OTHER`, such as instances of models.
        """
        return core_schema.tagged_union_schema(
            {**choices, _OTHER: plain},
            choose,
            serialization=core_schema.wrap_serializer_function_ser_schema(
                lambda value, dump: dump(value), schema=plain
            ),
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        # A later mark may have wrapped the schema.
        node = cast("dict[str, object]", schema)
        while "choices" not in node:
            node = cast("dict[str, object]", node["schema"])
        return handler(cast("dict[str, CoreSchema]", node["choices"])[_OTHER])


class Positions(_Choosing):
    """Gives each item of a list the type of its position. `rest` is the type of any further ones."""

    def __init__(self, *items: object, rest: object = Nothing) -> None:
        self._items = [*items, rest]

    def __get_pydantic_core_schema__(
        self, source: object, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        *items, rest = [handler.generate_schema(each) for each in self._items]

        def choose_length(value: object) -> str:
            if not isinstance(value, list):
                return _OTHER
            return f"{min(len(value), len(items))} items"

        def read_as_tuple(count: int) -> CoreSchema:
            positions = core_schema.tuple_schema(
                [*items[:count], rest], variadic_item_index=count, strict=False
            )
            return core_schema.no_info_after_validator_function(list, positions)

        choices = {f"{n} items": read_as_tuple(n) for n in range(len(items) + 1)}
        return self._make_schema(choose_length, choices, handler(source))


class Members(_Choosing):
    """Has the validator choose the member of a union that has no tag.

    Of several members that accept a value, it takes the one that has a field for most of
    its keys, or the first of equals. `members` gives each one's type by its key in the
    schema. By default they are the union's classes, under their own names.
    """

    def __init__(
        self, schema: Schema, members: dict[str, object] | None = None
    ) -> None:
        self._schema = schema
        self._members = members

    def __get_pydantic_core_schema__(
        self, source: object, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        members = self._members or {
            each.__name__: each
            for each in get_args(source)
            if isinstance(each, type(WireModel))
        }

        classes = {key: _list_classes(each) for key, each in members.items()}

        def choose_member(value: object) -> str:
            if not isinstance(value, (dict, list)):
                return _OTHER
            keys = [key for key in members if self._schema.accepts(key, value)]
            if len(keys) == 1 or isinstance(value, list):
                return keys[0] if keys else _OTHER
            # Trying every model on a wrong value would take exponential time in a recursive union.
            if not keys and all(classes.values()):
                keys = list(members)
            return max(keys, key=lambda key: _rate(classes[key], value), default=_OTHER)

        choices = {key: handler.generate_schema(each) for key, each in members.items()}
        return self._make_schema(choose_member, choices, handler(source))


def _list_classes(member: object) -> list[type[WireModel]]:
    """The models that a member of a union may be."""
    if isinstance(member, type(WireModel)):
        return [member]
    if getattr(member, "__origin__", None) in (dict, list, tuple):
        return []
    return [model for each in get_args(member) for model in _list_classes(each)]


def _rate(models: list[type[WireModel]], value: dict[str, object]) -> tuple[bool, int]:
    """For the best of some models: whether an object has its constants, and how many of its fields."""
    ratings = [(True, 0)] if not models else []
    for layout in map(get_layout, models):
        given = {
            name: value.get(key, value.get(name)) for name, key in layout.keys.items()
        }
        agrees = all(
            given[name] in (None, each) for name, each in layout.constants.items()
        )
        known = sum(key in value or name in value for name, key in layout.keys.items())
        ratings.append((agrees, known))
    return max(ratings)
