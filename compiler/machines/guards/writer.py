"""`GuardWriter`: the guards of one machine."""

from collections.abc import Iterator, Sequence

from ....runtime.guards import ALWAYS, AtLeast, Condition, Guard, terms_of
from ....runtime.machine import Share
from ...base.recursion import deeply_recursive
from ...certify.certifier import Claim
from ...game.block import Block
from ...logic.bdd import Bdd, within
from ..quotient import MachineSizeError
from .covers import covers_of
from .shares import Measure, Shares, share_finder_of
from .vocabulary import Cover

_MOST_CONDITION_TERMS = 100_000
_DIGITS = 9  # The errors of a whole sum stay far below the step from one level to the next.


class GuardWriter:
    """The guards share `conditions`. It raises `MachineSizeError` once those are too large."""

    def __init__(self, claim: Claim, view: Sequence[Block]) -> None:
        self.conditions: dict[str, Condition] = {}
        self._covers = covers_of(claim, tuple(view))
        self._words = self._covers.words
        self._terms_left = _MOST_CONDITION_TERMS
        self._widened: dict[Bdd, Cover | None] = {}
        self._guards: dict[Bdd, Guard] = {}
        self._names: dict[str, str] = {}

    def widened(self, needed: Bdd, allowed: Bdd) -> Bdd:
        """A simple set between the two."""
        cover = self._widened[needed] = self._covers.short(needed, allowed)
        return cover.views if cover else needed

    def guard(self, needed: Bdd, allowed: Bdd) -> Guard:
        """It holds on all of `needed`, and only on `allowed`."""
        cover = self._widened.get(needed)
        if not (cover and within(cover.views & self._words.valid, allowed)):
            # What had no short form with more room has none now.
            may_be_short = bool(cover) or needed not in self._widened
            cover = self._covers.cover(needed, allowed, self._terms_left, may_be_short=may_be_short)
        if cover.views not in self._guards:
            self._guards[cover.views] = self._own(cover.guard)
        return self._guards[cover.views]

    def short_guard(self, views: Bdd) -> Guard:
        """Exactly these views, or none if that takes more than a few terms."""
        cover = self._covers.few_terms(views, views)
        return self._own(cover.guard) if cover else ()

    def progress(self, states: Sequence[Measure]) -> list[float | Sequence[Share]]:
        """On its views, each adds up to the amount of the level that holds, or to 0.

        Where that would be too large, all states round down to the same few levels.
        """
        whole, found = share_finder_of(self._covers).shares(tuple(states))
        return [self._sum(shares, whole) for shares in found]

    def _sum(self, shares: Shares, whole: int) -> float | Sequence[Share]:
        if all(tuple(guard) == ALWAYS for _, guard in shares):
            return round(sum(parts for parts, _ in shares) / whole, _DIGITS)
        return [
            Share(round(each / whole, _DIGITS), self._own(guard))
            for parts, guard in shares
            for each in _at_most(whole, parts)
        ]

    @deeply_recursive
    def _own(self, guard: Guard) -> Guard:
        """The same, with the machine's own names for conditions."""
        return tuple({self._name(name): values for name, values in term.items()} for term in guard)

    def _name(self, name: str) -> str:
        condition = self._words.conditions.get(name)
        if condition is not None and name not in self._names:
            terms = self._own(terms_of(condition))
            self._terms_left -= len(terms)
            if self._terms_left < 0:
                raise MachineSizeError
            self._names[name] = own = f"#{len(self.conditions) + 1}"
            self.conditions[own] = (
                AtLeast(condition.count, terms) if isinstance(condition, AtLeast) else terms
            )
        return self._names.get(name, name)


def _at_most(whole: int, parts: int) -> Iterator[int]:
    """No share may be more than the whole."""
    while parts:
        yield (some := max(-whole, min(whole, parts)))
        parts -= some
