"""Tells safety, finishing and ongoing goals apart, by the shape of their automata."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from ....runtime.machine import Kind
from ...base.recursion import deeply_recursive
from .automaton import Acceptance, Either, Fin, Inf, Monitor, Part

# What a condition asks of a run. "start" is settled by the first state, and "soon" after a few; "both"
# is something to achieve together with something to keep.
Demand = Literal["start", "soon", "keep", "achieve", "both", "repeat"]


def kind_of(monitor: Monitor) -> Kind:
    demand = demand_of(monitor.acceptance, monitor.parts)
    return "ongoing" if demand == "repeat" else "safety" if demand in ("keep", "start") else "finishing"


@deeply_recursive
def demand_of(acceptance: Acceptance, parts: Sequence[Part]) -> Demand:
    if isinstance(acceptance, Inf | Fin):
        return _demand_of_part(parts[acceptance.mark], isinstance(acceptance, Inf))
    demands: set[Demand] = {demand_of(member, parts) for member in acceptance.members}
    demands.discard("start")
    alternatives = isinstance(acceptance, Either)
    if "achieve" in demands or (alternatives and len(demands) > 1):
        demands.discard("soon")
    # Of alternatives, one may look done and then be spoilt while another is still open.
    if "repeat" in demands or (alternatives and (len(demands) > 1 or "both" in demands)):
        return "repeat"
    if len(demands) > 1:
        return "both"
    return demands.pop() if demands else "start"


def _demand_of_part(part: Part, wants_marks: bool) -> Demand:
    sinks = {part.sink(False), part.sink(True)}
    undecided = {
        state: [edge for edge in edges if edge.target not in sinks]
        for state, edges in enumerate(part.edges)
        if state not in sinks
    }

    def can_linger(*marks: bool) -> bool:
        targets = {
            state: [e.target for e in edges if e.marked in marks] for state, edges in undecided.items()
        }
        try:
            TopologicalSorter(targets).prepare()
        except CycleError:
            return True
        return False

    if not can_linger(False, True):
        return "soon" if len(undecided) > 1 else "start"
    if not can_linger(False):
        return "keep" if wants_marks else "achieve"
    if not any(edge.marked for edges in undecided.values() for edge in edges):
        return "achieve" if wants_marks else "keep"
    return "repeat"
