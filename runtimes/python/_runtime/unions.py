"""Unions. The branches are narrowed by the value's type, then by tags, and the rest are tried."""

from __future__ import annotations

from .checks import among, must_be
from .rules import object_rules
from .run import Check, Fault, Issue, Run, attempt, fail, record
from .values import identity, json_type

_MAX_SUMMARY = 300


def by_type(**checks: Check) -> Check:
    """Takes a check for each JSON type that is allowed."""

    def check(value: object, run: Run) -> None:
        chosen = checks.get(json_type(value) or "")
        if chosen:
            chosen(value, run)
        else:
            fail(run, must_be(list(checks)))

    return check


def by_tag(
    tag: str,
    *cases: tuple[object, Check],
    absent: Check | None = None,
    otherwise: Check | None = None,
) -> Check:
    """Takes a check for each value of an object's tag. Without `otherwise`, any other is the issue."""
    checks = {identity(constant, Run()): check for constant, check in cases}
    unknown = otherwise or object_rules(
        properties={tag: among(*(constant for constant, _ in cases))}, required=[tag]
    )

    def check(value: object, run: Run) -> None:
        if not isinstance(value, dict) or tag not in value:
            (absent or unknown)(value, run)
        elif isinstance(found := value[tag], str):
            checks.get(found, unknown)(value, run)
        elif isinstance(found, (dict, list)):
            unknown(value, run)
        else:
            checks.get(identity(found, run), unknown)(value, run)

    return check


def any_of(*branches: Check) -> Check:
    def check(value: object, run: Run) -> None:
        failures = []
        for branch in branches:
            faults = attempt(branch, value, run)
            if not faults:
                return
            failures.append(faults)
        _blame_closest(failures, run)

    return check


def one_of(*branches: Check) -> Check:
    def check(value: object, run: Run) -> None:
        outcomes = [attempt(branch, value, run) for branch in branches]
        passed = outcomes.count(())
        if passed == 0:
            _blame_closest(outcomes, run)
        elif passed > 1:
            fail(run, f"must match one alternative, not {passed}")

    return check


def _blame_closest(failures: list[tuple[Fault, ...]], run: Run) -> None:
    """Reports the branch that the value was most likely meant for.

    If that is unclear, it reports the first complaint of each.
    """
    closest = min(failures, key=_distance)
    tied = [faults[0] for faults in failures if _distance(faults) == _distance(closest)]
    complaints = dict.fromkeys(str(Issue(message, path)) for message, path, _ in tied)
    if len(complaints) == 1:
        record(run, closest)
        return
    summary = f"must match an alternative: {', or '.join(complaints)}"
    if len(summary) > _MAX_SUMMARY:
        summary = f"{summary[:_MAX_SUMMARY]}…"
    record(run, ((summary, (), -_distance(closest)[0]),))


def _distance(faults: tuple[Fault, ...]) -> tuple[int, int]:
    return -min(reach for _, _, reach in faults), len(faults)
