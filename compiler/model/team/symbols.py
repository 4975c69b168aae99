"""What the passes know about a program so far, and how much they have written out."""

from attrs import Factory, define

from ...base.budget import checkpoint
from ...base.diagnostics import Span
from ...logic.expr import Expr
from ..ir import Variable
from .errors import TOO_LARGE, ErrorLog
from .limits import MOST_SIZE, MOST_STATEMENT_SIZE
from .names import Names
from .terms import TypedExpr

_CHECK_EVERY = 2_000


@define
class Symbols:
    names: Names
    constants: dict[str, tuple[TypedExpr, int]] = Factory(
        dict[str, tuple[TypedExpr, int]]
    )  # Each with its position.
    agents: dict[str, Span] = Factory(dict[str, Span])
    variables: dict[str, Variable] = Factory(dict[str, Variable])
    events: list[str] = Factory(list[str])
    readings: dict[str, TypedExpr] = Factory(dict[str, TypedExpr])  # Of each variable.
    completes: dict[tuple[str, str], Expr] = Factory(dict[tuple[str, str], Expr])  # By agent and action.


class Meter:
    """Counts the nodes that loops, quantifiers and `def`s are written out to, and stops at the limits."""

    def __init__(self, report: ErrorLog, span: Span) -> None:
        self._report = report
        self._span = span
        self.size = self._statement_start = self._next_check = 0

    def begin_statement(self, span: Span) -> None:
        self._span, self._statement_start = span, self.size
        self.add(1)

    def add(self, size: int) -> None:
        self.size += size
        if self.size < self._next_check:
            return
        self._next_check = self.size + _CHECK_EVERY
        checkpoint()
        if self.size - self._statement_start > MOST_STATEMENT_SIZE:
            raise self._report.stop(TOO_LARGE, self._span, what="this statement", most=MOST_STATEMENT_SIZE)
        if self.size > MOST_SIZE:
            raise self._report.stop(TOO_LARGE, self._span, what="the task", most=MOST_SIZE)
