"""The keywords that apply to one JSON type. Each check lets the other types pass."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import islice

from .checks import PASSING_CLASS, anything, must_have
from .run import (
    MAX_DEPTH,
    MAX_FAULTS,
    Check,
    Run,
    TooDeep,
    attempt,
    descend,
    fail,
    fault_at,
    record,
    take_faults,
)
from .values import Pattern, as_double, identity, is_number, show


def number_rules(
    *,
    minimum: float | None = None,
    exclusive_minimum: float | None = None,
    maximum: float | None = None,
    exclusive_maximum: float | None = None,
    multiple_of: float | None = None,
) -> Check:
    rules = [
        (holds, as_double(bound), f"must be {words} {bound}")
        for holds, bound, words in (
            (operator.ge, minimum, "at least"),
            (operator.gt, exclusive_minimum, "greater than"),
            (operator.le, maximum, "at most"),
            (operator.lt, exclusive_maximum, "less than"),
            (_is_multiple, multiple_of, "a multiple of"),
        )
        if bound is not None
    ]

    def check(value: object, run: Run) -> None:
        if is_number(value):
            for holds, bound, message in rules:
                if not holds(as_double(value), bound):
                    fail(run, message)

    return check


def _is_multiple(value: float, divisor: float) -> bool:
    """Divides the decimals that JSON would write, since in binary 19.99 is no multiple of 0.01."""
    a, b = Decimal(str(value)).as_integer_ratio()
    c, d = Decimal(str(divisor)).as_integer_ratio()
    return a * d % (b * c) == 0


def _check_size(
    size: int, least: int, most: int | None, one: str, many: str, run: Run
) -> None:
    if size < least:
        fail(run, must_have("least", least, one, many))
    if most is not None and size > most:
        fail(run, must_have("most", most, one, many))


def string_rules(
    *,
    min_length: int = 0,
    max_length: int | None = None,
    pattern: Pattern | None = None,
) -> Check:
    def check(value: object, run: Run) -> None:
        if isinstance(value, str):
            _check_size(
                len(value), min_length, max_length, "character", "characters", run
            )
            if pattern and not pattern.matches(value):
                fail(run, f"must match the pattern {pattern.source}")

    return check


def check_members(
    check: Check, members: Iterable[tuple[str | int, object]], run: Run
) -> None:
    """Applies a check to some of the items or properties of the value in hand."""
    passing = PASSING_CLASS.get(check)
    found, run.faults = run.faults, ()
    run.depth += 1
    for key, member in members:
        if run.depth > MAX_DEPTH:
            raise TooDeep
        if type(member) is not passing:
            check(member, run)
            if run.faults:
                found += take_faults(run, key)
                if len(found) >= MAX_FAULTS:
                    break
    run.depth -= 1
    run.faults = found[:MAX_FAULTS]


def item_matches(check: Check, item: object, run: Run) -> bool:
    descend(run)
    faults = attempt(check, item, run)
    run.depth -= 1
    return not faults


def array_rules(
    *,
    min_items: int = 0,
    max_items: int | None = None,
    prefix_items: Sequence[Check] = (),
    items: Check | None = None,
    contains: Check | None = None,
    min_contains: int = 1,
    max_contains: int | None = None,
    unique_items: bool = False,
) -> Check:
    def check(value: object, run: Run) -> None:
        if not isinstance(value, list):
            return
        if min_items or max_items is not None:
            _check_size(len(value), min_items, max_items, "item", "items", run)
        if prefix_items:
            for item_check, member in zip(prefix_items, enumerate(value)):
                check_members(item_check, (member,), run)
        if items:
            check_members(items, islice(enumerate(value), len(prefix_items), None), run)
        if contains:
            count = sum(item_matches(contains, item, run) for item in value)
            words = 'of the items that "contains" describes'
            if count < min_contains:
                fail(run, f"must have at least {min_contains} {words}")
            elif max_contains is not None and count > max_contains:
                fail(run, f"must have at most {max_contains} {words}")
        if unique_items and len(value) > 1:
            _check_unique(value, run)

    return check


def _check_unique(items: list[object], run: Run) -> None:
    indexes: dict[Hashable, int] = {}
    for index, item in enumerate(items):
        first = indexes.setdefault(identity(item, run), index)
        if first != index:
            fail(run, f"must have unique items, but {first} and {index} are equal")
            return


def object_rules(
    *,
    properties: Mapping[str, Check] = {},
    required: Sequence[str] = (),
    pattern_properties: Sequence[tuple[Pattern, Check]] = (),
    additional_properties: Check | None = None,
    property_names: Check | None = None,
    dependent_required: Mapping[str, Sequence[str]] = {},
    dependent_schemas: Mapping[str, Check] = {},
    min_properties: int = 0,
    max_properties: int | None = None,
) -> Check:
    checks = {
        **properties,
        **{key: anything for key in required if key not in properties},
    }
    named = [
        (key, check, PASSING_CLASS.get(check), key in required)
        for key, check in checks.items()
        if key in required or check is not anything
    ]
    has_rare_rules = bool(
        pattern_properties
        or property_names
        or dependent_required
        or dependent_schemas
        or min_properties
    ) or (max_properties is not None)

    def check(value: object, run: Run) -> None:
        if not isinstance(value, dict):
            return
        # This is `check_members`, written out because most of a run is spent here.
        found, run.faults = run.faults, ()
        run.depth += 1
        for key, member_check, passing, is_required in named:
            if key in value:
                if type(value[key]) is not passing:
                    if run.depth > MAX_DEPTH:
                        raise TooDeep
                    member_check(value[key], run)
                    if run.faults:
                        found += take_faults(run, key)
            elif is_required:
                found += fault_at(key, "is required")
        run.depth -= 1
        if found:
            run.faults = found[:MAX_FAULTS]
        if has_rare_rules or additional_properties:
            check_unnamed(value, run)
        if has_rare_rules:
            check_dependencies(value, run)
            _check_size(
                len(value),
                min_properties,
                max_properties,
                "property",
                "properties",
                run,
            )

    def check_unnamed(value: dict[str, object], run: Run) -> None:
        others = [each for each in value.items() if each[0] not in properties]
        for pattern, member_check in pattern_properties:
            matching = [each for each in value.items() if pattern.matches(each[0])]
            check_members(member_check, matching, run)
            others = [each for each in others if not pattern.matches(each[0])]
        if additional_properties:
            check_members(additional_properties, others, run)
        if property_names:
            for key in value:
                for message, _, _ in attempt(property_names, key, run)[:1]:
                    record(run, fault_at(key, f"has a name that {message}"))

    def check_dependencies(value: dict[str, object], run: Run) -> None:
        for key, others in dependent_required.items():
            for other in others:
                if key in value and other not in value:
                    record(run, fault_at(other, f"is required beside {show(key)}"))
        for key, dependent in dependent_schemas.items():
            if key in value:
                dependent(value, run)

    return check
