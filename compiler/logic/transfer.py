"""Rebuilds diagrams with other meanings for their variables, which may belong to another manager."""

from collections.abc import Callable, Mapping

from .bdd import Bdd, Manager, split
from .traversal import bottom_up


def substitution(meanings: Mapping[int, Bdd]) -> Callable[[Bdd], Bdd]:
    """Within one manager. Other variables stay."""
    pairs = Bdd.make_substitution(meanings.items())
    return lambda diagram: diagram.substitute(pairs)


def composed(manager: Manager, meaning: Callable[[int], Bdd]) -> Callable[[Bdd], Bdd]:
    """It works node by node, and remembers them all. They must be of one manager."""
    known: dict[Bdd, Bdd] = {}

    def compose(diagram: Bdd) -> Bdd:
        for node in bottom_up(diagram, lambda node: node.cofactors() or (), known):
            if (number := node.node_var()) is None:
                known[node] = manager.true if node.valid() else manager.false
            else:
                high, low = split(node, number)
                known[node] = meaning(number).ite(known[high], known[low])
        return known[diagram]

    return compose
