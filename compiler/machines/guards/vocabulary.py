"""What guards over one view are made of: values of variables, and named conditions."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise

from attrs import frozen

from ....runtime.guards import AtLeast, Condition, Guard, Term, allowed, names_read, pack, terms_of
from ...base.context import remembered
from ...game.block import Block, now_bits
from ...logic.bdd import Bdd, Manager, first_solution

SMALL_DOMAIN = 64  # Larger ones are written as intervals.
_NAME_SIZE = 2  # What it costs a reader to look a condition up, in entries.

Positions = Sequence[int]  # Among a block's values, in ascending order.


@frozen(eq=False, repr=False)
class Phrase:
    term: Term
    views: Bdd  # Of the valid views, exactly those in which the term holds.


@frozen(eq=False, repr=False)
class Cover:
    guard: Guard
    views: Bdd  # As a phrase's.


class Vocabulary:
    """A condition is named as soon as it is thought of. A machine takes only those that it uses."""

    def __init__(self, manager: Manager, view: Sequence[Block]) -> None:
        self.manager, self.view = manager, view
        self.conditions: dict[str, Condition] = {}
        self.valid = manager.all_of(block.valid for block in view)
        self.bits = sorted(now_bits(view))
        self.cubes = {block: manager.cube(block.now) for block in view}
        self._blocks = {block.name: block for block in view}
        self._names: dict[Bdd, str] = {}
        self._others: dict[Block, Bdd] = {}
        self._counts: dict[tuple[Bdd, ...], list[Bdd]] = {}

    @cached_property
    def _all(self) -> Bdd:
        return self.manager.cube(self.bits)

    def others(self, block: Block) -> Bdd:
        """The cube of all other blocks."""
        if block not in self._others:
            self._others[block] = self._all.exists(self.cubes[block])
        return self._others[block]

    def size(self, *guards: Guard) -> int:
        """Their entries, with those of the conditions that they need."""
        names = names_read(self.conditions, *guards)
        needed = [self.conditions[name] for name in names if name in self.conditions]
        return _NAME_SIZE * len(needed) + sum(
            len(term) for each in (*guards, *needed) for term in terms_of(each)
        )

    def named(self, condition: Condition, views: Bdd) -> Phrase:
        if views not in self._names:
            self._names[views] = name = f"#{len(self.conditions) + 1}"
            self.conditions[name] = condition
        return Phrase({self._names[views]: True}, views)

    def phrase(self, cover: Cover) -> Phrase:
        if len(cover.guard) == 1:
            return Phrase(cover.guard[0], cover.views)
        return self.named(cover.guard, cover.views)

    def all_of(self, phrases: Sequence[Phrase]) -> Phrase:
        term = dict(phrases[0].term) if phrases else {}
        for each in phrases[1:]:
            clashes = any(term.get(name, values) != values for name, values in each.term.items())
            term |= (self.named([each.term], each.views) if clashes else each).term
        views = self.manager.all_of(each.views for each in phrases)
        return Phrase(term, views) if views.satisfiable() else self.named((), views)

    def any_of(self, phrases: Sequence[Phrase]) -> Cover:
        return Cover([each.term for each in phrases], self.manager.any_of(each.views for each in phrases))

    def negated(self, phrase: Phrase) -> Phrase:
        if len(phrase.term) == 1:
            ((name, value),) = phrase.term.items()
            if isinstance(value, bool):
                return Phrase({name: not value}, ~phrase.views)
            block = self._blocks[name]
            if len(rest := pieces(block, block.valid & ~block.among(allowed(value)))) == 1:
                return literal(block, rest[0])
        return self.negated(self.named([phrase.term], phrase.views))

    def counts(self, phrases: Sequence[Phrase]) -> Sequence[Bdd]:
        """Where at least 0, 1, 2 and so on of them hold, up to one more than all."""
        members = tuple(each.views for each in phrases)
        if members not in self._counts:
            enough = [self.manager.true] + [self.manager.false] * (len(members) + 1)
            for views in reversed(members):
                self.manager.checkpoint()
                enough[1:] = [views.ite(fewer, same) for fewer, same in pairwise(enough)]
            self._counts[members] = enough
        return self._counts[members]

    def at_least(self, count: int, phrases: Sequence[Phrase]) -> Phrase:
        if count == 1:
            return self.phrase(self.any_of(phrases))
        if count == len(phrases):
            return self.all_of(phrases)
        return self.named(AtLeast(count, [each.term for each in phrases]), self.counts(phrases)[count])


def literal(block: Block, positions: Positions) -> Phrase:
    return _literal(block, positions if isinstance(positions, range) else tuple(positions))


@partial(remembered, last=4096)
def _literal(block: Block, positions: Positions) -> Phrase:
    if isinstance(positions, range):
        values = block.values[positions.start : positions.stop]
    else:
        values = [block.values[position] for position in positions]
    return Phrase({block.name: pack(values)}, block.among(values))


def alike(blocks: Iterable[Block]) -> list[list[Block]]:
    """Groups those that have the same small domain."""
    groups: dict[str, list[Block]] = {}
    for block in blocks:
        if len(block.values) <= SMALL_DOMAIN:
            groups.setdefault(repr(block.values), []).append(block)
    return list(groups.values())


@partial(remembered, last=4096)
def intervals(block: Block, values: Bdd) -> Sequence[range]:
    found: list[range] = []
    while values.satisfiable():
        first = block.position(first_solution(values))
        gaps = ~values & ~block.below(first)
        end = block.position(first_solution(gaps)) if gaps.satisfiable() else len(block.values)
        found.append(range(first, end))
        values &= ~block.below(end)
    return found


def pieces(block: Block, values: Bdd) -> Sequence[Positions]:
    """The positions of these values, in as few pieces as a term can hold."""
    found = intervals(block, values)
    if len(found) > 1 and sum(map(len, found)) <= SMALL_DOMAIN:
        return [[position for interval in found for position in interval]]
    return found
