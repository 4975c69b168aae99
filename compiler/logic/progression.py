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

from . import bdd
from .bdd import Bdd
from .formulas import Formula, Kind, subformulas
from .graph import BAD, GOOD, Graph, check_size, explore, gather

_Debts = tuple[Bdd, Bdd]


def buchi(formula: Formula, atoms: int) -> Graph:
    """The automaton of a formula with `pi <= 2`, whose letters are the first `atoms` variables."""
    manager = bdd.manager()
    later = _next_variables(formula, atoms)
    now = _unfoldings(formula, later)
    unfold = _substitution({later[inner]: now[inner] for inner in later})
    # A safety formula fails in finite time, so it needs no watch.
    unwatched = [inner for inner in later if inner.sigma > 1 or formula.pi <= 1]
    share = _substitution({later[inner]: manager.true for inner in unwatched})

    @cache
    def successors(owed: Bdd, watched: Bdd) -> dict[_Debts, Bdd]:
        tops = (owed.node_var(), watched.node_var())
        number = min((top for top in tops if top is not None), default=atoms)
        if number >= atoms:
            return {(owed, watched if owed.satisfiable() else owed): manager.true}
        manager.checkpoint()
        atom = manager.variable(number)
        branches = zip((atom, ~atom), bdd.split(owed, number), bdd.split(watched, number), strict=True)
        found = gather(
            (debts, literal & guard)
            for literal, owed_there, watched_there in branches
            for debts, guard in successors(owed_there, watched_there).items()
        )
        check_size(len(found))
        return found

    def moves(state: _Debts) -> Iterator[tuple[Bdd, _Debts, int]]:
        for (owed, watched), guard in successors(*state).items():
            if watched.valid():
                yield guard, (unfold(owed), share(unfold(owed))), GOOD
            else:
                yield guard, (unfold(owed), unfold(watched)), BAD

    return explore((now[formula], share(now[formula])), moves)


def _next_variables(formula: Formula, first: int) -> dict[Formula, Bdd]:
    deferred = dict.fromkeys(
        inner.left if inner.kind is Kind.NEXT else inner
        for inner in reversed(subformulas(formula))
        if inner.kind in (Kind.NEXT, Kind.UNTIL, Kind.RELEASE)
    )
    return {inner: bdd.manager().variable(number) for number, inner in enumerate(deferred, first)}


def _unfoldings(formula: Formula, later: dict[Formula, Bdd]) -> dict[Formula, Bdd]:
    """What each subformula asks of the present letter and of the next position."""
    manager = bdd.manager()
    now: dict[Formula, Bdd] = {}
    for inner in subformulas(formula):
        manager.checkpoint()
        match inner.kind:
            case Kind.LETTERS:
                now[inner] = inner.letters
            case Kind.AND:
                now[inner] = manager.all_of(now[member] for member in inner.operands)
            case Kind.OR:
                now[inner] = manager.any_of(now[member] for member in inner.operands)
            case Kind.NEXT:
                now[inner] = later[inner.left]
            case Kind.UNTIL:
                now[inner] = now[inner.right] | (now[inner.left] & later[inner])
            case Kind.RELEASE:
                now[inner] = now[inner.right] & (now[inner.left] | later[inner])
    return now


def _substitution(meanings: dict[Bdd, Bdd]) -> Callable[[Bdd], Bdd]:
    pairs = [(variable.node_var() or 0, meaning) for variable, meaning in meanings.items()]
    substitution = Bdd.make_substitution(pairs)
    return cache(lambda diagram: diagram.substitute(substitution))
