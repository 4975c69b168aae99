"""The automata of a goal beside those of what is assumed."""

from attrs import frozen

from .acceptance import substitute
from .automaton import Acceptance, Inf, Monitor


@frozen
class AssumingMonitor(Monitor):
    """It accepts the goal itself. Only runs that also meet `assumed` need be won."""

    assumed: Acceptance


def assuming(goal: Monitor, assumption: Monitor) -> AssumingMonitor:
    moved = {mark: Inf(len(goal.parts) + mark) for mark in range(len(assumption.parts))}
    return AssumingMonitor(
        (*goal.parts, *assumption.parts), goal.acceptance, substitute(assumption.acceptance, moved)
    )
