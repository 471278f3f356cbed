"""Validates JSON with jsonschema-rs, against the schema that a module embeds."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cache, cached_property, partial
from typing import cast
from urllib.parse import quote

import jsonschema_rs

from .issues import Issue, find_issues

__all__ = ["Issue", "Schema"]

_MAX_DEPTH = 512
_TOO_DEEP = Issue(f"must not be nested more than {_MAX_DEPTH} levels deep", ())
_UNREADABLE = Issue("could not be read", ())

_URI = "urn:mcp-extgen:schema"

# A match that backtracks for longer fails the whole value. The size allows
# patterns such as ^\p{L}{1,10000}$, which the default would refuse to compile.
_PATTERNS = jsonschema_rs.FancyRegexOptions(backtrack_limit=1_000_000, size_limit=2**30)


class Schema:
    """A module's definitions. Each is compiled when it is first used.

    `recursive` names those under which the library would follow a value to any depth.
    """

    def __init__(self, text: str, *, recursive: Iterable[str] = ()) -> None:
        self._text = text
        self._recursive = frozenset(recursive)
        self._tests: dict[str, Callable[[object], bool]] = {}
        self._validators: dict[str, jsonschema_rs.Validator] = {}

    def validate(self, definition: str, value: object) -> list[Issue]:
        """What is wrong with a value as it is on the wire."""
        test = self._tests.get(definition) or self._compile_test(definition)
        try:
            if test(value):
                return []
        except ValueError:
            pass  # The library cannot read this value, but it may read the copy.
        try:
            copy, text = _copy_for_library(value)
            if not _compile_depth_test()(copy):
                return [_TOO_DEEP]
            if test(copy):
                return []
        except RecursionError:
            return [_TOO_DEEP]
        except (TypeError, ValueError):
            return [_UNREADABLE]
        return find_issues(self, _locate(definition), copy, text)

    def accepts(self, definition: str, value: object) -> bool:
        """The verdict alone, which is quicker to give for a value that is not valid."""
        test = self._tests.get(definition) or self._compile_test(definition)
        try:
            return test(value)
        except ValueError:
            return not self.validate(definition, value)

    def check(self, definition: str) -> Callable[[object], list[Issue]]:
        """`validate` for one definition."""
        return partial(self.validate, definition)

    def compile(self, location: str) -> jsonschema_rs.Validator:
        """The library's validator for the schema at a URI."""
        if location not in self._validators:
            self._validators[location] = jsonschema_rs.validator_for(
                {"$ref": location},
                registry=self._registry,
                offline=True,
                pattern_options=_PATTERNS,
                mask="it",
            )
        return self._validators[location]

    def read(self, location: str) -> object:
        """The JSON at a URI."""
        return self._registry.resolver(_URI).lookup(location).contents

    def _compile_test(self, definition: str) -> Callable[[object], bool]:
        if definition not in self._document["$defs"]:
            raise KeyError(definition)
        is_valid = self.compile(_locate(definition)).is_valid
        if definition not in self._recursive:
            return self._tests.setdefault(definition, is_valid)
        # A deep value would overflow the library's stack, which ends the process.
        is_shallow = _compile_depth_test()
        return self._tests.setdefault(
            definition, lambda value: is_shallow(value) and is_valid(value)
        )

    @cached_property
    def _document(self) -> dict[str, dict[str, object]]:
        document = json.loads(self._text, parse_float=Decimal)
        return cast("dict[str, dict[str, object]]", document)

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        return jsonschema_rs.Registry([(_URI, self._document)])


def _locate(definition: str) -> str:
    key = definition.replace("~", "~0").replace("/", "~1")
    return f"{_URI}#/$defs/{quote(key)}"


@cache
def _compile_depth_test() -> Callable[[object], bool]:
    """A schema with a definition for each level. The library walks a value far faster than Python can."""
    levels: dict[str, object] = {str(_MAX_DEPTH + 1): False}
    for depth in range(_MAX_DEPTH + 1):
        deeper = {"$ref": f"#/$defs/{depth + 1}"}
        levels[str(depth)] = {"items": deeper, "additionalProperties": deeper}
    schema = {"$defs": levels, "$ref": "#/$defs/0"}
    return jsonschema_rs.validator_for(schema, offline=True).is_valid


def _copy_for_library(value: object) -> tuple[object, str]:
    """The value in a form that the library reads as TypeScript does, and its JSON text.

    The library refuses half of a surrogate pair, so that becomes U+FFFD. It takes
    the float 1e30 for 1000000000000000019884624838656, so floats become decimals.
    """
    text = re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(text, parse_float=Decimal, object_pairs_hook=_to_object), text


def _to_object(fields: list[tuple[str, object]]) -> dict[str, object]:
    copy = dict(fields)
    if len(copy) < len(fields):
        raise ValueError("Two keys became one, so a field would go unchecked.")
    return copy
