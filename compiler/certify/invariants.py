"""Guesses a set that holds all the reachable states of a game with many machines, and checks the guess.

Thirty robots that use a station in turn take ninety steps, and the states after k of those must count the
robots that are done. But each machine has met all its views after a few. The guess is every state in which
each machine is with a view that it has met, as in thread-modular model checking. It is used only once no step
leaves it, so a bad guess costs nothing but time.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from ..base.context import current
from ..game.block import Block, now_bits
from ..game.graph import Graph, last
from ..game.system import System
from ..logic.bdd import Bdd

_CLOSING_STEPS = 3
_CLOSING_GROWTH, _NODES_A_BIT = 1.75, 4  # The second lets a tiny guess grow further.
_GROWTH = 8  # A guess with so many times the nodes of the states that it is made from is no simpler.

Views = Sequence[Sequence[Block]]  # Each machine's variable, with those that it reads.


def invariant(system: System, inside: Bdd, views: Views, game: System) -> tuple[Bdd, bool]:
    """Holds the end of each path from the start that stays `inside`. Also says whether it may hold more."""
    effort, graph = current().effort, system.graph
    search = graph.growing(system.initial, inside)
    first = list(islice(search, effort.steps_before_guessing + 1))
    states = first[-1]
    if len(first) > effort.steps_before_guessing and states.node_count() > effort.nodes_before_guessing:
        guess = _guess(system, states, views, game.known_reachable or system.manager.true)
        if guess and (closed := _closed(graph, guess & inside | states, inside)):
            return closed, True
    return last(search, states), False


def _closed(graph: Graph, guess: Bdd, inside: Bdd) -> Bdd | None:
    """With all that follows it. A good guess lacks little, so one that goes on growing is given up."""
    most = _CLOSING_GROWTH * guess.node_count() + _NODES_A_BIT * len(graph.now)
    for steps, states in enumerate(graph.growing(guess, inside)):
        if steps > _CLOSING_STEPS or states.node_count() > most:
            return None
        guess = states
    return guess


def _guess(system: System, states: Bdd, views: Views, guess: Bdd) -> Bdd | None:
    groups = sorted(map(now_bits, views), key=lambda bits: sum(bits) / max(1, len(bits)))
    most = _GROWTH * states.node_count()
    for part in _projections(system, states, system.now, [*groups, system.now.difference(*groups)]):
        if (guess := guess & part).node_count() > most:
            return None
    return guess


def _projections(
    system: System, states: Bdd, bits: frozenset[int], groups: Sequence[frozenset[int]]
) -> Iterator[Bdd]:
    """Halving the groups makes it n log n work."""
    system.manager.checkpoint()
    kept = frozenset[int]().union(*groups)
    states = states.exists(system.manager.cube(bits - kept))
    if middle := len(groups) // 2:
        for half in (groups[:middle], groups[middle:]):
            yield from _projections(system, states, kept, half)
    else:
        yield states
