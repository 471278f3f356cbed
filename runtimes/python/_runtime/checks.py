"""Checks of a value as a whole. They give the issues that the TypeScript ones give."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .run import Check, Run, attempt, fail, record
from .values import identity, is_number, json_type, show

_CONSTANTS_SHOWN = 20

_CLASSES: dict[str, type] = {
    "null": type(None),
    "boolean": bool,
    "integer": int,
    "number": int,
    "string": str,
    "array": list,
    "object": dict,
}

PASSING_CLASS: dict[Check, type] = {}
"""For a check of a type alone, a class whose values pass it, so that they need no call."""


def anything(value: object, run: Run) -> None:
    pass


def nothing(value: object, run: Run) -> None:
    fail(run, "is not allowed")


def must_be(types: Sequence[str]) -> str:
    """The complaint about a value that has none of the JSON types."""
    *others, last = [
        name if name == "null" else f"{'an' if name[0] in 'aio' else 'a'} {name}"
        for name in types
    ]
    return f"must be {', '.join(others)} or {last}" if others else f"must be {last}"


def must_have(side: str, bound: int, one: str, many: str) -> str:
    return f"must have at {side} {bound} {one if bound == 1 else many}"


def schema(types: str | None, *steps: Check, max_length: int | None = None) -> Check:
    """Applies the steps to a value of one of the types, which are separated by spaces.

    A text longer than `max_length` ends the check, since a pattern may be slow on it.
    """
    names = (types or "").split()
    classes = {_CLASSES[name] for name in names}

    def has_type(value: object) -> bool:
        return json_type(value) in names or (
            "integer" in names and is_number(value) and value % 1 == 0
        )

    def check(value: object, run: Run) -> None:
        if type(value) not in classes and types is not None and not has_type(value):
            fail(run, must_be(names) if names else "is not allowed")
        elif (
            max_length is not None
            and isinstance(value, str)
            and len(value) > max_length
        ):
            fail(run, must_have("most", max_length, "character", "characters"))
        else:
            for step in steps:
                step(value, run)

    return check


def _type_check(name: str) -> Check:
    check = schema(name)
    PASSING_CLASS[check] = _CLASSES[name]
    return check


null = _type_check("null")
a_boolean = _type_check("boolean")
an_integer = _type_check("integer")
a_number = _type_check("number")
a_string = _type_check("string")
an_array = _type_check("array")
an_object = _type_check("object")


def among(*constants: object) -> Check:
    """`enum` and `const`."""
    if not constants:
        return nothing
    texts = {each for each in constants if isinstance(each, str)}
    others = [each for each in constants if not isinstance(each, str)]

    def check(value: object, run: Run) -> None:
        if isinstance(value, str):
            if value in texts:
                return
        elif any(
            json_type(each) == json_type(value)
            and identity(each, run) == identity(value, run)
            for each in others
        ):
            return
        shown = [show(each) for each in constants[:_CONSTANTS_SHOWN]]
        if len(constants) > _CONSTANTS_SHOWN:
            shown.append("…")
        fail(run, f"must be {'one of ' if len(shown) > 1 else ''}{', '.join(shown)}")

    return check


def none_of(excluded: Check) -> Check:
    """`not`."""

    def check(value: object, run: Run) -> None:
        if not attempt(excluded, value, run):
            fail(run, 'must not match what "not" describes')

    return check


def when(test: Check, then: Check, otherwise: Check) -> Check:
    """`if`, `then` and `else`."""

    def check(value: object, run: Run) -> None:
        (otherwise if attempt(test, value, run) else then)(value, run)

    return check


def later(find: Callable[[], Check]) -> Check:
    """A check that is defined further down, because it leads back to this one.

    Its outcomes are kept, or the branches of a union would repeat them at every level.
    """

    def check(value: object, run: Run) -> None:
        inner, earlier = find(), run.faults
        # Whether the value has a fault already matters to `unevaluated*`.
        key = (inner, id(value), not earlier)
        faults = run.outcomes.get(key)
        if faults is None:
            start = run.faults = earlier[:1]
            inner(value, run)
            faults = run.outcomes[key] = run.faults[len(start) :]
            run.faults = earlier
        if faults:
            record(run, faults)

    return check


def once(check: Check) -> Check:
    """Keeps the outcomes of a check that one value may reach by very many routes."""
    return later(lambda: check)
