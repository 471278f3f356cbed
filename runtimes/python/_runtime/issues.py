"""Turns the errors of jsonschema-rs into issues, at the paths that TypeScript gives."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, Protocol, TypeAlias, cast

from jsonschema_rs import ValidationError, Validator
from jsonschema_rs import ValidationErrorKind as Kind

_MAX_ISSUES = 100
_MAX_SUMMARY = 300
_CONSTANTS_SHOWN = 20

# The library makes all of its errors before it gives the first, and each holds
# a copy of a part of the value. These limits keep a large value from costing
# seconds: it gets only its first issue, and fewer levels of unions are entered.
_MAX_COMMAS_FOR_ALL_ISSUES = 1_000
_MAX_CHARACTERS_COPIED = 4_000_000
_MAX_NESTED_UNIONS = 100

Path: TypeAlias = tuple[str | int, ...]


class Issue(NamedTuple):
    """One thing that is wrong with a value. `path` leads from the root to the place."""

    message: str
    path: Path

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path)) or 'it'} {self.message}"


class _Found(NamedTuple):
    issue: Issue
    reach: int
    """How far into the value the check came: two for each level, and one for a missing key."""


class _Document(Protocol):
    def compile(self, location: str) -> Validator: ...
    def read(self, location: str) -> object: ...


def find_issues(
    document: _Document, location: str, value: object, text: str
) -> list[Issue]:
    """The issues of a value that is not valid, one for each path. `text` is its JSON."""
    levels = min(_MAX_NESTED_UNIONS, 2 + _MAX_CHARACTERS_COPIED // len(text))
    is_large = text.count(",") > _MAX_COMMAS_FOR_ALL_ISSUES
    by_path: dict[Path, Issue] = {}
    for issue, _ in _Search(document, value, is_large).find(location, (), levels):
        by_path.setdefault(issue.path, issue)
    return sorted(by_path.values(), key=lambda issue: len(issue.path))


class _Search:
    """One search for the issues of a value."""

    def __init__(self, document: _Document, root: object, is_large: bool) -> None:
        self._document = document
        self._root = root
        self._is_large = is_large
        # Without these, the members of a recursive union would repeat each other's work.
        self._outcomes: dict[tuple[str, Path], list[_Found]] = {}

    def find(self, location: str, path: Path, levels: int) -> list[_Found]:
        """What the schema at a URI finds in the part of the value at a path."""
        if (location, path) not in self._outcomes:
            found = self._explain_all(location, path, levels)
            self._outcomes[location, path] = list(islice(found, _MAX_ISSUES))
        return self._outcomes[location, path]

    def _explain_all(self, location: str, path: Path, levels: int) -> Iterator[_Found]:
        try:
            errors = self._list_errors(location, self._read_value(path))
        except ValueError:
            # The library cannot copy a value that has more than 255 levels.
            yield _place("is not valid, and is nested too deeply to say why", path)
            return
        for error in _drop_consequences(errors):
            yield from self._explain(error, (*path, *error.instance_path), levels)

    def _list_errors(self, location: str, value: object) -> list[ValidationError]:
        validator = self._document.compile(location)
        if not self._is_large:
            return list(validator.iter_errors(value))
        try:
            validator.validate(value)
        except ValidationError as error:
            return [error]
        return []

    def _read_value(self, path: Path) -> object:
        value = self._root
        for key in path:
            value = cast("dict[str | int, object]", value)[key]
        return value

    def _explain(
        self, error: ValidationError, path: Path, levels: int
    ) -> Iterator[_Found]:
        location = error.absolute_keyword_location or ""
        match error.kind:
            case Kind.Required(key):
                yield _place_key("is required", path, key)
            case Kind.PropertyNames(inner):
                message = f"has a name that {_describe(inner)}"
                yield _place_key(message, path, str(inner.instance))
            case Kind.AdditionalProperties(keys):
                for key in keys:
                    yield _place("is not allowed", (*path, key))
            case Kind.UnevaluatedProperties(keys):
                for key in keys:
                    yield from self.find(location, (*path, key), levels - 1)
            case Kind.UnevaluatedItems(unexpected):
                for index in _find_indexes(error.instance, unexpected):
                    yield from self.find(location, (*path, index), levels - 1)
            case Kind.FalseSchema() if members := self._list_members(location):
                yield from self._explain_union(members, path, levels)
            case _:
                yield _place(_describe(error), path)

    def _list_members(self, location: str) -> list[str]:
        """The URIs of a union's members, if this is the `else` that the generator puts beside them."""
        parent, _, keyword = location.rpartition("/")
        if keyword != "else":
            return []
        match self._document.read(parent):
            case {"$comment": "union", "if": dict() as test}:
                ((kind, members),) = cast("dict[str, list[object]]", test).items()
                return [f"{parent}/if/{kind}/{index}" for index in range(len(members))]
            case _:
                return []

    def _explain_union(
        self, members: list[str], path: Path, levels: int
    ) -> list[_Found]:
        """Blames the member that the value was most likely meant for, or else names them all."""
        if levels <= 0:
            return [_place("must match an alternative", path)]
        outcomes = [self.find(member, path, levels - 1) for member in members]
        if passed := outcomes.count([]):
            return [_place(f"must match one alternative, not {passed}", path)]
        closest = min(outcomes, key=_measure_distance)
        distance = _measure_distance(closest)
        complaints = dict.fromkeys(
            str(Issue(found[0].issue.message, found[0].issue.path[len(path) :]))
            for found in outcomes
            if _measure_distance(found) == distance
        )
        if len(complaints) == 1:
            return closest
        summary = f"must match an alternative: {', or '.join(complaints)}"
        if len(summary) > _MAX_SUMMARY:
            summary = f"{summary[:_MAX_SUMMARY]}…"
        return [_Found(Issue(summary, path), -distance[0])]


def _drop_consequences(errors: list[ValidationError]) -> Iterator[ValidationError]:
    """Leaves out the errors that only follow from another one."""
    mistyped = {
        tuple(error.instance_path)
        for error in errors
        if isinstance(error.kind, Kind.Type)
    }
    unevaluated = (Kind.UnevaluatedProperties, Kind.UnevaluatedItems)
    explained: set[Path] = set()
    for error in sorted(errors, key=lambda it: isinstance(it.kind, unevaluated)):
        path = tuple(error.instance_path)
        around = {path[:length] for length in range(len(path) + 1)}
        # Nothing else matters in a value of the wrong type.
        others = around - {path} if isinstance(error.kind, Kind.Type) else around
        if others & mistyped:
            continue
        # A schema that fails evaluates nothing, so all its fields would be blamed too.
        if isinstance(error.kind, unevaluated) and path in explained:
            continue
        explained |= around
        yield error


def _measure_distance(found: list[_Found]) -> tuple[int, int]:
    return -min(reach for _, reach in found), len(found)


def _place(message: str, path: Path) -> _Found:
    return _Found(Issue(message, path), 2 * len(path))


def _place_key(message: str, path: Path, key: str) -> _Found:
    return _Found(Issue(message, (*path, key)), 2 * len(path) + 1)


def _find_indexes(items: object, texts: object) -> list[int]:
    """The library names unevaluated items by their JSON. They are the last ones with that value."""
    wanted = [json.loads(text) for text in cast("list[str]", texts)]
    indexes: list[int] = []
    for index, item in reversed(list(enumerate(cast("list[object]", items)))):
        if wanted and item == wanted[-1]:
            wanted.pop()
            indexes.append(index)
    return indexes[::-1]


_LIMITS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be greater than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} properties",
    "maxProperties": "must have at most {} properties",
    "minContains": 'must have at least {} of the items that "contains" describes',
    "maxContains": 'must have at most {} of the items that "contains" describes',
}


def _describe(error: ValidationError) -> str:
    """The library's own messages quote the value, which may be a secret."""
    match error.kind:
        case Kind.Type(types):
            *others, last = [_add_article(name) for name in types]
            return f"must be {', '.join(others)}{' or ' if others else ''}{last}"
        case Kind.Constant(constant):
            return f"must be {_show(constant)}"
        case Kind.Enum(constants) if constants:
            shown = [_show(each) for each in constants[:_CONSTANTS_SHOWN]]
            more = ", …" if len(constants) > _CONSTANTS_SHOWN else ""
            return f"must be one of {', '.join(shown)}{more}"
        case Kind.Pattern(pattern):
            return f"must match the pattern {pattern}"
        case Kind.BacktrackLimitExceeded():
            return "takes too long to match against its pattern"
        case Kind.UniqueItems():
            return "must have unique items"
        case Kind.Contains():
            return _LIMITS["minContains"].format(1)
        case Kind.Not():
            return 'must not match what "not" describes'
        case kind if kind.name in _LIMITS:
            message = _LIMITS[kind.name].format(kind.value)
            return re.sub(r"(?<= 1 )(\w+?)(ie)?s$", _to_singular, message)
        case _:
            return "is not allowed"


def _to_singular(plural: re.Match[str]) -> str:
    return plural[1] + ("y" if plural[2] else "")


def _add_article(name: str) -> str:
    return name if name == "null" else f"{'an' if name[0] in 'aio' else 'a'} {name}"


def _show(constant: object) -> str:
    return json.dumps(
        constant, ensure_ascii=False, separators=(",", ":"), default=float
    )
