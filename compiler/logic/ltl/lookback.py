"""Splits a goal into automata that look back a few steps, where others would remember what they owe.

A *window* is a subformula with no temporal operator but `X`. It is read at its last position, as one more
letter, which Maler, Nickovic and Pnueli (2007) call pastification. So `G (a -> X[20] b)` is `X[20] G w`,
where `w` says "if `a` held 20 steps ago, `b` holds now". That takes 20 bits of history and an automaton of
one state, in place of 2^20 states. The `X` in front only makes the automaton start late.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ....runtime.machine import Kind
from ...base.budget import LimitError, checkpoint
from ...base.context import current
from ...base.recursion import deeply_recursive
from ..expr import TRUE, Expr
from .acceptance import complement, marks_of, substitute
from .automaton import Acceptance, MarkedEdge, Monitor, Part
from .formulas import Connective, Formula, subformulas
from .graph import GOOD
from .kinds import kind_of
from .translate import LatePart, Splitter

_JUNCTIONS = (Connective.AND, Connective.OR)
_ENDLESS = (Connective.UNTIL, Connective.RELEASE)
_MOVES_A_PAIR = 4


class Lookback(NamedTuple):
    """The variables of the guards are the atoms, and then the windows, which read only atoms."""

    atoms: Sequence[Expr]
    windows: Sequence[Formula]
    parts: Sequence[LatePart]
    acceptance: Acceptance

    @property
    def kind(self) -> Kind:
        """It takes windows to be independent, so it may miss that a goal is of a simpler kind."""

        def shape(part: LatePart) -> Part:
            waits = [(MarkedEdge(TRUE, 1, False),)] if part.start else []
            rows = (
                tuple(MarkedEdge(TRUE, move.target + len(waits), move.priority == GOOD) for move in row)
                for row in part.graph
            )
            return Part((*waits, *rows))

        return kind_of(Monitor(tuple(map(shape, self.parts)), self.acceptance))


def looking_back(formula: Expr) -> Lookback:
    splitter = _WindowSplitter()
    parts, acceptance = splitter.parts_of(formula)
    return Lookback(splitter.alphabet.atoms, list(splitter.windows), parts, acceptance)


class _WindowSplitter(Splitter):
    def __init__(self) -> None:
        super().__init__()
        self.windows: dict[Formula, Formula] = {}  # Each with its letter.
        self._aligned = cache(self._align)

    @property
    def _letter_count(self) -> int:
        return len(self.alphabet.atoms) + len(self.windows)

    def _split(self, formula: Formula) -> Acceptance:
        formula = self._prepared(formula)
        if formula.kind is Connective.NEXT:
            sooner = self.condition(formula.left)
            parts = {mark: self._parts[mark] for mark in sorted(marks_of(sooner))}
            later = {mark: part._replace(start=part.start + formula.steps) for mark, part in parts.items()}
            return substitute(sooner, {mark: self._numbered(part) for mark, part in later.items()})
        aligned = formula if formula.kind in _JUNCTIONS else self._aligned(formula)
        return super()._split(formula) if aligned is formula else self.condition(aligned)

    def _recurrence(self, formula: Formula) -> Acceptance:
        """One with far more moves than pairs of operators is given up for a universal automaton."""
        operators = sum(each.kind in _ENDLESS for each in subformulas(formula))
        if min(formula.pi, formula.sigma) > 1 or operators < current().effort.operators_before_latching:
            return super()._recurrence(formula)
        with suppress(LimitError):
            return self._add(self._automaton(formula, _MOVES_A_PAIR * operators**2))
        checkpoint()  # A limit that is not this attempt's own ends the translation.
        from .debts import universal

        for each in (formula, formula.negation):
            if graph := universal(each, self._letter_count):
                holds = self._numbered(LatePart(tuple(map(tuple, graph)), is_universal=True))
                return holds if each is formula else complement(holds)
        return super()._recurrence(formula)

    @deeply_recursive
    def _align(self, formula: Formula) -> Formula:
        """With a letter for each largest window."""
        if formula.kind is Connective.LETTERS:
            return formula
        if formula.kind in _JUNCTIONS and formula.reach is not None:
            return self._formulas.next(self._letter(formula), formula.reach)
        operands = formula.operands
        if formula.kind in _JUNCTIONS and len(short := [f for f in operands if f.reach is not None]) > 1:
            operands = (
                self._formulas.with_operands(formula, short),
                *(f for f in operands if f not in short),
            )
        operands = tuple(map(self._aligned, operands))
        return formula if operands == formula.operands else self._formulas.with_operands(formula, operands)

    def _letter(self, window: Formula) -> Formula:
        if window.kind is Connective.OR:
            return self._letter(window.negation).negation
        if window not in self.windows:
            self.windows[window] = self._formulas.letters(self.alphabet.manager.variable(self._letter_count))
        return self.windows[window]
