"""Gives each call its context, and chooses where its work runs."""

import gc
import time
from collections.abc import Callable

from attrs import evolve

from ..base.context import current, new_call
from ..base.effort import Effort
from .job import Job, Standing
from .report import Report
from .supervisor import CommandLimits, Limits

_SECONDS_WORTH_A_COLLECTION = 1


def call(
    work: Callable[[Job], None],
    goal: str | None,
    limits: float | Limits | None,
    effort: float | Effort | None,
) -> Report:
    """`work` is pickled if it has a limit, since only a process of its own can be ended at any moment."""
    standing = Standing((goal or "goal",))
    if isinstance(limits, CommandLimits):
        job = Job(standing)

        def show(stages: tuple[str, ...]) -> None:
            limits.found(job.standing.report)
            if limits.progress:
                limits.progress(stages)

        return job.conduct(work, evolve(limits, progress=show))

    limits = limits if isinstance(limits, Limits) else Limits(limits)
    if not (effort is None or isinstance(effort, Effort)):
        effort = current().effort.scaled(effort)
    started = time.monotonic()
    with new_call(effort, limits.memory).entered():
        if limits.seconds is not None or limits.memory:
            from .child import conduct_in_child

            return conduct_in_child(work, standing, limits)
        report = Job(standing).conduct(work, limits)
    if time.monotonic() - started > _SECONDS_WORTH_A_COLLECTION:
        gc.collect()  # Or a cycle could keep gigabytes of diagrams.
    return report
