"""Whatever a server keeps for a caller is counted against a budget, so that it is refused in time."""

import re
import time
from collections.abc import Generator, Hashable
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from typing import Final, Literal

import anyio
from mcp import MCPError
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import principal_components
from mcp_types import INTERNAL_ERROR
from pydantic_core import to_json

KIB: Final = 1024
MIB: Final = 1024 * KIB

Shortage = Literal["caller", "server"]
"""Whether a caller's own share is used up, or the whole budget."""

_STRING: Final = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)

_WEIGHTS: Final = {b"{": 80, b"[": 80, b":": 100, b",": 40}
"""About what CPython needs for an object, an array, a field and an item."""


def weigh_json(text: bytes | bytearray) -> int:
    """Estimates how many bytes a JSON text takes once it is parsed. The text need not be valid.

    Its length alone would mislead: 4 MB of `{},` become 100 MB.
    """
    structure = _STRING.sub(b"", text)
    marks = sum(structure.count(mark) * weight for mark, weight in _WEIGHTS.items())
    return len(text) + marks


def weigh_value(value: object) -> int:
    """Estimates how many bytes a JSON value takes."""
    return weigh_json(to_json(value))


def identify_caller() -> Hashable:
    """Identifies who sent the request in hand, in the way that the SDK tells the owners of sessions apart.

    It returns None if the request has no token.
    """
    token = get_access_token()
    return None if token is None else principal_components(token)


@dataclass
class Budget:
    """An amount that all callers share. One caller may hold a quarter of it."""

    total: int
    small: int
    """Callers without a token cannot be told apart. Their leases up to this size need only fit the total."""
    per_caller: int | None = None
    """How much one caller may hold, if that is not a quarter."""
    used: int = field(default=0, init=False)
    used_by: dict[Hashable, int] = field(default_factory=dict, init=False)

    @property
    def share(self) -> int:
        """How much one caller may hold."""
        return self.total // 4 if self.per_caller is None else self.per_caller


@dataclass(eq=False)
class Lease:
    """The part of a budget that one thing holds, such as a request or a session."""

    budget: Budget
    caller: Hashable = field(default_factory=identify_caller)
    size: int = field(default=0, init=False)
    _holders: int = field(default=0, init=False)

    def grow(self, amount: int) -> Shortage | None:
        """Adds to the lease. If that would pass a limit, it adds nothing and returns whose limit it is."""
        budget = self.budget
        has_share = self.caller is not None or self.size + amount > budget.small
        # However small the budget, a caller that holds nothing may have one thing.
        held = budget.used_by.get(self.caller, 0)
        if has_share and held > 0 and held + amount > budget.share:
            return "caller"
        if budget.used + amount > budget.total:
            return "server"
        self.add(amount)
        return None

    def add(self, amount: int) -> None:
        """Adds to the lease without a check of the limits. A negative amount gives some back."""
        self.size += amount
        self._count(amount)

    def release(self) -> None:
        """Gives the whole lease back to the budget."""
        self.add(-self.size)

    def hold(self) -> None:
        """Counts the lease until each holder has let go of it."""
        self._holders += 1
        if self._holders == 1 and self.size:
            self._count(self.size)

    def let_go(self) -> None:
        """Undoes one `hold`."""
        self._holders -= 1
        if self._holders == 0:
            self._count(-self.size)

    @contextmanager
    def held(self) -> Generator[None]:
        """Holds the lease for a block."""
        self.hold()
        try:
            yield
        finally:
            self.let_go()

    def _count(self, amount: int) -> None:
        budget = self.budget
        budget.used += amount
        if held := budget.used_by.pop(self.caller, 0) + amount:
            budget.used_by[self.caller] = held


class SubscriptionLimits:
    """Counts subscriptions, gives a verified caller a share of them, and ends each when its token expires."""

    def __init__(self, most: int = 1024, per_caller: int | None = None) -> None:
        self._budget = Budget(most, small=1, per_caller=per_caller)

    @contextmanager
    def hold(self) -> Generator[None]:
        """Surrounds the serving of one `subscriptions/listen`."""
        lease = Lease(self._budget)
        if lease.grow(1):
            raise MCPError(
                INTERNAL_ERROR, "Subscription limit reached", {"reason": "limit"}
            )
        token = get_access_token()
        seconds = token.expires_at - time.time() if token and token.expires_at else inf
        try:
            with anyio.move_on_after(seconds):
                yield
                return
        finally:
            lease.release()
        message = "The subscription's token has expired"
        raise MCPError(INTERNAL_ERROR, message, {"reason": "token_expired"})
