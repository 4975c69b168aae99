"""Where a goal can still be met, if everyone helps and chance is kind."""

from collections.abc import Sequence

from ..logic.bdd import Bdd, within
from ..logic.ltl.automaton import Acceptance
from .cycles import Cycles
from .goal_product import Goal
from .system import System


def winnable(system: System, goal: Goal, states: Bdd, *, is_closed: bool = False) -> Bdd:
    """Those of `states` from which some fair run meets the goal. `system` holds the goal's automata.

    `is_closed` says that the goal is lost in none of the states, and by every step that leaves them.
    """
    undecided = states & ~goal.won & ~goal.lost
    found = goal.won
    if undecided.satisfiable():
        region = states if is_closed else system.graph.closure(undecided, ~goal.lost)
        found = system.graph.closure(goal.won, region, backward=True)
        rest = region & ~found
        if goal.kind == "ongoing" or (rest & goal.achieved).satisfiable():
            found |= accepted_from(system, goal.acceptance, goal.marks, undecided & rest, rest)
    return states & (found | goal.won)


def accepted_from(
    system: System, acceptance: Acceptance, marks: Sequence[Bdd], states: Bdd, region: Bdd
) -> Bdd:
    """Those of `states` from which some fair run is accepted that stays in the region."""
    found = system.manager.false
    hulls = Cycles(system, region, by_luck=True).hulls(acceptance, marks)
    while not within(states, found) and (hull := next(hulls, None)):
        found = system.graph.closure(found | hull.states, region, backward=True)
    return states & found
