"""The search for a fair run, of any actions, that meets the goal and is not paid."""

from itertools import islice

from attrs import evolve

from ..game.cycles import Cycles, FairHull
from ..game.goal_product import accepts_at_rest
from ..game.traces import Trace, lasso
from ..logic.bdd import Bdd, within
from ..logic.ltl.acceptance import both, clauses_of, complement
from ..logic.ltl.automaton import Inf
from .product import Product

_EARLY_STEPS = 5


def unpaid_success(product: Product) -> Trace | None:
    """An episode ends when finishing machines all accept, so what they do after that does not count."""
    inside, free = ~product.goal.lost, product.free
    if product.finishes:
        inside &= ~product.all_in(product.accepting)
    early = _early_failure(product, inside) if product.kind == "ongoing" else None
    if not (hull := early or _unpaid(product, inside)):
        return None
    staying = free.restricted([free.primed(inside)])
    if early or not product.has_guessed:
        return lasso(staying, hull, free.initial & inside)
    if path := product.replayed(hull.states, inside):
        rest = lasso(staying, hull, path.end)
        return evolve(rest, prefix=(*path.prefix, *rest.prefix))
    product.stop_guessing()
    return unpaid_success(product)


def _unpaid(product: Product, inside: Bdd) -> FairHull | None:
    goal, states = product.goal, product.reached(inside)
    marks, recurs = product.marks(product.accepting)
    wanted = goal.acceptance
    if product.kind == "ongoing":
        # A machine that accepts wherever some conjunct of the goal is met needs no search.
        needed = [states & marks[each.mark] for each in clauses_of(wanted) if isinstance(each, Inf)]
        doubtful = [each for each in recurs if not any(within(met, marks[each.mark]) for met in needed)]
        if not doubtful:
            return None
        wanted = both([wanted, complement(both(doubtful))])
    else:
        states &= goal.achieved & ~product.all_in(product.accepting)
    return product.cycles_in(states).find(wanted, marks) if states.satisfiable() else None


def _early_failure(product: Product, inside: Bdd) -> FairHull | None:
    """Where a machine fails in the first steps, and the goal is then met. Most incomplete ones do."""
    system, goal = product.unhurried, product.goal
    for layer in islice(system.graph.layers(system.initial, inside), _EARLY_STEPS):
        if (failed := layer & ~product.alive).satisfiable():
            still = Cycles(system, failed & accepts_at_rest(system.manager, goal.acceptance, goal.marks))
            if still.resting.satisfiable():
                return still.find(goal.acceptance, goal.marks)
    return None
