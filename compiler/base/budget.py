"""The time and the work that a search may take, and a record of the stage that it is in."""

import math
import time
from collections.abc import Generator
from contextlib import contextmanager

from attrs import evolve

from .context import Budget, current

OUT_OF_TIME = "the time limit was reached"
OUT_OF_MEMORY = "the memory limit was reached"
OUT_OF_WORK = "the work that `--effort` allows was done"

_WORK_OF_A_CHECKPOINT = 100


class LimitError(Exception):
    """A bound on time, memory or size ended the work, so the verdict is `unknown`."""


@contextmanager
def time_limit(seconds: float | None, *, work: float = math.inf) -> Generator[Budget]:
    """Bounds what is done inside. A nested limit can only shorten the one around it."""
    context = current()
    outer = context.budget
    deadline = outer.deadline if seconds is None else min(outer.deadline, time.monotonic() + seconds)
    budget = Budget(deadline, min(outer.most_work, context.meter.work + work), outer)
    with evolve(context, budget=budget).resumed():
        yield budget


def checkpoint(work: int = 0) -> None:
    """Every loop that can run for long calls this, with any `work` that it has counted itself."""
    context = current()
    budget = context.budget
    context.meter.work += _WORK_OF_A_CHECKPOINT + work
    if time.monotonic() > budget.deadline:
        raise LimitError(OUT_OF_TIME)
    if context.meter.work > budget.most_work:
        raise LimitError(OUT_OF_WORK)
    while budget:
        if budget.stopped:
            raise LimitError(budget.stopped)
        if budget.pause:
            budget.pause()
        budget = budget.outer


@contextmanager
def stage(name: str) -> Generator[None]:
    """Names the work inside. Time in a nested stage counts for that stage alone."""
    meter = current().meter
    seconds = meter.seconds_by_stage
    meter.stages.append(name)
    started = time.monotonic()
    try:
        yield
    finally:
        spent = time.monotonic() - started
        meter.stages.pop()
        seconds[name] = seconds.get(name, 0.0) + spent
        for outer in meter.stages[-1:]:
            seconds[outer] = seconds.get(outer, 0.0) - spent
