"""`FullViewSolver`: the verdict for a team that sees everything and remembers, with no strategy."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from ....runtime.machine import Kind
from ...base.budget import LimitError, stage, time_limit
from ...base.context import current
from ...logic.ltl.kinds import kind_of
from ...logic.ltl.lookback import Lookback, looking_back
from ..solver import Refutation, Solver
from ..strategy import Strategy
from .board import Board


class FullViewSolver(Solver):
    @property
    def kind(self) -> Kind:
        """As a build would give it, unless its automata are too large."""
        with suppress(LimitError), time_limit(None, work=current().effort.goal_kind_work):
            return kind_of(self.problem.monitor)
        return self._goal.kind

    def wins(self) -> bool:
        if self._board.is_won():
            return True
        self.refutation = Refutation.FULL_VIEW
        return False

    def strategies(self) -> Iterator[Strategy]:
        """None, but a refutation spares the solvers that make them a long search."""
        self.wins()
        return iter(())

    @cached_property
    def _goal(self) -> Lookback:
        assert self.problem.formula
        with stage("translating"):
            return looking_back(self.problem.formula)

    @cached_property
    def _board(self) -> Board:
        game = self.problem.game
        return Board(game, [game.players[name] for name in self.problem.team], self._goal)
