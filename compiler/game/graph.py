"""`Graph`: which states follow which, whatever was chosen on the way."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle
from time import thread_time

from attrs import evolve, frozen

from ..logic.bdd import Bdd, Manager
from .relation import Conjunct, Relation

_SLOW_STEP_SECONDS = 0.02  # The clock affects how long a closure takes, and never what it is.


@frozen(eq=False)
class Graph:
    manager: Manager
    edges: Relation
    now: frozenset[int]
    next: frozenset[int]
    primed: Callable[[Bdd], Bdd]
    unprimed: Callable[[Bdd], Bdd]
    solos: tuple[
        Callable[[], Relation], ...
    ] = ()  # For each agent of a wide task, the edges that it makes alone.

    def narrowed(self, edges: Bdd) -> "Graph":
        condition = Conjunct(edges, self.now | self.next)
        solos = tuple(cache(lambda solo=solo: solo().narrowed(condition)) for solo in self.solos)
        return evolve(self, edges=self.edges.narrowed(condition), solos=solos)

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
            started = thread_time()
            grown = reached | (move(frontier) & inside)
            if self.solos and grown != reached and thread_time() - started > _SLOW_STEP_SECONDS:
                grown = self._by_turns(grown, inside, backward=backward)
            frontier, reached = grown & ~reached, grown
            # Either gives the same next round, and the states at one distance can be the harder set.
            if frontier.satisfiable() and frontier.node_count() > reached.node_count():
                frontier = reached
        return reached

    def _by_turns(self, states: Bdd, inside: Bdd, *, backward: bool) -> Bdd:
        """Lets each agent go on alone for as long as it can. That mostly leaves the team nothing to find."""
        graphs = cycle([evolve(self, edges=solo(), solos=()) for solo in self.solos])
        settled = 0
        while settled < len(self.solos):
            more = next(graphs).closure(states, inside, backward=backward)
            states, settled = more, settled + 1 if more == states else 1
        return states
