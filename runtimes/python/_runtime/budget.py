"""Whatever a server keeps for a caller is counted against a budget, so that it is refused in time."""

import re
from collections import Counter
from collections.abc import Generator, Hashable
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Final, Literal

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import principal_components
from pydantic_core import to_json

KIB: Final = 1024
MIB: Final = 1024 * KIB

Shortage = Literal["caller", "server"]
"""Whose limit stands in the way."""

_STRING: Final = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)

_WEIGHTS: Final = {b"{": 80, b"[": 80, b":": 100, b",": 40}
"""About what CPython needs for an object, an array, a property and an item."""


def weigh_json(text: bytes | bytearray) -> int:
    """About how many bytes a JSON text takes once it is parsed. The text need not be valid.

    Its length alone would mislead: 4 MB of `{},` become 100 MB.
    """
    structure = _STRING.sub(b"", text)
    marks = sum(structure.count(mark) * weight for mark, weight in _WEIGHTS.items())
    return len(text) + marks


def weigh_value(value: object) -> int:
    """About how many bytes a JSON value takes."""
    return weigh_json(to_json(value))


def identify_caller() -> Hashable:
    """Who sent the request in hand, as the SDK tells the owners of sessions apart. None without a token."""
    token = get_access_token()
    return None if token is None else principal_components(token)


@dataclass
class Budget:
    """An amount that all callers share. One caller may hold a quarter of it."""

    total: int
    small: int
    """Callers without a token cannot be told apart. Their leases up to this size need only fit the total."""
    used: int = field(default=0, init=False)
    used_by: Counter[Hashable] = field(default_factory=Counter, init=False)

    @property
    def share(self) -> int:
        """How much one caller may hold."""
        return self.total // 4


@dataclass(eq=False)
class Lease:
    """The part of a budget that one thing holds, such as a request or a session."""

    budget: Budget
    caller: Hashable = field(default_factory=identify_caller)
    size: int = field(default=0, init=False)
    _holders: int = field(default=0, init=False)

    def grow(self, amount: int) -> Shortage | None:
        """Takes more, unless that would pass a limit."""
        budget = self.budget
        has_share = self.caller is not None or self.size + amount > budget.small
        # However small the budget, a caller that holds nothing may have one thing.
        held = budget.used_by[self.caller]
        if has_share and held > 0 and held + amount > budget.share:
            return "caller"
        if budget.used + amount > budget.total:
            return "server"
        self.add(amount)
        return None

    def add(self, amount: int) -> None:
        """Takes more whatever the limits, or gives some back."""
        self.size += amount
        self._count(amount)

    def release(self) -> None:
        """Gives it all back."""
        self.add(-self.size)

    @contextmanager
    def held(self) -> Generator[None]:
        """Counts the lease for as long as any such block is open."""
        self._holders += 1
        if self._holders == 1:
            self._count(self.size)
        try:
            yield
        finally:
            self._holders -= 1
            if self._holders == 0:
                self._count(-self.size)

    def _count(self, amount: int) -> None:
        self.budget.used += amount
        self.budget.used_by[self.caller] += amount
        if self.budget.used_by[self.caller] == 0:
            del self.budget.used_by[self.caller]
