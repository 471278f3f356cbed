"""Builds a model again as a programmer would, and compares the classes of two values."""

from typing import Literal, get_args, get_origin

from pydantic import BaseModel


def build_in_code(value):
    """The same value from constructors, which are given no constant that they can fill in."""
    if isinstance(value, (list, tuple)):
        return type(value)(build_in_code(item) for item in value)
    if isinstance(value, dict):
        return {key: build_in_code(each) for key, each in value.items()}
    if not isinstance(value, BaseModel):
        return value
    extra = value.model_extra or {}
    # Pydantic counts an unknown key as set, and that key may be spelled as a field is.
    absent = {key for key in extra if value.__dict__.get(key) is None}
    given = {
        name: build_in_code(getattr(value, name))
        for name, field in type(value).model_fields.items()
        if name in value.model_fields_set - absent and not is_filled_in(field)
    }
    built = type(value)(**given)
    if extra:
        built.model_extra.update(extra)
    return built


def is_filled_in(field):
    is_literal = get_origin(field.annotation) is Literal
    return is_literal and get_args(field.annotation) == (field.default,)


def list_classes(value):
    """The name of each model's class in a value, in the order of its fields."""
    if isinstance(value, BaseModel):
        return [type(value).__name__, *list_classes(value.__dict__)]
    if isinstance(value, dict):
        return list_classes(list(value.values()))
    if isinstance(value, (list, tuple)):
        return [name for item in value for name in list_classes(item)]
    return []
