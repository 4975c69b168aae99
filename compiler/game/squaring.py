"""Iterative squaring (Burch, Clarke, McMillan, Dill and Hwang, 1992), for graphs that are very deep.

A counter to a million takes a million steps. Composing `x' = x + 1` with itself gives `x' = x + 2`, then
`x' = x + 4`, and so twenty relations, each as small as the first, cover any distance.
"""

from collections.abc import Iterator, Sequence

from ..logic.bdd import Bdd, Manager, and_exists


def squares(manager: Manager, edges: Bdd, pairs: Sequence[tuple[int, int]], most_nodes: int) -> Iterator[Bdd]:
    """The paths of 2, 4, 8, ... edges, while they are small. `pairs` has each bit with its next bit."""
    # A path has three states. Renamings are simultaneous, so their bits can be any, and these keep the order.
    pairs = sorted(pairs)

    def placed(first: int, second: int) -> list[tuple[int, int]]:
        return [
            (bit, 3 * n + at)
            for n, pair in enumerate(pairs)
            for bit, at in zip(pair, (first, second), strict=True)
        ]

    early, late = manager.renaming(placed(0, 1)), manager.renaming(placed(1, 2))
    back = manager.renaming((new, old) for old, new in placed(0, 2))
    middle = manager.cube(range(1, 3 * len(pairs), 3))
    for _ in pairs:  # No path without a repeated state is longer.
        if edges.node_count() > most_nodes:
            return
        manager.checkpoint()
        edges = back(and_exists(early(edges), late(edges), middle))
        yield edges
