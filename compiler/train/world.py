"""`World`: a grid on which a task is played."""

from collections.abc import Mapping

from attrs import field, frozen

from ..base.diagnostics import Diagnostic, Source, Span
from ..logic.expr import Expr
from ..model.ir import Task

Cell = tuple[int, int]  # The row and the column, from 0 at the top left.


@frozen
class Place:
    """Where one agent does one action."""

    agent: str
    action: str
    cells: frozenset[Cell]
    is_hazard: bool = False
    is_chosen: bool = False  # It takes a move of its own.
    is_wide: bool = False  # It was given by where it is not, so it yields to other places and is not drawn.
    span: Span | None = field(default=None, eq=False)


@frozen
class Door:
    cells: frozenset[Cell]
    condition: Expr  # While it holds, the door is open.
    blocks: frozenset[str]
    span: Span = field(eq=False)


@frozen
class World:
    """A map with the starts, places and doors of one task, as `load_world` reads it."""

    task: Task = field(repr=False)
    source: Source = field(eq=False, repr=False)
    rows: tuple[str, ...]  # One character for each cell.
    walls: frozenset[Cell]
    pits: frozenset[Cell]
    starts: Mapping[str, tuple[Cell, ...]]  # In the order of the task's agents.
    places: tuple[Place, ...]
    doors: tuple[Door, ...]
    slip: float
    pace: float
    episode: int
    warnings: tuple[Diagnostic, ...] = field(default=(), eq=False)

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def number(self, cell: Cell) -> int:
        return cell[0] * self.width + cell[1]
