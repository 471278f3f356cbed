"""Validates JSON with jsonschema-rs, against the schema that a module embeds."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache, cached_property, partial
from typing import TypeAlias, cast
from urllib.parse import quote

import jsonschema_rs

from .issues import Issue, Path, find_issues

__all__ = ["Issue", "Schema"]

_MAX_DEPTH = 512
_TOO_DEEP = Issue(f"must not be nested more than {_MAX_DEPTH} levels deep", ())
_UNREADABLE = Issue("could not be read", ())

_SAFE_DEPTH = 64
"""A recursive part with more levels than this takes the slow way, which measures the whole value."""

_URI = "urn:mcp-extgen:schema"

_Parts: TypeAlias = "bool | dict[str, _Parts]"


def _allow_levels(count: int) -> dict[str, object]:
    inner = {"$ref": f"#/$defs/{count - 1}"} if count else False
    return {"items": inner, "additionalProperties": inner}


# The library measures a value's depth far faster than Python can. The
# definition N allows a value that has at most N levels inside it.
_LEVELS_URI = "urn:mcp-extgen:levels"
_LEVELS: dict[str, object] = {
    "$defs": {str(count): _allow_levels(count) for count in range(_MAX_DEPTH + 1)}
}

# A match that backtracks for longer fails the whole value. The size allows
# patterns such as ^\p{L}{1,10000}$, which the default would refuse to compile.
_PATTERNS = jsonschema_rs.FancyRegexOptions(backtrack_limit=1_000_000, size_limit=2**30)


class Schema:
    """A module's definitions. Each is compiled when it is first used.

    `recursive` is JSON that gives, for each definition that has any, the parts of a value
    that the library would follow to any depth: `true` for all, or an object of fields.
    """

    def __init__(self, text: str, *, recursive: str = "{}") -> None:
        self._text = text
        self._recursive: dict[str, _Parts] = json.loads(recursive)
        self._tests: dict[str, Callable[[object], bool]] = {}
        self._validators: dict[str, jsonschema_rs.Validator] = {}

    def validate(self, definition: str, value: object) -> list[Issue]:
        """What is wrong with a value as it is on the wire. An unknown definition is a `KeyError`."""
        test = self._tests.get(definition) or self._compile_test(definition)
        try:
            if test(value):
                return []
        except ValueError:
            pass  # The library cannot read this value, but it may read the copy.
        return self._validate_copy(definition, value)

    def accepts(self, definition: str, value: object) -> bool:
        """The verdict alone, which is quicker to give for a value that is not valid."""
        test = self._tests.get(definition) or self._compile_test(definition)
        with suppress(ValueError):
            if test(value):
                return True
            if definition not in self._recursive or _compile_depth_test(_SAFE_DEPTH)(
                value
            ):
                return False
        return not self._validate_copy(definition, value)

    def check(self, definition: str) -> Callable[[object], list[Issue]]:
        """`validate` for one definition."""
        return partial(self.validate, definition)

    def compile(self, location: str) -> jsonschema_rs.Validator:
        """The library's validator for the schema at a URI. It does not check a value's depth."""
        if location not in self._validators:
            self._validators[location] = self._compile_schema({"$ref": location})
        return self._validators[location]

    def read(self, location: str) -> object:
        """The JSON at a URI."""
        return self._registry.resolver(_URI).lookup(location).contents

    def _validate_copy(self, definition: str, value: object) -> list[Issue]:
        """The slow way, for a value that the definition's test did not pass."""
        try:
            copy, text = _copy_for_library(value)
            if not _compile_depth_test(_MAX_DEPTH)(copy):
                return [_TOO_DEEP]
            if self.compile(_locate(definition)).is_valid(copy):
                return []
        except RecursionError:
            return [_TOO_DEEP]
        except TypeError:
            return [next(_find_foreign(value, ()), _UNREADABLE)]
        except ValueError:
            return [_UNREADABLE]
        return find_issues(self, _locate(definition), copy, text)

    def _compile_test(self, definition: str) -> Callable[[object], bool]:
        """A test that passes valid values in one call, unless they are very deep."""
        if definition not in self._document["$defs"]:
            raise KeyError(definition)
        schema: dict[str, object] = {"$ref": _locate(definition)}
        if parts := self._recursive.get(definition):
            # A deep value would overflow the library's stack, which ends the process.
            schema = {"if": _limit_depth(parts), "then": schema, "else": False}
        return self._tests.setdefault(definition, self._compile_schema(schema).is_valid)

    def _compile_schema(self, schema: dict[str, object]) -> jsonschema_rs.Validator:
        return jsonschema_rs.validator_for(
            schema,
            registry=self._registry,
            offline=True,
            pattern_options=_PATTERNS,
            mask="it",
        )

    @cached_property
    def _document(self) -> dict[str, dict[str, object]]:
        document = json.loads(self._text, parse_float=Decimal)
        return cast("dict[str, dict[str, object]]", document)

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        return jsonschema_rs.Registry([(_URI, self._document), (_LEVELS_URI, _LEVELS)])


def _locate(definition: str) -> str:
    key = definition.replace("~", "~0").replace("/", "~1")
    return f"{_URI}#/$defs/{quote(key)}"


def _limit_depth(parts: _Parts) -> dict[str, object]:
    if isinstance(parts, bool):
        return {"$ref": f"{_LEVELS_URI}#/$defs/{_SAFE_DEPTH}"}
    return {"properties": {key: _limit_depth(inner) for key, inner in parts.items()}}


@cache
def _compile_depth_test(levels: int) -> Callable[[object], bool]:
    schema = {**_LEVELS, "$ref": f"#/$defs/{levels}"}
    return jsonschema_rs.validator_for(schema, offline=True).is_valid


def _copy_for_library(value: object) -> tuple[object, str]:
    """The value in a form that the library reads as TypeScript does, and its JSON text.

    The library refuses half of a surrogate pair, so that becomes U+FFFD. It takes
    the float 1e30 for 1000000000000000019884624838656, so floats become decimals.
    """
    text = re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(text, parse_float=Decimal, object_pairs_hook=_to_object), text


def _find_foreign(value: object, path: Path) -> Iterator[Issue]:
    """An issue for each part of a value that JSON has no type for, such as a `datetime`."""
    if isinstance(value, dict):
        for key, field in cast("dict[object, object]", value).items():
            yield from _find_foreign(field, (*path, str(key)))
    elif isinstance(value, (list, tuple)):
        for index, item in enumerate(cast("list[object]", value)):
            yield from _find_foreign(item, (*path, index))
    elif value is not None and not isinstance(value, (str, int, float)):
        yield Issue(f"must be JSON, not a {type(value).__name__}", path)


def _to_object(fields: list[tuple[str, object]]) -> dict[str, object]:
    copy = dict(fields)
    if len(copy) < len(fields):
        raise ValueError("Two keys became one, so a field would go unchecked.")
    return copy
