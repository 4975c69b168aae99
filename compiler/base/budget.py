"""The time that a piece of work may take, and a record of the stage that it is in."""

import math
import time
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar

from attrs import Factory, define

OUT_OF_TIME = "the time limit was reached"
OUT_OF_MEMORY = "the memory limit was reached"


class LimitError(Exception):
    """A bound on time, memory or size ended the work, so the verdict is `unknown`."""


@define
class Budget:
    """Another thread may read `stages` to show progress, or call `stop`."""

    deadline: float = math.inf
    stages: list[str] = Factory(list[str])
    seconds_by_stage: dict[str, float] = Factory(dict[str, float])
    outer: "Budget | None" = None
    stopped: str | None = None

    def stop(self, reason: str) -> None:
        """Ends the work under this budget, nested limits included, at its next checkpoint."""
        self.stopped = reason


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextmanager
def time_limit(seconds: float | None) -> Generator[Budget]:
    """Bounds the work inside. A nested limit can only shorten the one around it."""
    outer = _current.get() or Budget()
    deadline = outer.deadline if seconds is None else min(outer.deadline, time.monotonic() + seconds)
    budget = Budget(deadline, outer.stages, outer.seconds_by_stage, outer)
    token = _current.set(budget)
    try:
        yield budget
    finally:
        _current.reset(token)


def checkpoint() -> None:
    """Every loop that can run for long calls this."""
    budget = _current.get()
    if budget and time.monotonic() > budget.deadline:
        raise LimitError(OUT_OF_TIME)
    while budget:
        if budget.stopped:
            raise LimitError(budget.stopped)
        budget = budget.outer


@contextmanager
def stage(name: str) -> Generator[None]:
    """Names the work inside. Time in a nested stage counts for that stage alone."""
    budget = _current.get() or Budget()
    seconds = budget.seconds_by_stage
    budget.stages.append(name)
    started = time.monotonic()
    try:
        yield
    finally:
        spent = time.monotonic() - started
        budget.stages.pop()
        seconds[name] = seconds.get(name, 0.0) + spent
        for outer in budget.stages[-1:]:
            seconds[outer] = seconds.get(outer, 0.0) - spent
