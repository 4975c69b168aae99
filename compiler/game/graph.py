"""`Graph`: which states follow which, whatever was chosen on the way."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle

from attrs import evolve, frozen

from ..logic.bdd import Bdd, Manager
from .relation import Conjunct, Relation

# From a set that is so many times the relation's weight, one step of the team costs more than many solos.
_TEAM_STEP_SHARE = 1.75


@frozen(eq=False)
class Graph:
    manager: Manager
    edges: Relation
    now: frozenset[int]
    next: frozenset[int]
    primed: Callable[[Bdd], Bdd]
    unprimed: Callable[[Bdd], Bdd]
    # For each agent of a wide task, the edges that it makes alone.
    solos: tuple[Callable[[], Relation], ...] = ()
    # For some states and targets, a small set that holds every target one step after those states.
    aim: Callable[[Bdd, Bdd], Bdd] | None = None

    def narrowed(self, edges: Bdd) -> "Graph":
        condition = Conjunct(edges, self.now | self.next)

        def narrow(solo: Callable[[], Relation]) -> Callable[[], Relation]:
            return cache(lambda: solo().narrowed(condition))

        solos = tuple(map(narrow, self.solos))
        return evolve(self, edges=self.edges.narrowed(condition), solos=solos)

    def after(self, states: Bdd) -> Bdd:
        self.manager.images += 1
        return self.unprimed(self.edges.product(states, self.now))

    def before(self, states: Bdd) -> Bdd:
        self.manager.images += 1
        return self.edges.product(self.primed(states), self.next)

    def is_closed(self, states: Bdd) -> bool:
        """Whether no edge leaves the states. For a wide task it often costs far less than `after`."""
        return not self._moved(states, ~states, backward=False).satisfiable()

    def _moved(self, states: Bdd, targets: Bdd, *, backward: bool) -> Bdd:
        """The targets that are one step from these states."""
        if not targets.satisfiable():
            return targets
        if backward:
            return self.before(states) & targets
        return self.after(states & self.primed(self.aim(states, targets)) if self.aim else states) & targets

    def layers(self, start: Bdd, inside: Bdd | None = None, *, backward: bool = False) -> Iterator[Bdd]:
        """The states at distance 0, 1, 2, ... from `start`, along paths that stay `inside`."""
        unseen = inside or self.manager.true
        layer = start & unseen
        while layer.satisfiable():
            yield layer
            unseen &= ~layer
            layer = self._moved(layer, unseen, backward=backward)

    def rings(self, start: Bdd, inside: Bdd | None = None, *, backward: bool = False) -> Iterator[Bdd]:
        """The `layers`. Once those of a wide task grow large, sets that each follow from any earlier ones."""
        inside = inside or self.manager.true
        reached = self.manager.false
        for layer in self.layers(start, inside, backward=backward):
            is_large = bool(self.solos) and layer.node_count() > _TEAM_STEP_SHARE * self.edges.weight()
            if not is_large or not reached.satisfiable():
                reached |= layer
                yield layer
            if is_large:
                yield from self._later_rings(reached, inside, backward=backward)
                return

    def closure(self, start: Bdd, inside: Bdd | None = None, *, backward: bool = False) -> Bdd:
        if self.solos:
            return self.manager.any_of(self.rings(start, inside, backward=backward))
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

    def _later_rings(self, reached: Bdd, inside: Bdd, *, backward: bool) -> Iterator[Bdd]:
        while True:
            for ring in self._by_turns(reached, inside, backward=backward):
                reached |= ring
                yield ring
            ring = self._moved(reached, inside & ~reached, backward=backward)
            if not ring.satisfiable():
                return
            reached |= ring
            yield ring

    def _by_turns(self, reached: Bdd, inside: Bdd, *, backward: bool) -> Iterator[Bdd]:
        """The new states, as each agent goes on alone for as long as it can. The team seldom finds more."""
        settled = 0
        for solo in cycle(self.solos):
            if settled == len(self.solos) or reached == inside:
                return
            alone = evolve(self, edges=solo())
            move = alone.before if backward else alone.after
            settled += 1
            while (ring := move(reached) & inside & ~reached).satisfiable():
                reached, settled = reached | ring, 1
                yield ring
