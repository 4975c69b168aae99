"""Reads the map of a world file, and finds the cells that other settings name."""

import re
from collections.abc import Iterator
from unicodedata import combining, normalize

from ..base.diagnostics import Diagnostic, Label, Span
from .document import Item
from .world import Cell

MOST_SIDE = 256
_FLOOR, _WALL = ".", "#"
_CELLS = 'marks of the map, as in "A", or a row and a column, as in [0, 3]'


class GridMap:
    def __init__(self, item: Item) -> None:
        self._item = item
        self._lines = [line.strip() for line in item.text().split("\n") if line.strip()]
        self.rows = tuple(map(_marks, self._lines))
        self._check_shape()
        self._marked: dict[str, list[Cell]] = {}
        for row, marks in enumerate(self.rows):
            for column, mark in enumerate(marks):
                self._marked.setdefault(mark, []).append((row, column))
        self._unused = set(self._marked) - {_FLOOR, _WALL}
        self.walls = frozenset(self._marked.get(_WALL, ()))
        self.free = frozenset(cell for cells in self._marked.values() for cell in cells) - self.walls

    def cells(self, item: Item) -> tuple[Cell, ...]:
        """Some marks, a row and a column, or a list of either."""
        parts = [item] if is_one_place(item) else item.elements() or [item]
        found: dict[Cell, None] = {}
        for part in {repr(part.value): part for part in parts}.values():
            found |= dict.fromkeys(self._one_place(part))
        return tuple(found)

    def excuse(self, item: Item) -> None:
        """The marks here are meant for agents or actions that the task has only at another size."""
        if isinstance(item.value, str):
            self._unused -= set(_marks(item.value))
        for part in item.items() if item.is_table else item.elements():
            self.excuse(part)

    def warnings(self) -> Iterator[Diagnostic]:
        for mark in sorted(self._unused)[:10]:
            row = self._row_span(self._marked[mark][0][0])
            start = row.start + max(row.text.find(mark), 0)
            yield Diagnostic(
                "unused-mark",
                f"nothing names the mark `{mark}`, so its cells are plain floor",
                (Label(Span(row.source, start, start + 1)),),
                hint=f"a wall is `{_WALL}`, and floor is `{_FLOOR}`",
                severity="warning",
            )

    def _one_place(self, item: Item) -> list[Cell]:
        if not is_one_place(item):
            raise item.wrong(_CELLS)
        if isinstance(item.value, str):
            return [
                cell for mark in dict.fromkeys(_marks(item.value)) for cell in self._with_mark(item, mark)
            ]
        row, column = item.value
        if not (0 <= row < len(self.rows) and 0 <= column < len(self.rows[0])):
            raise item.error(
                f"`{item.key}` names a cell outside the map",
                f"cells run from [0, 0] to [{len(self.rows) - 1}, {len(self.rows[0]) - 1}], the row first",
            )
        if (row, column) in self.walls:
            raise item.error(f"`{item.key}` names [{row}, {column}], which is a wall", "the row comes first")
        return [(row, column)]

    def _with_mark(self, item: Item, mark: str) -> list[Cell]:
        if mark == _WALL:
            raise item.error(f"`{item.key}` names `{_WALL}`, which is a wall")
        if mark not in self._marked:
            marks = " ".join(sorted(set(self._marked) - {_FLOOR, _WALL})[:60]) or "none"
            raise item.error(f"the map has no mark `{mark}`", f"each mark is one character; it has {marks}")
        self._unused.discard(mark)
        return self._marked[mark]

    def _check_shape(self) -> None:
        item, rows = self._item, self.rows
        if not rows:
            raise item.error("the map is empty")
        if max(len(rows), *map(len, rows)) > MOST_SIDE:
            raise item.error(f"a map may have at most {MOST_SIDE} rows and {MOST_SIDE} columns")
        widths = [len(row) for row in rows]
        usual = max(widths, key=widths.count)
        for number, width in enumerate(widths):
            if width != usual:
                hint = f"spaces do not count; write `{_FLOOR}` for floor"
                message = f"this row has {width} cells, but others have {usual}"
                raise item.error(message, hint, self._row_span(number))

    def _row_span(self, number: int) -> Span:
        item = self._item
        for line in self._lines[: number + 1]:
            item = item._replace(span=item.find(line))
        return item.span


def is_one_place(item: Item) -> bool:
    """Whether it is some marks or a row and a column, and not a list of those."""
    if isinstance(item.value, str):
        return bool(_marks(item.value))
    return [type(part.value) for part in item.elements()] == [int, int]


def _marks(text: str) -> str:
    """One character for each cell, however an editor has saved accents and emoji."""
    spelled = re.sub(r"[\s\u200b\ufe0f\ufeff]", "", normalize("NFC", text))
    return "".join(mark for mark in spelled if not combining(mark))
