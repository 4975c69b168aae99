"""`Graph`: which states follow which, whatever was chosen on the way."""

from collections.abc import Callable, Iterator

from attrs import evolve, frozen

from ..logic.bdd import Bdd, Manager
from .relation import Conjunct, Relation


@frozen(eq=False)
class Graph:
    manager: Manager
    edges: Relation
    now: frozenset[int]
    next: frozenset[int]
    primed: Callable[[Bdd], Bdd]
    unprimed: Callable[[Bdd], Bdd]

    def narrowed(self, edges: Bdd) -> "Graph":
        return evolve(self, edges=self.edges.narrowed(Conjunct(edges, self.now | self.next)))

    def after(self, states: Bdd) -> Bdd:
        return self.unprimed(self.edges.product(states, self.now))

    def before(self, states: Bdd) -> Bdd:
        return self.edges.product(self.primed(states), self.next)

    def layers(self, start: Bdd, inside: Bdd | None = None, *, backward: bool = False) -> Iterator[Bdd]:
        """The states at distance 0, 1, 2, ... from `start`, along paths that stay `inside`."""
        move = self.before if backward else self.after
        unseen = inside or self.manager.true
        layer = start & unseen
        while layer.satisfiable():
            yield layer
            unseen &= ~layer
            layer = move(layer) & unseen if unseen.satisfiable() else unseen

    def closure(self, start: Bdd, inside: Bdd | None = None, *, backward: bool = False) -> Bdd:
        move = self.before if backward else self.after
        inside = inside or self.manager.true
        reached = frontier = start & inside
        while frontier.satisfiable() and reached != inside:
            grown = reached | (move(frontier) & inside)
            frontier, reached = grown & ~reached, grown
            # Either gives the same next round, and the states at one distance can be the harder set.
            if frontier.satisfiable() and frontier.node_count() > reached.node_count():
                frontier = reached
        return reached
