"""Writes any set of views in the shape of its diagram, with a named condition for each node."""

from ....runtime.guards import ALWAYS, Guard, Term
from ...base.recursion import deeply_recursive
from ...game.block import Block
from ...logic.bdd import Bdd, and_exists, first_solution, meets, split, within
from ..quotient import MachineSizeError
from .vocabulary import Cover, Phrase, Vocabulary, intervals, literal, pieces

_SIMPLIFYING_STEPS = 3  # For each node of the diagram.
_LONG_INTERVAL = 6  # Values that are better given a term of their own than listed.
_VALUES_SPLIT_BY_BITS = range(13, 1025)


class Branches:
    def __init__(self, words: Vocabulary) -> None:
        self._words = words
        self._block_of = {bit: block for block in words.view for bit in block.now}
        # Those with many values, whose bits lie between another's, as when the two are compared.
        self._mixed = {
            block
            for block in words.view
            if len(block.values) in _VALUES_SPLIT_BY_BITS
            and any(block.now[0] < bit < block.now[-1] and bit not in block.now for bit in words.bits)
        }
        self._bits: dict[int, Phrase] = {}
        self._terms: dict[Bdd, Term] = {}
        self._terms_left = 0

    def cover(self, views: Bdd, most: int) -> Cover:
        """Raises `MachineSizeError` rather than write over `most` new terms."""
        self._terms_left = most
        return Cover(self._branches(views), views)

    @deeply_recursive
    def _branches(self, views: Bdd) -> Guard:
        """Splits on the first variable that the set reads, and names what is left."""
        self._words.manager.checkpoint()
        if (top := views.node_var()) is None:
            return ALWAYS if views.valid() else ()
        block = self._block_of[top]
        if block in self._mixed:
            return self._by_bit(block, top, views)
        guard: list[Term] = []
        for rest, values in self._cases(block, views).items():
            if values == block.valid:
                return self._branches(rest)
            runs = intervals(block, values)
            listed = runs if sum(map(len, runs)) > _LONG_INTERVAL * len(runs) else pieces(block, values)
            guard += [{**literal(block, each).term, **self._term(rest)} for each in listed]
        self._terms_left -= len(guard)
        if self._terms_left < 0:
            raise MachineSizeError
        return guard

    def _by_bit(self, block: Block, bit: int, views: Bdd) -> Guard:
        """Splitting on whole values would undo what mixing the variables' bits has saved."""
        words = self._words
        if bit not in self._bits:
            weight = len(block.now) - 1 - block.now.index(bit)
            positions = [position for position in range(len(block.values)) if position >> weight & 1]
            self._bits[bit] = words.named([literal(block, positions).term], words.manager.variable(bit))
        sides = (self._bits[bit], words.negated(self._bits[bit]))
        self._terms_left -= len(sides)
        if self._terms_left < 0:
            raise MachineSizeError
        return [
            {**side.term, **self._term(rest)}
            for side, rest in zip(sides, split(views, bit), strict=True)
            if rest.satisfiable()
        ]

    def _cases(self, block: Block, views: Bdd) -> dict[Bdd, Bdd]:
        """From each remainder to the values that leave it."""
        if len(block.values) == 2:
            high, low = split(views, block.now[0])
            return {rest: block.at(at) for at, rest in enumerate((low, high)) if rest.satisfiable()}
        cases: dict[Bdd, Bdd] = {}
        own, others = self._words.cubes[block], self._words.others(block)
        left = block.valid & views.exists(others)
        while left.satisfiable():
            rest = and_exists(views, block.at(block.position(first_solution(left))), own)
            cases[rest] = left & ~(views ^ rest).exists(others)
            left &= ~cases[rest]
        return cases

    def _term(self, views: Bdd) -> Term:
        if views not in self._terms:
            guard = ALWAYS if within(self._words.valid, views) else self._branches(views)
            is_short = len(guard) == 1 and len(guard[0]) <= 1
            self._terms[views] = guard[0] if is_short else self._words.named(guard, views).term
        return self._terms[views]


def simplified(words: Vocabulary, needed: Bdd, forbidden: Bdd) -> Bdd:
    """A small diagram that holds the one and avoids the other.

    It skips each test whose two branches can agree (Shiple et al., 1994).
    """
    manager, size = words.manager, needed.node_count()
    done: dict[tuple[Bdd, Bdd], Bdd] = {}

    @deeply_recursive
    def between(inside: Bdd, outside: Bdd) -> Bdd:
        first, second = inside.node_var(), outside.node_var()
        if first is None or second is None or len(done) > _SIMPLIFYING_STEPS * size:
            return manager.true if inside.satisfiable() and not outside.satisfiable() else inside
        if (inside, outside) not in done:
            top = min(first, second)
            (a, b), (c, d) = split(inside, top), split(outside, top)
            if meets(a, d) or meets(b, c):
                done[inside, outside] = manager.variable(top).ite(between(a, c), between(b, d))
            else:
                done[inside, outside] = between(a | b, c | d)
        return done[inside, outside]

    if within(words.valid, needed | forbidden):
        return needed
    return min(needed, between(needed, forbidden), key=Bdd.node_count)
