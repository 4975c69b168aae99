"""Finds a short guard between the views that are needed and those that are allowed.

Views that cannot occur are free to fall either way, which is how "yellow, and not red, and not goal"
becomes `yellow`. It tries a few plain terms, then terms with conditions, then the opposite of such terms.
A set with no short form keeps the shape of its diagram.
"""

from collections.abc import Callable
from functools import cache, partial

from ...base.context import current, remembered
from ...certify.certifier import Claim
from ...game.block import Block
from ...logic.bdd import Bdd, first_solution, within
from ..quotient import MachineSizeError
from .branches import Branches, simplified
from .sources import Sources
from .terms import TermFinder
from .vocabulary import Cover, Phrase, Vocabulary

_FEW_TERMS = 3
_FEW_ENTRIES = 8  # A plain guard of this size is not worth improving.
_MOST_TERMS = 48
_MOST_ENTRIES = 120  # In the terms of one guard, not counting its conditions.
_MOST_FRUITLESS = 2  # Terms in a row that conditions did not widen, before they are no longer tried.
_TRIAL_TERMS = 4  # So many show whether terms will cover a large diagram.
_LARGE_DIAGRAM = 200
MOST_VIEWS_REMEMBERED = 64


class Covers:
    """All machines with one view share it."""

    def __init__(self, claim: Claim, view: tuple[Block, ...]) -> None:
        self.words = Vocabulary(claim.game.manager, view)
        self._branches = Branches(self.words)
        self.sources = Sources(claim, self.words, self._branches)
        self._polished = 0
        self._short = cache(self._find_short)
        self._few = cache(self._find_few)
        self._simplified = cache(partial(simplified, self.words))

    def few_terms(self, needed: Bdd, allowed: Bdd) -> Cover | None:
        return self._few(*self._bounds(needed, allowed))

    def short(self, needed: Bdd, allowed: Bdd) -> Cover | None:
        return self._short(*self._bounds(needed, allowed))

    def cover(self, needed: Bdd, allowed: Bdd, most: int, *, may_be_short: bool = True) -> Cover:
        """Raises `MachineSizeError` if it takes a diagram of over `most` terms."""
        words, (needed, forbidden) = self.words, self._bounds(needed, allowed)
        if may_be_short and (cover := self._short(needed, forbidden)):
            return cover
        if opposite := self._short(forbidden, needed):
            phrase = words.negated(words.phrase(opposite))
            return Cover([phrase.term], phrase.views)
        views = self._simplified(needed, forbidden)
        if views.node_count() > most:
            raise MachineSizeError
        return self._branches.cover(views, most)

    def _bounds(self, needed: Bdd, allowed: Bdd) -> tuple[Bdd, Bdd]:
        return self.words.valid & needed, self.words.valid & ~allowed

    def _find_few(self, needed: Bdd, forbidden: Bdd) -> Cover | None:
        return self._terms(needed, TermFinder(self.words, self.sources, needed, forbidden).plain, _FEW_TERMS)

    def _find_short(self, needed: Bdd, forbidden: Bdd) -> Cover | None:
        words, finder = self.words, TermFinder(self.words, self.sources, needed, forbidden)
        plain = self._terms(needed, finder.plain, _FEW_TERMS)
        if self._polished >= current().effort.guards_polished:
            return plain
        if plain and (len(plain.guard) == 1 or words.size(plain.guard) <= _FEW_ENTRIES):
            return plain
        self._polished += 1
        fruitless = 0

        def term(true: frozenset[int]) -> Phrase:
            nonlocal fruitless
            simple = finder.plain(true)
            rich = finder.rich(true) if fruitless < _MOST_FRUITLESS else simple
            fruitless = fruitless + 1 if rich.views == simple.views else 0
            return rich

        found = filter(None, (plain, self._terms(needed, term, _MOST_TERMS)))
        return min(found, key=lambda cover: words.size(cover.guard), default=None)

    def _terms(self, needed: Bdd, term: Callable[[frozenset[int]], Phrase], most: int) -> Cover | None:
        words, left = self.words, needed
        terms: list[Phrase] = []
        entries = 0
        while left.satisfiable():
            words.manager.checkpoint()
            if len(terms) == most or (len(terms) > _FEW_TERMS and entries > _MOST_ENTRIES):
                return None
            if len(terms) == _TRIAL_TERMS and self._is_hopeless(needed, left):
                return None
            terms.append(term(frozenset(first_solution(left))))
            left &= ~terms[-1].views
            entries += len(terms[-1].term)
        for each in terms[:-1]:
            others = [other for other in terms if other is not each]
            if within(needed, words.any_of(others).views):
                terms = others
        return words.any_of(terms)

    def _is_hopeless(self, needed: Bdd, left: Bdd) -> bool:
        """Whether terms at this rate would be too many."""
        if left.node_count() < _LARGE_DIAGRAM:
            return False
        total, rest = (self.words.manager.count(views, len(self.words.bits)) for views in (needed, left))
        return (total - rest) * _MOST_TERMS < total * _TRIAL_TERMS


covers_of = remembered(Covers, last=MOST_VIEWS_REMEMBERED)
