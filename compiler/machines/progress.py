"""How far an observer has come towards its next acceptance.

A local state is as far away as its *longest* way there by offers, so that every offer is progress, even one
that begins a longer plan. In `tests/cases/recipes.team` the shortest way takes four steps, with or without
grass, but the longest takes six without it and five with it. What *drifts*, because it can happen while the
whole team waits or by a slip, never makes a way longer.

Where ways go round, as when a cook may put a dish down while the soup boils, none is longest. The distance is
then the *work* that is left: the shortest way with one action at a time. Each useful action counts alike,
which a learner needs, whereas steps of the whole team would count only the slowest agent's.
"""

from collections.abc import Callable, Sequence

from ..base.context import current
from ..game.block import next_bits
from ..logic.bdd import Bdd, and_exists, meets
from .allowed_runs import AllowedRuns
from .observers import Observer

Levels = tuple[tuple[float, Bdd], ...]  # They do not overlap. Elsewhere progress is 0.


class _TooLargeError(Exception):
    pass


def levels_of(runs: AllowedRuns, observer: Observer, states: Bdd, accepting: Bdd) -> Levels | None:
    """An accepting state is measured by the way to its next acceptance."""
    ways = _Ways(observer, states, accepting, runs.followed(observer))
    try:
        layers = ways.longest(runs.drift(observer))
        if layers is None:
            layers = ways.least_work(runs.one_at_a_time(observer))
    except _TooLargeError:
        return None
    return tuple((1 - far / len(layers), layer) for far, layer in enumerate(layers[:-1], 1))


class _Ways:
    def __init__(self, observer: Observer, states: Bdd, accepting: Bdd, changes: Bdd) -> None:
        self._observer, self._states, self._accepting = observer, states, accepting
        self._manager = manager = observer.manager
        self._views = manager.cube(next_bits(observer.view))
        self._moves = changes & ~manager.all_of(block.unchanged for block in observer.view)

    def longest(self, drift: Bdd) -> Sequence[Bdd] | None:
        """None if ways go round."""
        work, accepting = self._moves & ~drift, self._accepting

        def choose(near: Bdd, left: Bdd) -> Bdd | None:
            layer = near & ~self._before(left & ~accepting, work)
            return layer if meets(layer, ~accepting) else None if meets(near, ~accepting) else near

        return self._layers(choose)

    def least_work(self, single: Bdd) -> Sequence[Bdd]:
        """Several actions count as one only where no single one leads on."""
        single &= self._moves

        def choose(near: Bdd, left: Bdd) -> Bdd:
            placed = self._states & ~left & ~self._accepting
            goals = placed | self._accepting
            layer = near & self._before(goals, single) & (~self._accepting | self._before(placed, single))
            return layer if layer.satisfiable() else near

        return self._layers(choose) or ()

    def _layers(self, choose: Callable[[Bdd, Bdd], Bdd | None]) -> Sequence[Bdd] | None:
        """`choose` takes each from the states that are one move from the layers so far, and those left."""
        layers: list[Bdd] = []
        left, spent, accepting = self._states, 0, self._accepting
        near = self._before(accepting, self._moves) & ~accepting
        while (near := near & left).satisfiable():
            self._manager.checkpoint()
            layer = choose(near, left)
            if layer is None:
                return None
            layers.append(layer)
            left &= ~layer
            near |= self._before(layer & ~accepting, self._moves)
            spent += layer.node_count()
            if spent > current().effort.progress_nodes:
                raise _TooLargeError
        return layers

    def _before(self, local: Bdd, moves: Bdd) -> Bdd:
        return and_exists(moves, self._observer.arriving(local), self._views)
