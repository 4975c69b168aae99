"""What an observer may remember besides its strategy: the goal's automata, and its beliefs."""

from collections.abc import Iterator, Sequence

from ..game.block import Edges, next_bits
from ..game.goal_product import Memory
from ..logic.bdd import Bdd
from ..solve.strategy import Strategy
from ..solve.symbolic.beliefs import as_memory, explore
from .allowed_runs import AllowedRuns
from .observers import Observer
from .quotient import MachineSizeError

_MOST_GOAL_STATES = 64
_MOST_BELIEFS = 250


def with_goal(strategy: Strategy, observers: Sequence[Observer], states: Bdd) -> list[Observer]:
    """Adds the automata that each observer can follow, unless they have many values among `states`."""
    system = strategy.arena.system
    parts = [each for each in strategy.arena.goal.memories if each.block.now]

    def tracking(observer: Observer) -> Observer:
        known = [
            each
            for each in parts
            if each.update.reads.difference(each.block.now, each.block.next) <= observer.view_bits
        ]
        blocks = [each.block for each in known]
        if len(known) > 1:
            values = system.manager.count(states.exists(system.all_but(blocks)), len(next_bits(blocks)))
            if values > _MOST_GOAL_STATES:
                return observer
        return observer.remembering(known)

    return [tracking(observer) for observer in observers]


def with_beliefs(runs: AllowedRuns, *, patient: bool) -> tuple[Strategy, list[Observer]]:
    """Adds to each observer the set of allowed states that its views so far leave open."""
    system = runs.strategy.arena.system
    observers: list[Observer] = []
    beliefs: list[Memory] = []
    for observer in runs.observers:
        system, belief = as_memory(
            system, _belief_edges(runs, observer, patient), observer.place, observer.name
        )
        observers.append(observer.remembering([belief]))
        beliefs.append(belief)
    return runs.strategy.remembering(system, beliefs), observers


def _belief_edges(runs: AllowedRuns, observer: Observer, patient: bool) -> Sequence[Edges]:
    system = runs.strategy.arena.system
    hidden = system.all_but(observer.view)

    def split(states: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        for view, some in system.each_of(states & runs.states, observer.view_bits):
            yield view, runs.graph.closure(some, runs.states & view) if patient else some

    def expand(belief: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        later = runs.graph.after(belief)
        return split(later & ~belief.exists(hidden) if patient else later)

    found = explore(split(system.initial), expand, _MOST_BELIEFS)
    if not found:
        raise MachineSizeError
    return found.edges
