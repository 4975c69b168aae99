"""Deterministic Büchi automata for recurrence formulas, by progression and breakpoints.

After Sickert and Esparza (LICS 2020), section 6. A state is a pair: what the rest of the run `owes`,
and the co-safety share of that debt which is being `watched`. When the watched share is paid, the move
is good and the watch starts again from what is owed then.

Both are diagrams over the present letter and what holds from the next position (`unfolding`). So
`G (a -> F b)` starts as `(!a | b | next[F b]) & next[G ...]`, and fixing the letter leaves the successor.
Equal diagrams are one state.
"""

from collections.abc import Iterator
from itertools import count
from math import inf

from ...base.budget import OUT_OF_WORK, LimitError
from .. import bdd
from ..bdd import Bdd
from ..traversal import bottom_up
from .formulas import Formula
from .graph import BAD, GOOD, Graph, check_size, explore, gather
from .unfolding import Unfolding

_Debts = tuple[Bdd, Bdd]


def buchi(formula: Formula, atoms: int, most_moves: float = inf) -> Graph:
    """The automaton of a formula with `pi <= 2`, whose letters are the first `atoms` variables."""
    unfolding = Unfolding(formula, atoms)
    now, unfold, share = unfolding.now, unfolding.advance, unfolding.share
    reader, made = _LetterReader(atoms), count(1)

    def moves(state: _Debts) -> Iterator[tuple[Bdd, _Debts, int]]:
        for (owed, watched), guard in reader.successors(state).items():
            if next(made) > most_moves:
                raise LimitError(OUT_OF_WORK)
            if not watched.valid():
                yield guard, (unfold(owed), unfold(watched)), BAD
            elif share(owed).valid():
                # Nothing is pending, so the next letter's own debts are watched.
                yield guard, (unfold(owed), share(unfold(owed))), GOOD
            else:
                yield guard, (unfold(owed), unfold(share(owed))), GOOD

    return explore((now[formula], share(now[formula])), moves)


class _LetterReader:
    """Finds what is left of a state's diagrams after each letter, without listing the letters."""

    def __init__(self, atoms: int) -> None:
        self._atoms = atoms
        self._manager = bdd.manager()
        self._known: dict[_Debts, dict[_Debts, Bdd]] = {}

    def successors(self, state: _Debts) -> dict[_Debts, Bdd]:
        for debts in bottom_up(state, lambda debts: [*self._branches(debts).values()], self._known):
            self._known[debts] = self._combine(debts)
        return self._known[state]

    def _branches(self, debts: _Debts) -> dict[Bdd, _Debts]:
        """What is left when the first atom that they read is true, and when it is false."""
        self._manager.checkpoint()
        tops = (debt.node_var() for debt in debts)
        number = min((top for top in tops if top is not None), default=self._atoms)
        if number >= self._atoms:
            return {}
        atom = self._manager.variable(number)
        owed, watched = (bdd.split(debt, number) for debt in debts)
        return {atom: (owed[0], watched[0]), ~atom: (owed[1], watched[1])}

    def _combine(self, debts: _Debts) -> dict[_Debts, Bdd]:
        owed, watched = debts
        found = gather(
            (left, literal & guard)
            for literal, branch in self._branches(debts).items()
            for left, guard in self._known[branch].items()
        )
        check_size(len(found))
        return found or {(owed, watched if owed.satisfiable() else owed): self._manager.true}
