"""Where a goal can still be met, if everyone helps."""

from ..logic.bdd import Bdd, within
from .cycles import Cycles
from .goal_product import Goal
from .system import System


def winnable(system: System, goal: Goal, states: Bdd) -> Bdd:
    """Those of `states` from which some fair run meets the goal. `system` holds the goal's automata."""
    undecided = states & ~goal.won & ~goal.lost
    found = goal.won
    if undecided.satisfiable():
        region = system.graph.closure(undecided, ~goal.lost)
        found = system.graph.closure(goal.won, region, backward=True)
        ends = region & ~found if goal.kind == "ongoing" else region & ~found & goal.achieved
        hulls = Cycles(system, ends).hulls(goal.acceptance, goal.marks)
        while ends.satisfiable() and not within(undecided, found) and (hull := next(hulls, None)):
            found = system.graph.closure(found | hull.states, region, backward=True)
    return states & (found | goal.won)
