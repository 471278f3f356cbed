"""`unevaluatedItems` and `unevaluatedProperties`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .rules import check_members, item_matches
from .run import Check, Run, attempt
from .values import Pattern


@dataclass(frozen=True, kw_only=True)
class Cover:
    """The members of a value that the schemas beside the keyword evaluate."""

    everything: bool = False
    names: Sequence[str] = ()
    patterns: Sequence[Pattern] = ()
    leading: int = 0
    contains: Sequence[Check] = ()
    branches: Sequence[tuple[Check, bool, Cover]] = ()
    """More covers, each of which counts only if the value passes a check, or only if it fails."""


def _covers(cover: Cover, value: object, run: Run) -> list[Cover]:
    """The covers that count for a value."""
    covers = [cover]
    for test, holds, inner in cover.branches:
        if bool(attempt(test, value, run)) != holds:
            covers += _covers(inner, value, run)
    return covers


def _can_tell(cover: Cover, run: Run) -> bool:
    # A branch with a mistake in it covers nothing, and its members would all be blamed.
    return not (cover.branches and run.faults)


def unevaluated_items(others: Check, cover: Cover) -> Check:
    def check(value: object, run: Run) -> None:
        if not isinstance(value, list) or not _can_tell(cover, run):
            return
        covers = _covers(cover, value, run)
        if any(each.everything for each in covers):
            return
        tests = [test for each in covers for test in each.contains]
        members = [
            (index, value[index])
            for index in range(max(each.leading for each in covers), len(value))
            if not any(item_matches(test, value[index], run) for test in tests)
        ]
        check_members(others, members, run)

    return check


def unevaluated_properties(others: Check, cover: Cover) -> Check:
    def check(value: object, run: Run) -> None:
        if not isinstance(value, dict) or not _can_tell(cover, run):
            return
        keys = list(value)
        for each in _covers(cover, value, run):
            if each.everything:
                return
            keys = [
                key
                for key in keys
                if key not in each.names
                and not any(pattern.matches(key) for pattern in each.patterns)
            ]
        check_members(others, [(key, value[key]) for key in keys], run)

    return check
