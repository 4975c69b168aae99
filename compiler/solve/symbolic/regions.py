"""Where a team that sees everything can win, for any acceptance condition.

The recursion of McNaughton (1993) and Zielonka (1998), with marks on transitions. Where all the marks
together are accepted, the team must win each smaller game, in which a mark that it lacks is a way out; the
states that lose one are dropped, with all that can be driven there. Otherwise one smaller game is enough, and
the states that can force their way into it win too. For `Inf(a) & Inf(b)` it keeps the states that can reach
`a`, then those of them that can reach `b`, and so on until none is dropped.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import cycle

from attrs import evolve, frozen

from ...logic.bdd import Bdd, Manager, within
from ...logic.ltl.acceptance import ACCEPT, REJECT, assume, leaves_of, marks_of, substitute
from ...logic.ltl.automaton import Acceptance, Inf
from ...logic.ltl.zielonka import accepts, children


@frozen
class Subgame:
    """A `good` transition wins. Any other loses, unless it is `inside` and stays in the `region`."""

    acceptance: Acceptance
    region: Bdd
    good: Bdd
    inside: Bdd


class Regions:
    def __init__(
        self, manager: Manager, marks: Sequence[Bdd], into: Callable[[Bdd], Bdd], force: Callable[[Bdd], Bdd]
    ) -> None:
        """`into` gives the transitions into some states, and `force` where the team can force one of some."""
        self._manager, self._marks, self._force = manager, marks, force
        self._into = lru_cache(4)(into)
        self._solved: dict[Subgame, Bdd] = {}

    def bounds(self, game: Subgame) -> Iterator[tuple[Bdd, Bdd]]:
        """Ever closer sets of states that win, and that may. The last two are equal."""
        lower, upper = self._manager.false, game.region
        game = self._simplified(game)
        if accepts(game.acceptance, marks_of(game.acceptance)):
            for upper in self._shrinking(game):
                yield lower, upper
            yield upper, upper
        else:
            for lower, _ in self._growing(game):
                yield lower, upper
            yield lower, lower

    def won(self, game: Subgame) -> Bdd:
        if game not in self._solved:  # Different orders of dropping marks often meet in one game.
            ((self._solved[game], _),) = deque(self.bounds(game), maxlen=1)
        return self._solved[game]

    def _simplified(self, game: Subgame) -> Subgame:
        """Without the marks that are on no transition of the game, on all, or on the same as another."""
        if len(set(map(type, leaves_of(game.acceptance)))) < 2:
            return game
        played = game.region & game.inside
        meanings: dict[Bdd, Acceptance] = {played: ACCEPT, self._manager.false: REJECT}
        marks = sorted(marks_of(game.acceptance))
        same = {n: meanings.setdefault(played & self._marks[n], Inf(n)) for n in marks}
        return evolve(game, acceptance=substitute(game.acceptance, same))

    def _smaller(self, acceptance: Acceptance) -> list[tuple[Acceptance, Bdd]]:
        """For each child in the Zielonka tree, its condition and the marks that it lacks."""
        marks = marks_of(acceptance)
        lacking = (sorted(marks - child) for child in children(acceptance, marks))
        return [
            (
                assume(acceptance, dict.fromkeys(some, False)),
                self._manager.any_of(self._marks[n] for n in some),
            )
            for some in lacking
        ]

    def _exits(self, game: Subgame, target: Bdd) -> Bdd:
        return game.good | (game.inside & self._into(target))

    def _visiting(self, game: Subgame, acceptance: Acceptance, leaves: Bdd) -> Subgame:
        good = game.good | (game.inside & leaves & self._into(game.region))
        return Subgame(acceptance, game.region, good, game.inside & ~leaves)

    def _shrinking(self, game: Subgame) -> Iterator[Bdd]:
        smaller = self._smaller(game.acceptance)
        turns = cycle(smaller)
        while game.region.satisfiable():
            fewer = game.region & self._force(self._exits(game, game.region))
            for _ in smaller:
                if fewer != game.region:
                    break
                fewer = self.won(self._visiting(game, *next(turns)))
            if fewer == game.region:
                return
            game = evolve(game, region=fewer)
            yield fewer

    def _growing(self, game: Subgame) -> Iterator[tuple[Bdd, Bdd | Subgame]]:
        """Each larger set comes with the transitions that win from its new states, or the smaller game."""
        won, smaller = self._manager.false, self._smaller(game.acceptance)
        turns = cycle(smaller)
        while won != game.region:
            good = self._exits(game, won)
            if (more := won | (game.region & self._force(good))) != won:
                yield (won := more), good
                continue
            for _ in smaller:
                acceptance, leaves = next(turns)
                child = Subgame(acceptance, game.region, good, game.inside & ~leaves)
                if not within(more := self.won(child), won):
                    yield (won := won | more), child
                    break
            else:
                return

    def moves(
        self, game: Subgame, ensuring: Callable[[Bdd], Bdd], turns: Callable[[Sequence[Bdd]], Sequence[Bdd]]
    ) -> Bdd:
        """Any choice among these wins. `ensuring` gives the moves that force one of some transitions.

        `turns` gives, for some sets of transitions, where each is awaited. One is awaited until it is taken.
        """

        @cache
        def best(game: Subgame) -> Bdd:
            game = self._simplified(game)
            if accepts(game.acceptance, marks_of(game.acceptance)):
                smaller = self._smaller(game.acceptance)
                ways = [best(self._visiting(game, *each)) for each in smaller]
                if len(ways) > 1:
                    awaited = turns(tuple(leaves for _, leaves in smaller))
                    return self._manager.any_of(map(Bdd.__and__, awaited, ways))
                return ways[0] if ways else game.region & ensuring(self._exits(game, game.region))
            found = before = self._manager.false
            for won, way in self._growing(game):
                moves = ensuring(way) if isinstance(way, Bdd) else best(evolve(way, region=self.won(way)))
                found, before = found | (moves & won & ~before), won
            return found

        return best(evolve(game, region=self.won(game)))
