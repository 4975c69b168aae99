"""Merges the states of a machine that no possible run tells apart.

Moore's refinement (1956), for machines whose edges are only partly specified. States start in one
class for each label. Then each class is packed again, first fit, into classes whose members send no
view to different classes. In `tests/cases/errands.team` the clerk has one state for fetching coffee, with
or without the mail and the radio.
"""

from collections.abc import Hashable, Sequence
from typing import TypeVar

from ..base.budget import checkpoint
from ..game.block import Edges
from ..logic.bdd import Bdd, Manager, within

Label = TypeVar("Label", bound=Hashable)


class _Class:
    def __init__(self, number: int, sample: int, nothing: Bdd) -> None:
        self.number, self.sample = number, sample
        self.views = self._nothing = nothing
        self.edges: dict[int, Bdd] = {}

    def admits(self, edges: dict[int, Bdd]) -> bool:
        return all(within(views & self.views, self.edges.get(t, self._nothing)) for t, views in edges.items())

    def add(self, edges: dict[int, Bdd]) -> None:
        for target, views in edges.items():
            self.edges[target] = self.edges.get(target, self._nothing) | views
            self.views |= views


def merged(manager: Manager, states: Sequence[tuple[Label, Edges]]) -> list[tuple[Label, Edges]]:
    """State 0 stays first. A view that no edge of a state has must be one that cannot occur there."""
    numbers: dict[Label, int] = {}
    class_of = [numbers.setdefault(label, len(numbers)) for label, _ in states]
    count = len(numbers)
    while True:
        classes, class_of = _repacked(manager, [edges for _, edges in states], class_of)
        if len(classes) == count:
            return [(states[c.sample][0], tuple((c.edges[t], t) for t in sorted(c.edges))) for c in classes]
        count = len(classes)


def _repacked(
    manager: Manager, states: Sequence[Edges], class_of: Sequence[int]
) -> tuple[list[_Class], list[int]]:
    """Classes are numbered by their first member, so a round that splits none keeps the numbers."""
    classes: list[_Class] = []
    parts: dict[int, list[_Class]] = {}
    finer: list[int] = []
    for state, old in enumerate(class_of):
        checkpoint()
        edges: dict[int, Bdd] = {}
        for views, target in states[state]:
            edges[class_of[target]] = edges.get(class_of[target], manager.false) | views
        home = next((each for each in parts.setdefault(old, []) if each.admits(edges)), None)
        if home is None:
            home = _Class(len(classes), state, manager.false)
            classes.append(home)
            parts[old].append(home)
        home.add(edges)
        finer.append(home.number)
    return classes, finer
