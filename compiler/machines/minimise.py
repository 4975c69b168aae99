"""Merges the states of a draft that no possible run tells apart.

Moore's refinement (1956), for machines whose edges are only partly specified. States start in one
class for each action and acceptance. Then each class is packed again, first fit, into classes whose
members send no view to different classes. In `cases/errands.team` the clerk has one state for
fetching coffee, with or without the mail and the radio.
"""

from collections.abc import Sequence

from attrs import evolve

from ..budget import checkpoint
from ..certify.tables import Row
from ..logic.bdd import Bdd, Manager, within
from .acceptance import Draft


class _Class:
    def __init__(self, number: int, nothing: Bdd) -> None:
        self.number = number
        self.views = self._nothing = nothing
        self.edges: dict[int, Bdd] = {}

    def admits(self, edges: dict[int, Bdd]) -> bool:
        return all(within(views & self.views, self.edges.get(t, self._nothing)) for t, views in edges.items())

    def add(self, edges: dict[int, Bdd]) -> None:
        for target, views in edges.items():
            self.edges[target] = self.edges.get(target, self._nothing) | views
            self.views |= views


def minimise(manager: Manager, draft: Draft) -> Draft:
    rows = draft.rows
    labels: dict[tuple[str, bool, bool], int] = {}
    class_of = [labels.setdefault((row.action, row.accepting, row.failed), len(labels)) for row in rows]
    count = len(labels)
    while True:
        classes, class_of = _repacked(manager, rows, class_of)
        if len(classes) == count:
            break
        count = len(classes)
    sample = dict(zip(class_of, rows, strict=True))
    return Draft(
        tuple(
            evolve(sample[each.number], edges=tuple((each.edges[t], t) for t in sorted(each.edges)))
            for each in classes
        )
    )


def _repacked(
    manager: Manager, rows: Sequence[Row], class_of: Sequence[int]
) -> tuple[list[_Class], list[int]]:
    """Classes are numbered by their first member, so a round that splits none keeps the numbers."""
    classes: list[_Class] = []
    parts: dict[int, list[_Class]] = {}
    finer: list[int] = []
    for row, old in zip(rows, class_of, strict=True):
        checkpoint()
        edges: dict[int, Bdd] = {}
        for views, target in row.edges:
            edges[class_of[target]] = edges.get(class_of[target], manager.false) | views
        home = next((each for each in parts.setdefault(old, []) if each.admits(edges)), None)
        if home is None:
            home = _Class(len(classes), manager.false)
            classes.append(home)
            parts[old].append(home)
        home.add(edges)
        finer.append(home.number)
    return classes, finer
