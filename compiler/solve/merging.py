"""Merges the states of a machine that no possible run tells apart.

Moore's refinement (1956), for machines whose edges are only partly specified. States start in one
class for each label. Then each class is packed again, first fit, into classes whose members send no
view to different classes. In `tests/cases/errands.team` the clerk has one state for fetching coffee, with
or without the mail and the radio.

As in Hopcroft's method, the largest piece of a class keeps its number, and only the states that lead into
the others are looked at again. So a machine that counts to n takes about n steps, and not n^2.
"""

from collections.abc import Hashable, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

from ..base.budget import checkpoint
from ..game.block import Edges
from ..logic.bdd import Bdd, Manager, within
from ..logic.ltl.graph import gather

Label = TypeVar("Label", bound=Hashable)


_Moves = frozenset[tuple[int, Bdd]]  # The views that lead to each class.


class _Alike:
    """The states of one class that have the same moves."""

    def __init__(self) -> None:
        self.states: set[int] = set()
        self._heap: list[int] = []  # Also has some that have left.

    def add(self, state: int) -> None:
        self.states.add(state)
        heappush(self._heap, state)

    def first(self) -> int:
        while self._heap[0] not in self.states:
            heappop(self._heap)
        return self._heap[0]


class _Class:
    def __init__(self, nothing: Bdd) -> None:
        self.members: dict[_Moves, _Alike] = {}
        self.views = self._nothing = nothing
        self.edges: dict[int, Bdd] = {}

    def admits(self, moves: _Moves) -> bool:
        return all(within(views & self.views, self.edges.get(t, self._nothing)) for t, views in moves)

    def add(self, moves: _Moves, alike: _Alike) -> None:
        self.members[moves] = alike
        for target, views in moves:
            self.edges[target] = self.edges.get(target, self._nothing) | views
            self.views |= views

    def repacked(self) -> list["_Class"]:
        """The largest comes last."""
        pieces: list[_Class] = []
        for moves, alike in sorted(self.members.items(), key=lambda member: member[1].first()):
            checkpoint()
            home = next((piece for piece in pieces if piece.admits(moves)), None)
            if home is None:
                pieces.append(home := _Class(self._nothing))
            home.add(moves, alike)
        return sorted(pieces, key=lambda piece: sum(len(alike.states) for alike in piece.members.values()))


def merged(manager: Manager, states: Sequence[tuple[Label, Edges]]) -> list[tuple[Label, Edges]]:
    """State 0 stays first. A view that no edge of a state has must be one that cannot occur there."""
    numbers: dict[Label, int] = {}
    class_of = [numbers.setdefault(label, len(numbers)) for label, _ in states]
    classes = _refined(manager, [edges for _, edges in states], class_of)
    first = {
        number: min(alike.first() for alike in each.members.values()) for number, each in classes.items()
    }
    place = {number: at for at, number in enumerate(sorted(first, key=first.__getitem__))}

    def edges(of: dict[int, Bdd]) -> Edges:
        return tuple((of[target], place[target]) for target in sorted(of, key=place.__getitem__))

    return [(states[first[number]][0], edges(classes[number].edges)) for number in place]


def _refined(manager: Manager, states: Sequence[Edges], class_of: list[int]) -> dict[int, _Class]:
    classes = {number: _Class(manager.false) for number in class_of}
    fresh = count(len(classes))
    sources: list[list[int]] = [[] for _ in states]
    for state, edges in enumerate(states):
        for _, target in edges:
            sources[target].append(state)
    moves_of: dict[int, _Moves] = {}
    changed = set(range(len(states)))
    while changed:
        for state in changed:
            checkpoint()
            members = classes[class_of[state]].members
            if (old := moves_of.get(state)) is not None:
                members[old].states.remove(state)
                if not members[old].states:
                    del members[old]
            moves = gather((class_of[target], views) for views, target in states[state])
            moves_of[state] = frozenset(moves.items())
            members.setdefault(moves_of[state], _Alike()).add(state)
        moved: dict[int, int] = {}
        for number in {class_of[state] for state in changed}:
            *smaller, classes[number] = classes[number].repacked()
            for piece, new in zip(smaller, fresh, strict=False):
                classes[new] = piece
                moved |= {state: new for alike in piece.members.values() for state in alike.states}
        for state, new in moved.items():
            class_of[state] = new
        changed = {source for state in moved for source in sources[state]}
    return classes
