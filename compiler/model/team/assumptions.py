"""Moves the assumptions that have no temporal operator into the starting states."""

from bisect import bisect_left

from attrs import evolve

from ...logic.expr import Expr, all_of
from ..ir import Task
from . import errors
from .errors import ErrorLog
from .ranges import StepFinder
from .terms import is_temporal


def with_assumed_start(task: Task, find_step: StepFinder, report: ErrorLog) -> Task:
    at_start = [each for each in task.assumptions if not is_temporal(each.formula)]
    if not at_start:
        return task

    def initial(count: int) -> Expr:
        return all_of((task.initial, *(each.formula for each in at_start[:count])))

    if not report.has_errors and find_step(task, initial(len(at_start))) is None:
        first = bisect_left(range(len(at_start)), True, key=lambda n: find_step(task, initial(n + 1)) is None)
        span = at_start[first].span
        assert span
        alone = all_of((task.initial, *(each.formula for each in at_start if each.span == span)))
        if find_step(task, alone) is None:
            report.error(errors.NO_START, span, others="")
        else:
            report.error(
                errors.NO_START, span, others=" as well as those before it", hint="weaken one of them"
            )
    temporal = tuple(dict.fromkeys(each for each in task.assumptions if is_temporal(each.formula)))
    return evolve(task, initial=initial(len(at_start)), assumptions=temporal)
