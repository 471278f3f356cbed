"""One run of a validator, and the issues that it finds."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

MAX_DEPTH = 512
MAX_FAULTS = 100

Path: TypeAlias = tuple[str | int, ...]


class Issue(NamedTuple):
    """One thing that is wrong with a value. `path` leads from the root to the place."""

    message: str
    path: Path

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path)) or 'it'} {self.message}"


Fault: TypeAlias = tuple[str, Path, int]
"""A message, a path, and how far into the value the check came.

That is two for each level entered, and one for a missing key.
"""


class Run:
    """The state of one call to `issues_of`."""

    __slots__ = ("depth", "faults", "identities", "outcomes")

    def __init__(self) -> None:
        self.depth = 0
        # What is wrong with the value in hand. Outcomes are shared, so it is a tuple.
        self.faults: tuple[Fault, ...] = ()
        self.identities: dict[object, int] = {}
        self.outcomes: dict[object, tuple[Fault, ...]] = {}


Check: TypeAlias = Callable[[object, Run], None]
"""Tells the run what is wrong with a value."""


class TooDeep(Exception):
    """Ends the whole run. A mere fault would count as success under `not`."""


def record(run: Run, faults: tuple[Fault, ...]) -> None:
    run.faults = (run.faults + faults)[:MAX_FAULTS]


def fail(run: Run, message: str) -> None:
    """Rejects the value in hand."""
    record(run, ((message, (), 0),))


def fault_at(key: str, message: str) -> tuple[Fault, ...]:
    """The fault of a key that is missing or has a wrong name."""
    return ((message, (key,), 1),)


def take_faults(run: Run, key: str | int) -> tuple[Fault, ...]:
    """Takes the faults of a member from the run, as faults of its container."""
    faults, run.faults = run.faults, ()
    return tuple([(text, (key, *path), reach + 2) for text, path, reach in faults])


def attempt(check: Check, value: object, run: Run) -> tuple[Fault, ...]:
    """Runs a check apart, and returns its faults."""
    outer, run.faults = run.faults, ()
    check(value, run)
    faults, run.faults = run.faults, outer
    return faults


def descend(run: Run) -> None:
    run.depth += 1
    if run.depth > MAX_DEPTH:
        raise TooDeep


def issues_of(check: Check, value: object) -> list[Issue]:
    """What is wrong with a value, with one issue for each path."""
    run = Run()
    try:
        try:
            check(value, run)
        except RecursionError:
            run = _run_with_more_stack(check, value)
    except TooDeep:
        return [Issue(f"must not be nested more than {MAX_DEPTH} levels deep", ())]
    except RecursionError:
        return [Issue("could not be read", ())]
    if not run.faults:
        return []
    by_path: dict[Path, Issue] = {}
    for message, path, _ in run.faults:
        by_path.setdefault(path, Issue(message, path))
    return list(by_path.values())


_recursion_limit = threading.Lock()


def _run_with_more_stack(check: Check, value: object) -> Run:
    """Python's own limit ends a run well before `MAX_DEPTH`.

    From 3.11 on, calls between Python functions take no C stack, so it is safe to raise.
    """
    run = Run()
    with _recursion_limit:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + 20 * MAX_DEPTH)
        try:
            check(value, run)
        finally:
            sys.setrecursionlimit(limit)
    return run
