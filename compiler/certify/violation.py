"""`Violation`: why machines were refused."""

from collections.abc import Callable
from enum import StrEnum
from functools import cached_property

from attrs import frozen

from ..game.traces import Trace


class Guarantee(StrEnum):
    LOCAL = "local"
    FOLLOWING_WINS = "following wins"
    HONEST = "acceptance is honest"
    PAID_ONCE = "paid once"
    PATIENT = "patient"
    STABLE = "stable"
    COMPLETE = "complete"
    NEVER_GIVES_UP = "never gives up"


@frozen(eq=False, repr=False, slots=False)
class Violation:
    guarantee: Guarantee
    cause: str
    find_trace: Callable[[], Trace] | None = None  # A search that only wants yes or no does not pay for it.

    @cached_property
    def trace(self) -> Trace | None:
        return self.find_trace() if self.find_trace else None

    def __str__(self) -> str:
        number = list(Guarantee).index(self.guarantee) + 1
        return f"guarantee {number} ({self.guarantee}) is broken: {self.cause}"
