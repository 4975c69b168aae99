"""One deterministic parity automaton for a whole formula.

The product of the parts is paritised by the alternating cycle decomposition of Casares, Colcombet and
Fijalkow (ICALP 2021). A component's tree has the component as its root, and a cycle's children are its
maximal subcycles with the opposite outcome. The new automaton remembers a branch, takes its priority
from the deepest cycle on it that holds the move, and then turns to that cycle's next child.

A cycle here gives each of its states a set of letters, so the sets of marks are never listed. For
`G F a & G F b` the root has the children `!a` and `!b`, and the automaton waits for each in turn.
"""

from collections.abc import Iterator
from functools import cached_property

from ....runtime.digraphs import cycles
from ...base import budget
from .. import bdd
from ..bdd import Bdd
from ..expr import Expr
from . import zielonka
from .acceptance import marks_of
from .graph import BAD, GOOD, Graph, explore, gather
from .letters import Alphabet
from .product import AutomataProduct
from .reduction import lower_priorities, minimise
from .translate import split


def parity_automaton(formula: Expr) -> tuple[Alphabet, Graph]:
    """The atoms are the operands of the innermost Boolean operators."""
    alphabet, parts, acceptance = split(formula, open_connectives=True)
    graph = _paritise(AutomataProduct(parts, acceptance))
    while len(smaller := minimise(lower_priorities(graph))) < len(graph):
        graph = smaller
    return alphabet, smaller


class _Cycle:
    """A node of the decomposition. From each of its states, `letters` lead to another."""

    def __init__(self, product: AutomataProduct, letters: dict[int, Bdd]) -> None:
        self._product = product
        self.letters = letters
        self.acceptance = product.states[next(iter(letters))].acceptance
        self.marks = frozenset(
            mark
            for mark in marks_of(self.acceptance)
            if any(bdd.meets(guard, product.marked(state, mark)) for state, guard in letters.items())
        )
        self.accepting = zielonka.accepts(self.acceptance, self.marks)

    @cached_property
    def children(self) -> list["_Cycle"]:
        found: list[_Cycle] = []
        pending: list[_Cycle] = [self]
        searched: set[frozenset[tuple[int, Bdd]]] = set()
        for outer in pending:
            for marks in zielonka.children(self.acceptance, outer.marks):
                budget.checkpoint()
                for letters in outer._avoiding(outer.marks - marks):
                    if (key := frozenset(letters.items())) not in searched:
                        searched.add(key)
                        inner = _Cycle(self._product, letters)
                        (pending if inner.accepting == self.accepting else found).append(inner)
        return [inner for inner in found if not any(inner._is_inside(other) for other in found)]

    def _avoiding(self, marks: frozenset[int]) -> list[dict[int, Bdd]]:
        manager = bdd.manager()
        allowed = {
            state: guard & ~manager.any_of(self._product.marked(state, mark) for mark in marks)
            for state, guard in self.letters.items()
        }
        return _strongly_connected(self._product, allowed)

    def _is_inside(self, other: "_Cycle") -> bool:
        return (
            other is not self
            and self.marks <= other.marks
            and self.letters.keys() <= other.letters.keys()
            and all(bdd.within(guard, other.letters[state]) for state, guard in self.letters.items())
        )


def _strongly_connected(product: AutomataProduct, allowed: dict[int, Bdd]) -> list[dict[int, Bdd]]:
    arcs = [
        (state, target, shared)
        for state, letters in allowed.items()
        for guard, target, _ in product.graph[state]
        if target in allowed and (shared := guard & letters).satisfiable()
    ]
    return [gather((state, guard) for state, _, guard in cycle) for cycle in cycles(arcs)]


_Branch = tuple[_Cycle, ...]


def _paritise(product: AutomataProduct) -> Graph:
    everything = dict.fromkeys(range(len(product.graph)), bdd.manager().true)
    roots = [_Cycle(product, letters) for letters in _strongly_connected(product, everything)]
    root_of = {state: root for root in roots for state in root.letters}

    def enter(state: int) -> tuple[int, _Branch]:
        return state, _descend((root_of[state],), state) if state in root_of else ()

    def moves(position: tuple[int, _Branch]) -> Iterator[tuple[Bdd, tuple[int, _Branch], int]]:
        state, branch = position
        for guard, target, _ in product.graph[state]:
            if not branch or target not in branch[0].letters:
                yield guard, enter(target), BAD
                continue
            top = GOOD if branch[0].accepting else BAD
            for depth in reversed(range(len(branch))):
                inside = guard & branch[depth].letters[state]
                if inside.satisfiable():
                    turned = _descend(branch[: depth + 1], target, left_behind=branch[depth + 1 :])
                    yield inside, (target, turned), top + depth
                    guard &= ~inside

    return explore(enter(0), moves)


def _descend(branch: _Branch, state: int, left_behind: _Branch = ()) -> _Branch:
    """Extends the branch through cycles that hold the state, starting after the child just left."""
    children = branch[-1].children
    start = children.index(left_behind[0]) + 1 if left_behind else 0
    for child in (*children[start:], *children[:start]):
        if state in child.letters:
            return _descend((*branch, child), state)
    return branch
