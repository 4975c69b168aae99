"""Warns of machines that are not complete: shows the good run that goes unpaid, and what would help."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Label
from ..model.ir import Query, Run, Task
from ..model.replay import history
from ..model.results import Certificate
from . import run_text
from .wording import listed

_STEPS_AT_EACH_END = 6


class Shortfall(NamedTuple):
    """How some machines go unpaid on a run."""

    names: Sequence[str]
    how: str
    run: Run


def shortfall(certificate: Certificate) -> Shortfall:
    machines, run = certificate.machines or certificate.joint, certificate.unpaid
    assert run, "these machines are complete"
    past = history(machines, run)
    for read, moments in enumerate(past.moments):
        if failed := [name for name, moment in moments.items() if moment.failed]:
            when = f"in step {read - 1}" if read <= len(run.steps) else "as the last steps repeat"
            return Shortfall(
                failed, f"{'fail' if failed[1:] else 'fails'} {when if read else 'at the start'}", run
            )
    if idle := [name for name in machines if not any(each[name].accepting for each in past.recurring)]:
        once = any(each[name].accepting for each in past.moments for name in idle)
        ending = "" if idle[1:] else "s"
        return Shortfall(idle, f"stop{ending} accepting" if once else f"never accept{ending}", run)
    return Shortfall(list(machines), "never accept at once", run)


def incomplete(task: Task, query: Query, certificate: Certificate) -> Diagnostic:
    names, how, run = shortfall(certificate)
    lead = f"this run meets the goal, but the machine{'s' * bool(names[1:])} of {listed(names)} {how}:"
    return Diagnostic(
        "incomplete",
        f"the machines for `{query.name}` are not complete: some runs meet the goal and go unpaid",
        (Label(query.span),) if query.span else (),
        ("\n".join([lead, *_lines(task, run)]),),
        severity="warning",
    )


def _lines(task: Task, run: Run) -> Iterator[str]:
    steps = [
        f"step {number}: {run_text.choices_text(task, step)} -> {run_text.changes_text(step.state, after)}"
        for number, (step, after) in enumerate(run_text.with_next_states(run))
        if after is not None
    ]
    if len(steps) > 2 * _STEPS_AT_EACH_END + 1:
        gap = f"... {len(steps) - 2 * _STEPS_AT_EACH_END} more steps, which `--json` has"
        steps[_STEPS_AT_EACH_END:-_STEPS_AT_EACH_END] = [gap]
    yield f"start: {run_text.state_text(run.steps[0].state)}"
    yield from steps
    yield run_text.cycle_text(run)
