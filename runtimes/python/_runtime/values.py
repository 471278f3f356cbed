"""JSON values, read as JavaScript reads them."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Hashable
from functools import cached_property
from typing import TypeGuard

from .run import Run, descend

_SAFE_INTEGER = 2**53

_TYPES: dict[type, str] = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    type(None): "null",
}


def json_type(value: object) -> str | None:
    """A value's JSON type. Integers are among the numbers, and `True` is not."""
    found = _TYPES.get(type(value))
    if found:
        return found
    if isinstance(value, float):
        return "number" if math.isfinite(value) else None
    return next(
        (name for base, name in _TYPES.items() if isinstance(value, base)), None
    )


def is_number(value: object) -> TypeGuard[float]:
    return json_type(value) == "number"


def as_double(number: float) -> float:
    """Rounds an integer that JavaScript cannot hold, so that both give one answer."""
    if -_SAFE_INTEGER <= number <= _SAFE_INTEGER:
        return number
    return float(number) if abs(number) < 10**308 else number


def identity(value: object, run: Run) -> Hashable:
    """Two values get the same identity exactly when they are equal as JSON."""
    if is_number(value):
        return as_double(value)
    kind = json_type(value)
    if kind == "boolean":
        return (kind, value)
    if not isinstance(value, (list, dict)):
        return value if kind else (kind, id(value))

    # Each container is read once in a run, and a number stands for its members.
    known = run.identities
    if id(value) not in known:
        descend(run)
        members = (
            tuple([identity(item, run) for item in value])
            if isinstance(value, list)
            else frozenset([(key, identity(value[key], run)) for key in value])
        )
        run.depth -= 1
        known[id(value)] = known.setdefault((kind, members), len(known))
    return (kind, known[id(value)])


def show(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Pattern:
    """A JavaScript pattern, with the same one written for `re`.

    With `units` it matches UTF-16 units, as JavaScript does without the flag `u`.
    """

    def __init__(self, source: str, python: str = "", *, units: bool = False) -> None:
        self.source = source
        self._python = python or source
        self._units = units

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self._python, re.ASCII)

    def matches(self, text: str) -> bool:
        if self._units and not text.isascii():
            text = re.sub("[\U00010000-\U0010ffff]", _surrogates, text)
        return self._compiled.search(text) is not None


def _surrogates(match: re.Match[str]) -> str:
    high, low = divmod(ord(match[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
