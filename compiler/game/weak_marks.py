"""Makes an acceptance condition shorter, as a game costs a fixpoint for each of its marks.

A mark is *weak* if every run takes it always or never from some point on, as those of safety and co-safety
do. It needs no fixpoint of its own: `Inf(w) & (Fin(a) | Inf(b))` is `Fin(a | !w) | Inf(b & w)`. And whatever
the marks, `Inf(a) | Inf(b)` is `Inf(a | b)`.
"""

from collections.abc import Collection, Sequence

from ..base.recursion import deeply_recursive
from ..logic.bdd import Bdd, Manager
from ..logic.ltl.acceptance import ACCEPT, REJECT, both, complement, either
from ..logic.ltl.automaton import Acceptance, Both, Either, Fin, Inf


def folded(
    manager: Manager, acceptance: Acceptance, marks: Sequence[Bdd], weak: Collection[int]
) -> tuple[Acceptance, Sequence[Bdd]]:
    """A condition that accepts the same runs, and its marks."""
    folder = _Folder(manager, marks, weak)
    found = folder.fold(acceptance)
    return folder.recurring(found) if isinstance(found, Bdd) else found, folder.marks


class _Folder:
    def __init__(self, manager: Manager, marks: Sequence[Bdd], weak: Collection[int]) -> None:
        self._manager, self._given, self._weak = manager, marks, weak
        self.marks: list[Bdd] = []
        self._numbers: dict[Bdd, int] = {}

    def recurring(self, mark: Bdd) -> Acceptance:
        if mark.valid() or not mark.satisfiable():
            return ACCEPT if mark.valid() else REJECT
        if mark not in self._numbers:
            self._numbers[mark] = len(self.marks)
            self.marks.append(mark)
        return Inf(self._numbers[mark])

    @deeply_recursive
    def fold(self, acceptance: Acceptance) -> Acceptance | Bdd:
        """A diagram stands for a weak mark."""
        if isinstance(acceptance, Inf | Fin):
            mark = self._given[acceptance.mark]
            found = mark if acceptance.mark in self._weak else self.recurring(mark)
            return found if isinstance(acceptance, Inf) else _opposite(found)
        if isinstance(acceptance, Either):
            return _opposite(self.fold(complement(acceptance)))
        members = [self.fold(member) for member in acceptance.members]
        kept = self._manager.all_of(member for member in members if isinstance(member, Bdd))
        others = [member for member in members if not isinstance(member, Bdd)]
        avoided = self._manager.any_of(self.marks[each.mark] for each in others if isinstance(each, Fin))
        rest = both([complement(self.recurring(avoided)), *(m for m in others if not isinstance(m, Fin))])
        if rest in (ACCEPT, REJECT):
            return kept if rest == ACCEPT else self._manager.false
        return self._while(kept, rest)

    @deeply_recursive
    def _while(self, kept: Bdd, acceptance: Acceptance) -> Acceptance:
        match acceptance:
            case Inf(mark):
                return self.recurring(self.marks[mark] & kept)
            case Fin(mark):
                return complement(self.recurring(self.marks[mark] | ~kept))
            case _:
                join = both if isinstance(acceptance, Both) else either
                return join(self._while(kept, member) for member in acceptance.members)


def _opposite(condition: Acceptance | Bdd) -> Acceptance | Bdd:
    return ~condition if isinstance(condition, Bdd) else complement(condition)
