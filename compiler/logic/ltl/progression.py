"""Deterministic Büchi automata for recurrence formulas, by progression and breakpoints.

After Sickert and Esparza (LICS 2020), section 6. A state is a pair: what the rest of the run `owes`,
and the co-safety share of that debt which is being `watched`. When the watched share is paid, the move
is good and the watch starts again from what is owed then.

Both are diagrams over the present letter and, after it, one variable for each subformula, which says
that it holds from the next position. So `G (a -> F b)` starts as `(!a | b | next[F b]) & next[G ...]`,
and fixing the letter leaves the successor. Equal diagrams are one state.
"""

from collections.abc import Callable, Iterator
from functools import cache

from .. import bdd
from ..bdd import Bdd
from ..traversal import bottom_up
from .formulas import Connective, Formula, subformulas
from .graph import BAD, GOOD, Graph, check_size, explore, gather

_Debts = tuple[Bdd, Bdd]


def buchi(formula: Formula, atoms: int) -> Graph:
    """The automaton of a formula with `pi <= 2`, whose letters are the first `atoms` variables."""
    true = bdd.manager().true
    numbers = {inner: number for number, inner in enumerate(_deferred(formula), atoms)}
    now = _unfoldings(formula, numbers)
    unfold = _substitution({number: now[inner] for inner, number in numbers.items()})
    # A safety formula fails in finite time, so it needs no watch.
    share = _substitution({numbers[inner]: true for inner in numbers if inner.sigma > 1 or formula.pi <= 1})
    reader = _LetterReader(atoms)

    def moves(state: _Debts) -> Iterator[tuple[Bdd, _Debts, int]]:
        for (owed, watched), guard in reader.successors(state).items():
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


def _deferred(formula: Formula) -> dict[Formula, None]:
    """The subformulas that can be owed at the next position, outermost first."""
    return dict.fromkeys(
        inner.left if inner.kind is Connective.NEXT else inner
        for inner in reversed(subformulas(formula))
        if inner.kind in (Connective.NEXT, Connective.UNTIL, Connective.RELEASE)
    )


def _unfoldings(formula: Formula, numbers: dict[Formula, int]) -> dict[Formula, Bdd]:
    """What each subformula asks of the present letter and of the next position."""
    manager = bdd.manager()
    later = {inner: manager.variable(number) for inner, number in numbers.items()}
    now: dict[Formula, Bdd] = {}
    for inner in subformulas(formula):
        manager.checkpoint()
        match inner.kind:
            case Connective.LETTERS:
                now[inner] = inner.letters
            case Connective.AND:
                now[inner] = manager.all_of(now[member] for member in inner.operands)
            case Connective.OR:
                now[inner] = manager.any_of(now[member] for member in inner.operands)
            case Connective.NEXT:
                now[inner] = later[inner.left]
            case Connective.UNTIL:
                later[inner] = _chained(inner, later)
                now[inner] = now[inner.right] | (now[inner.left] & later[inner])
            case Connective.RELEASE:
                later[inner] = _chained(inner, later)
                now[inner] = now[inner.right] & (now[inner.left] | later[inner])
    return now


def _chained(link: Formula, later: dict[Formula, Bdd]) -> Bdd:
    """Builds in that `b U c` implies `a U (b U c)`, and likewise for `R` and `W`.

    A chain of n links then has n successors, not 2^n.
    """
    is_until = link.kind is Connective.UNTIL
    if link.right.kind is link.kind:
        return later[link] | later[link.right] if is_until else later[link] & later[link.right]
    if link.left.kind is link.kind and link.left in link.right.members(
        Connective.AND if is_until else Connective.OR
    ):
        return later[link] & later[link.left] if is_until else later[link] | later[link.left]
    return later[link]


def _substitution(meanings: dict[int, Bdd]) -> Callable[[Bdd], Bdd]:
    substitution = Bdd.make_substitution(meanings.items())

    @cache
    def substitute(diagram: Bdd) -> Bdd:
        return diagram.substitute(substitution)

    return substitute
