"""Writes sets of views as short guards.

Views that cannot occur are free to fall either way, which is how "yellow, and not red, and not goal"
becomes `yellow`. Each term starts as one view and is widened as far as it may go, as in Espresso
(Brayton et al., 1984). A set with no short form becomes a diagram of named conditions instead.
"""

from collections.abc import Sequence
from functools import partial

from attrs import frozen

from ...runtime.guards import Condition, Guard, Term, Values, pack
from ...runtime.machine import Share
from ..base.context import remembered
from ..certify.certifier import Claim
from ..game.block import Block, now_bits
from ..logic.bdd import Bdd, and_exists, first_solution, meets, support, within
from .quotient import MachineSizeError

_MOST_TERMS = 48
_MOST_CONDITION_TERMS = 100_000
_FEW_TERMS = 3
_DIGITS = 6
_SMALL_DOMAIN = 64  # Larger ones are written as intervals.


@frozen(eq=False)
class Cover:
    guard: Guard
    views: Bdd  # Exactly where the guard holds.


class GuardWriter:
    """Writes the guards of one machine, which share `conditions`."""

    def __init__(self, claim: Claim, view: Sequence[Block]) -> None:
        """Raises `MachineSizeError` once the conditions are too large."""
        self.conditions: dict[str, Condition] = {}
        self._manager = manager = claim.game.manager
        self._view = view
        self._terms_left = _MOST_CONDITION_TERMS
        self._valid = manager.all_of(block.valid for block in view)
        self._all = manager.cube(now_bits(view))
        self._cubes = {block: manager.cube(block.now) for block in view}
        self._block_of = {bit: block for block in view for bit in block.now}
        self._widened: dict[Bdd, Cover | None] = {}
        self._names: dict[Bdd, str] = {}

    def widened(self, needed: Bdd, allowed: Bdd) -> Bdd:
        """A simple set between the two."""
        cover = self._widened[needed] = self._terms(needed, allowed)
        return cover.views if cover else needed

    def guard(self, needed: Bdd, allowed: Bdd) -> Guard:
        """It holds on all of `needed`, and only on `allowed`."""
        cover = self._widened.get(needed)
        # What had no short form with more room has none now.
        if needed not in self._widened or (cover and not within(cover.views, allowed)):
            cover = self._terms(needed, allowed)
        if cover:
            return cover.guard
        if opposite := self._terms(self._valid & ~allowed, ~needed):
            return [{self._condition(opposite.guard): False}]
        if needed.node_count() > self._terms_left:
            raise MachineSizeError
        return self._branches(needed)

    def shares(self, levels: Sequence[tuple[float, Bdd]], views: Bdd) -> float | Sequence[Share]:
        """On `views`, they add up to the amount of the level that holds, or to 0."""
        levels = [(round(amount, _DIGITS), where) for amount, where in levels if meets(where, views)]
        if len(levels) == 1 and within(views, levels[0][1]):
            return levels[0][0]
        return [Share(amount, self.guard(where & views, where | ~views)) for amount, where in levels] or 0.0

    def short_guard(self, views: Bdd) -> Guard:
        """Exactly these views, or none if that takes more than a few terms."""
        cover = self._terms(views & self._valid, views, _FEW_TERMS)
        return cover.guard if cover else ()

    def _terms(self, needed: Bdd, allowed: Bdd, most: int = _MOST_TERMS) -> Cover | None:
        manager = self._manager
        forbidden = self._valid & ~allowed
        terms: list[tuple[Term, Bdd]] = []
        left = needed
        while left.satisfiable():
            manager.checkpoint()
            if len(terms) == most:
                return None
            terms.append(self._term(first_solution(left), needed, forbidden))
            left &= ~terms[-1][1]
        for term in terms[:-1]:
            if within(needed, manager.any_of(other[1] for other in terms if other is not term)):
                terms = [other for other in terms if other is not term]
        return Cover([term for term, _ in terms], manager.any_of(views for _, views in terms))

    def _term(self, true: set[int], needed: Bdd, forbidden: Bdd) -> tuple[Term, Bdd]:
        positions = {block: block.position(true) for block in self._view}
        views = self._manager.all_of(block.at(position) for block, position in positions.items())
        kept: list[Block] = []
        # "Is true" reads better than "is still false", so those go first.
        for block in sorted(self._view, key=lambda block: positions[block] > 0):
            wider = views.exists(self._cubes[block])
            if meets(wider, forbidden):
                kept.append(block)
            else:
                views = wider
        term: dict[Block, Values] = {}
        for block in kept:
            chosen: Sequence[int] = [positions[block]]
            if len(block.values) > 2:
                rest, others = views.exists(self._cubes[block]), self._all.exists(self._cubes[block])
                free = block.valid & ~and_exists(rest, forbidden, others)
                chosen = _positions(block, positions[block], and_exists(rest, needed, others) & free, free)
                views = rest & block.among(_values(block, chosen))
            term[block] = pack(_values(block, chosen))
        return {block.name: term[block] for block in self._view if block in term}, views

    def _branches(self, views: Bdd) -> Guard:
        """Splits on the first variable that the set reads, and names what is left."""
        self._manager.checkpoint()
        block = self._block_of[min(support(views))]
        cases: dict[Bdd, Bdd] = {}
        left = block.valid & views.exists(self._all.exists(self._cubes[block]))
        while left.satisfiable():
            rest = and_exists(views, block.at(block.position(first_solution(left))), self._cubes[block])
            cases[rest] = left & ~(views ^ rest).exists(self._all.exists(self._cubes[block]))
            left &= ~cases[rest]
        return [
            {block.name: pack(_values(block, positions)), **self._named(rest)}
            for rest, values in cases.items()
            for positions in _pieces(block, values)
        ]

    def _named(self, views: Bdd) -> Term:
        if within(self._valid, views):
            return {}
        if views not in self._names:
            guard = self._branches(views)
            if len(guard) == 1 and len(guard[0]) == 1:
                return guard[0]
            self._names[views] = self._condition(guard)
        return {self._names[views]: True}

    def _condition(self, guard: Guard) -> str:
        self._terms_left -= len(guard)
        if self._terms_left < 0:
            raise MachineSizeError
        name = f"#{len(self.conditions) + 1}"
        self.conditions[name] = guard
        return name


def _values(block: Block, positions: Sequence[int]) -> Sequence[bool | int | str]:
    if isinstance(positions, range):
        return block.values[positions.start : positions.stop]
    return [block.values[position] for position in positions]


@partial(remembered, last=4096)
def _intervals(block: Block, values: Bdd) -> Sequence[range]:
    intervals: list[range] = []
    while values.satisfiable():
        first = block.position(first_solution(values))
        gaps = ~values & ~block.below(first)
        end = block.position(first_solution(gaps)) if gaps.satisfiable() else len(block.values)
        intervals.append(range(first, end))
        values &= ~block.below(end)
    return intervals


def _pieces(block: Block, values: Bdd) -> list[Sequence[int]]:
    """The positions of these values, in as few pieces as a term can hold."""
    intervals: list[Sequence[int]] = list(_intervals(block, values))
    if len(intervals) > 1 and sum(map(len, intervals)) <= _SMALL_DOMAIN:
        return [[position for interval in intervals for position in interval]]
    return intervals


def _positions(block: Block, position: int, needed: Bdd, free: Bdd) -> Sequence[int]:
    """Some of the `free` values, with `position` and many that are `needed`: an interval if that serves."""
    interval = next(interval for interval in _intervals(block, free) if position in interval)
    if isinstance(block.values, range):
        inside = needed & block.among(_values(block, interval))
        if inside == needed or len(block.values) > _SMALL_DOMAIN:
            return [position] if inside == block.at(position) else interval
    return next(piece for piece in _pieces(block, needed) if position in piece)
