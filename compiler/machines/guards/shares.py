"""Writes the progress of all the states of a machine as sums.

A state gets a linear sum if there is one, and otherwise a share for each level that it has reached. If those
would be too large, some levels are left out, and fall to the next one below. All states leave out the same
ones, so that progress still never falls where the exact one rises.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import lcm

from ....runtime.guards import ALWAYS, Guard
from ...base.context import remembered
from ...logic.bdd import Bdd
from ..progress import Levels
from ..quotient import MachineSizeError
from .covers import MOST_VIEWS_REMEMBERED, Covers
from .linear import LinearFitter, Ranks, Sum
from .vocabulary import Phrase

_MOST_ENTRIES = 1200  # In the guards of a machine's levels.
_MOST_MISSES = 2  # Levels that prove too large, before the rest are left out.
_FINEST = 1_000_000  # The largest denominator of a level.

Shares = list[tuple[int, Guard]]  # In parts of the whole.
Measure = tuple[Levels, Bdd]  # A state's levels, and the views that it may have.


class ShareFinder:
    def __init__(self, covers: Covers) -> None:
        self._covers, self._words = covers, covers.words
        self._fitter = LinearFitter(covers)
        self.shares = cache(self._shares)

    def _shares(self, states: tuple[Measure, ...]) -> tuple[int, list[Shares]]:
        """The number of parts in the whole, and the shares of each state."""
        amounts = {amount for levels, _ in states for amount, _ in levels}
        exact = {amount: Fraction(amount).limit_denominator(_FINEST) for amount in amounts}
        whole = lcm(*(each.denominator for each in exact.values()))
        ranks = [self._ranks([(int(exact[a] * whole), where) for a, where in each], v) for each, v in states]
        sums = [self._linear(each) for each in ranks]
        steps = {rank for each, found in zip(ranks, sums, strict=True) if found is None for rank in each}
        stepped = [each for each, found in zip(ranks, sums, strict=True) if found is None]
        reached = self._reached(stepped, sorted(steps - {0}))
        if len(reached) == len(steps - {0}):
            written = iter(_steps(reached, len(stepped)))
            return whole, [next(written) if found is None else found for found in sums]
        return whole, _steps(self._reached(ranks, sorted(reached)), len(ranks))

    def _ranks(self, levels: Sequence[tuple[int, Bdd]], views: Bdd) -> Ranks:
        manager, views = self._words.manager, views & self._words.valid
        ranks = {0: views & ~manager.any_of(where for _, where in levels)}
        for rank, where in levels:
            ranks[rank] = ranks.get(rank, manager.false) | (where & views)
        return {rank: ranks[rank] for rank in sorted(ranks) if ranks[rank].satisfiable()}

    def _linear(self, ranks: Ranks) -> Shares | None:
        """None if there is no such sum, or if a few plain guards for the levels say it more briefly."""
        found = self._fitted(ranks) if len(ranks) > 2 else None
        if found is None:
            return None
        left = self._words.size(*(guard for _, guard in found))
        for step in list(ranks)[1:]:
            cover = self._covers.few_terms(*self._bounds(step, ranks))
            if not cover or (left := left - self._words.size(cover.guard)) <= 0:
                return found
        return None

    def _fitted(self, ranks: Ranks) -> Shares | None:
        if found := self._fitter.fit(ranks):
            return self._written(found)
        # Views from which no way leads on often break the rule. They are set apart.
        others = {rank: views for rank, views in ranks.items() if rank}
        if 0 in ranks and len(others) > 2 and (found := self._fitter.fit(others)):
            words, totals = self._words, self._fitter.totals(found, ranks[0])
            # The runtime counts no less than 0.
            overrated = words.manager.any_of(views for total, views in totals.items() if total > 0)
            if alive := self._covers.short(words.manager.any_of(others.values()), ~overrated):
                is_brief = words.size(alive.guard) <= 1
                return self._written(
                    found, words.phrase(alive) if is_brief else words.named(alive.guard, alive.views)
                )
        return None

    def _written(self, found: Sum, *gates: Phrase) -> Shares:
        return [(weight, [self._words.all_of([*gates, each]).term]) for weight, each in self._positive(found)]

    def _positive(self, found: Sum) -> Sum:
        """Counts what is achieved, rather than take off what is not, if the constant allows it."""
        (constant, always), *rest = found
        if (lowered := constant + sum(weight for weight, _ in rest if weight < 0)) >= 0:
            constant = lowered
            rest = [(abs(weight), each if weight > 0 else self._words.negated(each)) for weight, each in rest]
        return [(constant, always), *rest]

    def _reached(self, states: Sequence[Ranks], steps: Sequence[int]) -> dict[int, list[Guard]]:
        """For as many steps as fit, where each state has come that far."""
        reached: dict[int, list[Guard]] = {}
        left, misses = _MOST_ENTRIES, 0
        for step in _spread(steps):
            try:
                guards = [self._from(step, ranks, left) for ranks in states]
            except MachineSizeError:
                misses += 1
            else:
                size = self._words.size(*guards, *(guard for each in reached.values() for guard in each))
                if size <= _MOST_ENTRIES:
                    reached[step], left = guards, _MOST_ENTRIES - size
                else:
                    misses += 1
            if misses > _MOST_MISSES:
                break
        return reached

    def _from(self, step: int, ranks: Ranks, most: int) -> Guard:
        if not ranks or step > max(ranks):
            return ()
        return ALWAYS if step <= min(ranks) else self._covers.cover(*self._bounds(step, ranks), most).guard

    def _bounds(self, step: int, ranks: Ranks) -> tuple[Bdd, Bdd]:
        """The views that have come this far, and those that may be taken to have."""
        manager = self._words.manager
        needed = manager.any_of(views for rank, views in ranks.items() if rank >= step)
        return needed, ~manager.any_of(views for rank, views in ranks.items() if rank < step)


def _spread(steps: Sequence[int]) -> Iterator[int]:
    """The highest, which is often the simplest. Then the middle one, the quarters, and so on."""
    yield from steps[-1:]
    pending = deque([steps[:-1]])
    while pending:
        if some := pending.popleft():
            middle = len(some) // 2
            yield some[middle]
            pending += (some[middle + 1 :], some[:middle])


def _steps(reached: dict[int, list[Guard]], states: int) -> list[Shares]:
    written: list[Shares] = [[] for _ in range(states)]
    for below, step in pairwise([0, *sorted(reached)]):
        for shares, guard in zip(written, reached[step], strict=True):
            if shares and shares[-1][1] == guard:
                shares[-1] = shares[-1][0] + step - below, guard
            elif guard:
                shares.append((step - below, guard))
    return written


share_finder_of = remembered(ShareFinder, last=MOST_VIEWS_REMEMBERED)
