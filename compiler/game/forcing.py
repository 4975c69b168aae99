"""Graphs of the edges that one side can force. A closure in one does many rounds of a game at once."""

from attrs import evolve

from ..logic.bdd import Bdd, and_exists
from .graph import Graph
from .predecessor import Predecessor
from .relation import Relation, conjunct


def forced_by_team(control: Predecessor, moves: Bdd) -> Graph:
    """The edges of those moves that have just one outcome."""
    system, manager = control.system, control.system.manager
    outcomes, after = control.outcomes.product(moves, frozenset()), manager.cube(system.next)
    for bit in map(manager.variable, sorted(system.next)):
        moves &= ~(and_exists(outcomes, bit, after) & and_exists(outcomes, ~bit, after))
    return _graph(control, control.states(moves & outcomes))


def forced_on_team(control: Predecessor, moves: Bdd) -> Graph:
    """The edges that the others can make, whichever of the moves the team makes."""
    avoiding = moves & ~control.outcomes.product(moves, frozenset())
    return _graph(control, control.states(moves) & ~control.states(avoiding))


def _graph(control: Predecessor, edges: Bdd) -> Graph:
    system = control.system
    return evolve(system.graph, edges=Relation(system.manager, [conjunct(edges)]), solos=(), aim=None)
