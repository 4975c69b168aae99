"""The search for a fair run, of any actions, that meets the goal and is not paid."""

from itertools import islice

from ..base.context import current
from ..game.cycles import Cycles, FairHull
from ..game.traces import Trace, lasso, path_to, steps_along, way_to
from ..logic.bdd import Bdd, meets, within
from ..logic.ltl.acceptance import both, clauses_of, complement
from ..logic.ltl.automaton import Inf
from .product import Product

_EARLY_STEPS = 5
_GROWTH = 4  # Of the states, between two searches for a cycle.


def unpaid_success(product: Product) -> Trace | None:
    """An episode ends when finishing machines all accept, so what they do after that does not count."""
    inside, free = ~product.goal.lost, product.free
    if product.finishes:
        inside &= ~product.all_in(product.accepting)
    if (product.kind == "ongoing" or product.may_guess) and (trace := _early_failure(product, inside)):
        return trace
    if not (hull := _unpaid(product, inside)):
        return None
    staying = free.restricted([free.primed(inside)])
    if not product.has_guessed:
        return lasso(staying, hull, free.initial & inside)
    if path := _replayed(product, hull.states, inside):
        return path.then(lasso(staying, hull, path.end))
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


def _early_failure(product: Product, inside: Bdd) -> Trace | None:
    """A machine fails in the first steps, and the goal is then met. Most incomplete ones show it so."""
    if not any(row.failed for table in product.tables for row in table.rows):
        return None
    system, game, goal = product.unhurried, product.machineless, product.goal
    unseen = ~goal.lost
    for layer in islice(system.graph.layers(system.initial, inside), _EARLY_STEPS):
        failed = layer & ~product.alive
        if (starts := product.without_machines(failed) & unseen).satisfiable():
            hull, later = _near_success(product, starts, unseen)
            if hull:
                rest = lasso(game, hull, starts)
                free, start = product.free, game.one_of((*rest.prefix, rest.end)[0])
                staying = free.restricted([free.primed(inside)])
                return path_to(staying, failed & start, free.initial & inside).then(rest)
            unseen &= ~later
    return None


def _near_success(product: Product, starts: Bdd, inside: Bdd) -> tuple[FairHull | None, Bdd]:
    """Cycles after `starts` that meet the goal, and the states that were searched. Any cycle will do."""
    game, goal, later = product.machineless, product.goal, starts
    most = current().effort.nodes_before_seeking_cycles
    for later in game.graph.growing(starts, inside):
        if (size := later.node_count()) > most:
            if hull := Cycles(game, later).find(goal.acceptance, goal.marks):
                return hull, later
            most = _GROWTH * size
    return Cycles(game, later).find(goal.acceptance, goal.marks), later


def _replayed(product: Product, target: Bdd, inside: Bdd) -> Trace | None:
    """A path that is found without the machines, if it also leads there with them."""
    game = product.machineless
    way = way_to(game, game.graph, game.initial, *map(product.without_machines, (target, inside)))
    state = product.free.initial & inside & way[0] if way else game.manager.false
    for after in way[1:]:
        state = product.unhurried.graph.after(state & game.primed(after)) & inside
    return Trace(tuple(steps_along(game, way)), (), state) if meets(state, target) else None
