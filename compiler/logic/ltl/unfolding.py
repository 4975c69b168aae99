"""What formulas ask of the present letter and of later positions, as diagrams.

After the atoms comes a variable for each formula that can be owed, which says that it holds from the next
position. `X[n] f` has n of them, one for each position that it may still be away.

A bounded `F` or `G` has a binary counter instead: the steps from the next position until its operand first
holds, or first fails. So `F[0:9] b` is `b | counter < 9`, and of two such debts the diagram keeps the
stricter. That is why `G (a -> F[0:k] b)` has about k states, and not 2^k.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from .. import bdd
from ..bdd import Bdd
from ..transfer import composed, substitution
from .formulas import Connective, Formula, subformulas
from .graph import check_size

_WINDOWS = (Connective.WITHIN, Connective.THROUGHOUT)
_MOST_SUBSTITUTED = 256  # The library's substitution takes time for each variable, read or not.


class Unfolding:
    """`now` has each subformula's diagram. `advance` and `share` take diagrams that read no letter."""

    def __init__(self, formula: Formula, atoms: int) -> None:
        self._manager = bdd.manager()
        self._first = self._free = atoms
        self._later: dict[tuple[Formula, int], Bdd] = {}  # By the steps after the next position.
        self._counters: dict[tuple[Connective, Formula], list[Bdd]] = {}  # Highest bit first.
        self.now: dict[Formula, Bdd] = {}
        inside = subformulas(formula)
        self._add_variables(inside)
        self._links = {owed: variable for (owed, steps), variable in self._later.items() if not steps}
        for inner in inside:
            self._manager.checkpoint()
            self.now[inner] = self._unfolded(inner)

        # A safety formula fails in finite time, so it needs no watch.
        unwatched = {inner for inner in inside if inner.sigma > 1 or formula.pi <= 1}
        self.advance = self._substitution(self._meanings())
        self.share = self._substitution(self._granted(unwatched))

    def _add_variables(self, inside: Sequence[Formula]) -> None:
        """Outermost first."""
        for inner in reversed(inside):
            if inner.kind in _WINDOWS and (inner.kind, inner.left) not in self._counters:
                longest = max(f.steps for f in inside if f.kind is inner.kind and f.left is inner.left)
                self._counters[inner.kind, inner.left] = [self._new() for _ in range(longest.bit_length())]
            elif inner.kind is Connective.NEXT:
                check_size(self._free - self._first + inner.steps)
                self._defer((inner.left, steps) for steps in reversed(range(inner.steps)))
            elif inner.kind in (Connective.UNTIL, Connective.RELEASE):
                self._defer([(inner, 0)])

    def _defer(self, debts: Iterable[tuple[Formula, int]]) -> None:
        self._later.update({debt: self._new() for debt in debts if debt not in self._later})

    def _new(self) -> Bdd:
        self._free += 1
        return self._manager.variable(self._free - 1)

    def _unfolded(self, formula: Formula) -> Bdd:
        parts = [self.now[operand] for operand in formula.operands]
        match formula.kind:
            case Connective.LETTERS:
                return formula.letters
            case Connective.AND:
                return self._manager.all_of(parts)
            case Connective.OR:
                return self._manager.any_of(parts)
            case Connective.NEXT:
                return self._after(formula.left, formula.steps)
            case Connective.UNTIL:
                return parts[1] | (parts[0] & self._chain(formula))
            case Connective.RELEASE:
                return parts[1] & (parts[0] | self._chain(formula))
            case Connective.WITHIN:
                return parts[0] | self._is_in_window(formula)
            case Connective.THROUGHOUT:
                return parts[0] & ~self._is_in_window(formula)

    def _after(self, formula: Formula, steps: int) -> Bdd:
        if steps > 1:
            return self._later[formula, steps - 1]
        return self._links[formula] if steps else self.now[formula]

    def _chain(self, link: Formula) -> Bdd:
        """Builds in that `b U c` implies `a U (b U c)`, and likewise for `R` and `W`.

        A chain of n links then has n successors, not 2^n.
        """
        later, is_until = self._links, link.kind is Connective.UNTIL
        if link.right.kind is link.kind:
            later[link] = later[link] | later[link.right] if is_until else later[link] & later[link.right]
        elif link.left.kind is link.kind and link.left in link.right.members(
            Connective.AND if is_until else Connective.OR
        ):
            later[link] = later[link] & later[link.left] if is_until else later[link] | later[link.left]
        return later[link]

    def _is_in_window(self, window: Formula) -> Bdd:
        """The counter is below the window's steps."""
        below = self._manager.false
        for place, bit in enumerate(reversed(self._counters[window.kind, window.left])):
            below = ~bit | below if window.steps >> place & 1 else ~bit & below
        return below

    def _meanings(self) -> dict[Bdd, Bdd]:
        """Each variable, as the next position sees it."""
        meanings = {variable: self._after(owed, steps) for (owed, steps), variable in self._later.items()}
        for (kind, operand), bits in self._counters.items():
            goes_on = ~self.now[operand] if kind is Connective.WITHIN else self.now[operand]
            carry, is_full = self._manager.true, self._manager.all_of(bits)
            for bit in reversed(bits):  # It is 0, or else one more than it will be, short of overflowing.
                meanings[bit] = goes_on & ((bit ^ carry) | is_full)
                carry &= bit
        return meanings

    def _granted(self, formulas: set[Formula]) -> dict[Bdd, Bdd]:
        """The values for which these formulas hold at every later position."""
        true, false = self._manager.true, self._manager.false
        values = {variable: true for (owed, _), variable in self._later.items() if owed in formulas}
        for (kind, operand), bits in self._counters.items():
            if operand in formulas:
                values |= dict.fromkeys(bits, false if kind is Connective.WITHIN else true)
        return values

    def _substitution(self, meanings: dict[Bdd, Bdd]) -> Callable[[Bdd], Bdd]:
        numbered = {variable.node_var() or 0: meaning for variable, meaning in meanings.items()}
        if self._free - self._first <= _MOST_SUBSTITUTED:
            return cache(substitution(numbered))
        manager = self._manager
        return composed(manager, lambda number: numbered.get(number) or manager.variable(number))
