"""Says whether a graph has an accepted cycle, with no step backward.

A step back from some states of many machines passes through every combination of their earlier states, and
nearly all of those are unreachable. So this is the fixpoint of `cycles` on the reversed graph: it keeps the
states that come after every set which must recur. It knows no fairness, and gives no run.
"""

from collections.abc import Sequence

from ..base.recursion import deeply_recursive
from ..logic.bdd import Bdd, meets, within
from ..logic.ltl.acceptance import assume, both, clauses_of, marks_of
from ..logic.ltl.automaton import Acceptance, Either, Fin
from .cycles import as_pair
from .graph import Graph, last


@deeply_recursive
def has_cycle(graph: Graph, states: Bdd, acceptance: Acceptance, marks: Sequence[Bdd]) -> bool:
    """Among these states."""
    if not states.satisfiable():
        return False
    met = {mark: meets(states, marks[mark]) for mark in marks_of(acceptance)}
    known = {mark: is_met for mark, is_met in met.items() if not is_met or within(states, marks[mark])}
    clauses = clauses_of(acceptance := assume(acceptance, known))
    if avoided := [marks[clause.mark] for clause in clauses if isinstance(clause, Fin)]:
        return has_cycle(graph, states & ~graph.manager.any_of(avoided), acceptance, marks)
    pairs = {clause: as_pair(graph.manager, clause, marks) for clause in clauses}
    choices = [clause for clause in clauses if isinstance(clause, Either) and not pairs[clause]]
    if not choices:
        return _answered(graph, states, list(filter(None, pairs.values()))).satisfiable()
    others = [clause for clause in clauses if clause is not choices[0]]
    return any(has_cycle(graph, states, both([case, *others]), marks) for case in choices[0].members)


def _answered(graph: Graph, states: Bdd, pairs: Sequence[tuple[Bdd, Bdd]]) -> Bdd:
    """The most states that each follow another, and in which each trigger comes after its response."""
    while True:
        states = last(graph.shrinking(states, backward=False), states)
        kept = (states & (~trigger | graph.closure(response, states)) for trigger, response in pairs)
        # It starts over after each change, as the first pairs are the likeliest to remove all.
        if not (fewer := next((each for each in kept if each != states), None)):
            return states
        states = fewer
