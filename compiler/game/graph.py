"""`Graph`: which states follow which, whatever was chosen on the way."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, chain, count, cycle

from attrs import evolve, frozen

from ..base.context import current
from ..logic.bdd import Bdd, Manager
from .relation import Conjunct, Relation

# From a set that is so many times the relation's weight, one step of the team costs more than many solos.
_TEAM_STEP_SHARE = 1.75
_SQUARED_NODES_A_ROUND = 8
_AIMED_GROWTH = 3  # An aim that makes a set so many times larger costs more than it saves.


@frozen(eq=False, repr=False)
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

    def leads(self, states: Bdd, targets: Bdd) -> bool:
        """Whether an edge goes from the states to a target. If the task is wide, `after` often costs more."""
        return self._moved(states, targets, backward=False).satisfiable()

    def _moved(self, states: Bdd, targets: Bdd, *, backward: bool) -> Bdd:
        """The targets that are one step from these states."""
        if not targets.satisfiable():
            return targets
        if backward:
            return self.before(states) & targets
        if self.aim:
            aimed = states & self.primed(self.aim(states, targets))
            states = aimed if aimed.node_count() <= _AIMED_GROWTH * states.node_count() else states
        return self.after(states) & targets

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
        """The states at the end of some path from `start` that stays `inside`."""
        if self.solos:
            return self.manager.any_of(self.rings(start, inside, backward=backward))
        return last(self.growing(start, inside, backward=backward), start)

    def growing(self, start: Bdd, inside: Bdd | None = None, *, backward: bool = False) -> Iterator[Bdd]:
        """Ever larger parts of the `closure`. The last is all of it."""
        inside = inside or self.manager.true
        if self.solos:
            rings = self.rings(start, inside, backward=backward)
            yield from accumulate(rings, Bdd.__or__, initial=start & inside)
            return
        move = Graph.before if backward else Graph.after
        reached = frontier = start & inside
        for rounds in count(1):
            yield reached
            if reached == inside:
                return
            grown = reached | (move(self, frontier) & inside)
            if grown == reached:
                return
            for leap in self._leaps(rounds, inside, may_rest=True):
                grown, before = move(leap, grown), grown
                if grown == before:
                    break
            frontier, reached = grown & ~reached, grown
            # Either gives the same next round, and the states at one distance can be the harder set.
            if frontier.node_count() > reached.node_count():
                frontier = reached

    def trimmed(self, states: Bdd) -> Bdd:
        """Those of the states that have an endless past and future among them."""
        return last(self.trimming(states), states)

    def trimming(self, states: Bdd) -> Iterator[Bdd]:
        """Ever smaller sets, down to the `trimmed` one."""
        # Steps back pass through unreachable states, which makes them dear, so they come last.
        for backward in (False, True):
            for fewer in self.shrinking(states, backward=backward):
                yield (states := fewer)

    def shrinking(self, states: Bdd, *, backward: bool) -> Iterator[Bdd]:
        """Ever smaller sets, down to the states with an endless past among them, or else a future."""
        move = Graph.before if backward else Graph.after
        for rounds in count(1):
            if not states.satisfiable() or (fewer := states & move(self, states)) == states:
                return
            states = fewer
            for leap in self._leaps(rounds, states, may_rest=False):
                if (fewer := states & move(leap, states)) == states:
                    break
                states = fewer
            yield states

    def _leaps(self, rounds: int, inside: Bdd, *, may_rest: bool) -> Iterator["Graph"]:
        """When it is time, the paths `inside` of 2, 4, 8, ... edges, as large as the rounds have cost."""
        if not is_time_to_leap(rounds, len(self.now)):
            return
        from .squaring import squares

        manager, inputs = self.manager, self.now & self.next
        if not (edges := self.edges.in_one_piece(inside)):
            return
        now = self.now - inputs
        pairs = [(bit, self.primed(manager.variable(bit)).node_var() or 0) for bit in now]
        edges = edges.exists(manager.cube(inputs))
        if may_rest:
            edges |= inside & manager.all_of(manager.variable(a).equiv(manager.variable(b)) for a, b in pairs)
        for paths in squares(manager, edges & self.primed(inside), pairs, rounds * _SQUARED_NODES_A_ROUND):
            relation = Relation(manager, [Conjunct(paths, self.now | self.next)])
            yield Graph(manager, relation, now, self.next - inputs, self.primed, self.unprimed)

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


def is_time_to_leap(rounds: int, bits: int) -> bool:
    """Once a search has gone far deeper than it has bits, and again whenever its rounds have doubled."""
    return rounds.bit_count() == 1 and rounds >= current().effort.rounds_a_bit_before_squaring * bits


def last(sets: Iterable[Bdd], otherwise: Bdd) -> Bdd:
    return deque(chain([otherwise], sets), 1).pop()
