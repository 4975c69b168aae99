"""Where a team that sees everything can win, for any acceptance condition. It makes no strategy.

The recursion of McNaughton (1993) and Zielonka (1998), with marks on transitions. Where all the marks
together are accepted, the team must win each smaller game, in which a mark that it lacks is a way out; the
states that lose one are dropped, with all that can be driven there. Otherwise one smaller game is enough, and
the states that can force their way into it win too. For `Inf(a) & Inf(b)` it keeps the states that can reach
`a`, then those of them that can reach `b`, and so on until none is dropped.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle

from attrs import frozen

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
        self._manager, self._marks, self._into, self._force = manager, marks, into, force
        self._solved: dict[Subgame, Bdd] = {}

    def bounds(self, game: Subgame) -> Iterator[tuple[Bdd, Bdd]]:
        """Ever closer sets of states that win, and that may. The last two are equal."""
        lower, upper = self._manager.false, game.region
        acceptance = self._simplified(game)
        game = Subgame(acceptance, game.region, game.good, game.inside)
        if accepts(acceptance, marks_of(acceptance)):
            for upper in self._shrinking(game):
                yield lower, upper
            yield upper, upper
        else:
            for lower in self._growing(game):
                yield lower, upper
            yield lower, lower

    def won(self, game: Subgame) -> Bdd:
        if game not in self._solved:  # Different orders of dropping marks often meet in one game.
            ((self._solved[game], _),) = deque(self.bounds(game), maxlen=1)
        return self._solved[game]

    def _simplified(self, game: Subgame) -> Acceptance:
        """Without the marks that are on no transition of the game, on all, or on the same as another."""
        if len(set(map(type, leaves_of(game.acceptance)))) < 2:
            return game.acceptance
        played = game.region & game.inside
        meanings: dict[Bdd, Acceptance] = {played: ACCEPT, self._manager.false: REJECT}
        marks = sorted(marks_of(game.acceptance))
        return substitute(
            game.acceptance, {n: meanings.setdefault(played & self._marks[n], Inf(n)) for n in marks}
        )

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

    def _step(self, game: Subgame, target: Bdd) -> Bdd:
        return self._force(game.good | (game.inside & self._into(target)))

    def _shrinking(self, game: Subgame) -> Iterator[Bdd]:
        region, smaller = game.region, self._smaller(game.acceptance)
        turns = cycle(smaller)
        while True:
            while (fewer := region & self._step(game, region)) != region:
                yield (region := fewer)
            if not region.satisfiable():
                return
            staying = game.inside & self._into(region)
            for _ in smaller:
                acceptance, leaves = next(turns)
                won = self.won(
                    Subgame(acceptance, region, game.good | (staying & leaves), game.inside & ~leaves)
                )
                if won != region:
                    yield (region := won)
                    break
            else:
                return

    def _growing(self, game: Subgame) -> Iterator[Bdd]:
        won, smaller = self._manager.false, self._smaller(game.acceptance)
        turns = cycle(smaller)
        while True:
            while won != game.region and (more := won | (game.region & self._step(game, won))) != won:
                yield (won := more)
            if won == game.region:
                return
            good = game.good | (game.inside & self._into(won))
            for _ in smaller:
                acceptance, leaves = next(turns)
                more = self.won(Subgame(acceptance, game.region, good, game.inside & ~leaves))
                if not within(more, won):
                    yield (won := won | more)
                    break
            else:
                return
