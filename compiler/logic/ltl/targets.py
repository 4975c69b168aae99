"""Goals that only ask for some state."""

from ..expr import TRUE, Expr, any_of, negate
from .automaton import Inf, MarkedEdge, Monitor, Part


def awaiting(target: Expr) -> Part:
    """The automaton of `F target`."""
    waiting = (MarkedEdge(target, 1, True), MarkedEdge(negate(target), 0, False))
    return Part((waiting, (MarkedEdge(TRUE, 1, True),)))


def awaited(part: Part) -> Expr | None:
    """The target, if it is such an automaton."""
    if len(part.edges) != 2 or part.sink(True) != 1 or any(e.marked and not e.target for e in part.edges[0]):
        return None
    return any_of(edge.guard for edge in part.edges[0] if edge.target)


def target_of(monitor: Monitor) -> Expr | None:
    return awaited(monitor.parts[0]) if monitor.acceptance == Inf(0) and len(monitor.parts) == 1 else None
