"""How far an observer has come towards its next acceptance.

A local state is as far away as its *longest* way there by offers, so that every offer is progress, even one
that begins a longer plan. In `tests/cases/recipes.team` the shortest way takes four steps, with or without
grass, but the longest takes six without it and five with it. Where ways go round, the shortest out counts.
What *drifts*, because it can happen while the whole team waits or by a slip, never makes a way longer.
"""

from collections.abc import Sequence

from ..base.context import current
from ..game.block import next_bits
from ..logic.bdd import Bdd, and_exists, meets
from .observers import Observer

Levels = tuple[tuple[float, Bdd], ...]  # They do not overlap. Elsewhere progress is 0.


def levels_of(observer: Observer, states: Bdd, accepting: Bdd, changes: Bdd, drift: Bdd) -> Levels | None:
    """An accepting state is measured by the way to its next acceptance."""
    layers = _layers(observer, states, accepting, changes, drift)
    if layers is None:
        return None
    return tuple((1 - far / len(layers), layer) for far, layer in enumerate(layers[:-1], 1))


def _layers(
    observer: Observer, states: Bdd, accepting: Bdd, changes: Bdd, drift: Bdd
) -> Sequence[Bdd] | None:
    manager = observer.manager
    views = manager.cube(next_bits(observer.view))
    moves = changes & ~manager.all_of(block.unchanged for block in observer.view)

    work = moves & ~drift

    def before(local: Bdd, among: Bdd = moves) -> Bdd:
        return and_exists(among, observer.arriving(local), views)

    layers: list[Bdd] = []
    left, spent = states, 0
    near = before(accepting) & ~accepting
    while (near := near & left).satisfiable():
        manager.checkpoint()
        layer = near & ~before(left & ~accepting, work)
        layer = layer if meets(layer, ~accepting) else near
        layers.append(layer)
        left &= ~layer
        near |= before(layer & ~accepting)
        spent += layer.node_count()
        if spent > current().effort.progress_nodes:
            return None
    return layers
