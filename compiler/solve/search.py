"""`Search`: the solvers, which take turns at a problem until one of them settles it.

A turn is an amount of work and never of time, so the same input gives the same bytes.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple, TypeVar

from attrs import evolve

from ...runtime.machine import Kind
from ..base.budget import OUT_OF_WORK, LimitError, time_limit
from ..base.context import current
from ..base.effort import Effort
from ..game.open_book import is_open_book
from ..game.width import is_wide
from .solver import GoalProblem, Solver
from .solver import Refutation as Refutation
from .strategy import Strategy
from .symbolic.arena import Arena

_Found = TypeVar("_Found")
_GROWTH = 4  # Of each solver's turns.
_DEEP_VALUES = 2_048  # With more in one variable, ranking the states step by step takes seconds.


class Entrant(NamedTuple):
    turn: str  # The field of `Effort` that has the work of its first turn.
    suits: Callable[[GoalProblem], bool]  # It must be quick, and import little.
    start: Callable[[GoalProblem], Solver]  # Called when its first turn comes.


def _ladder(problem: GoalProblem) -> Solver:
    from .uniform.ladder import Ladder

    return Ladder(problem)


def _needs_no_strategy(problem: GoalProblem) -> bool:
    task = problem.game.task
    if problem.for_machines or not problem.formula or task.chances or task.may_have_dead_ends:
        return False
    return is_open_book(task, problem.team) and not is_wide(evolve(task, queries=()))


def _decision(problem: GoalProblem) -> Solver:
    from .symbolic.decision import FullViewSolver

    return FullViewSolver(problem)


def _is_deep(problem: GoalProblem) -> bool:
    task = problem.game.task
    is_plain = task.is_always_fair and not (task.may_have_dead_ends or task.assumptions)
    return is_plain and any(len(each.domain) > _DEEP_VALUES for each in task.variables)


def _leaping(problem: GoalProblem) -> Solver:
    from .symbolic.leaping import LeapingSolver

    return LeapingSolver(problem)


SOLVERS: tuple[Entrant, ...] = (
    Entrant("leaping_turn", _is_deep, _leaping),
    Entrant("decision_turn", _needs_no_strategy, _decision),
    Entrant("ladder_turn", lambda _: True, _ladder),
)


def alone(turn: str, effort: Effort | None = None) -> Effort:
    """Switches off every solver but the one with this field."""
    return evolve(effort or Effort(), **{each.turn: 0 for each in SOLVERS if each.turn != turn})


class Search:
    """Iterate to get winning strategies, best first. If none comes, `refutation` or `gave_up` says why."""

    def __init__(
        self, asked: GoalProblem | Arena, max_memory: int = 1, *, for_machines: bool = False
    ) -> None:
        """A problem has its own `max_memory` and `for_machines`."""
        if isinstance(asked, Arena):
            asked = GoalProblem.within(asked, max_memory, for_machines=for_machines)
        self.problem = asked
        self.refutation: Refutation | None = None
        self.gave_up = "no solver that is switched on suits this goal"
        self._last = Solver(asked)  # To have had a turn.
        self._started: dict[Entrant, Solver] = {}
        turns = ((each, getattr(current().effort, each.turn)) for each in SOLVERS)
        self._turns: dict[Entrant, int] = {each: work for each, work in turns if work and each.suits(asked)}

    @property
    def kind(self) -> Kind | None:
        return self._last.kind

    def wins(self) -> bool:
        return bool(self.first(lambda solver: solver.wins() or None))

    def __iter__(self) -> Iterator[Strategy]:
        def begun(solver: Solver) -> Iterator[Strategy] | None:
            strategies = solver.strategies()
            best = next(strategies, None)
            return best and chain([best], strategies)

        while strategies := self.first(begun):
            yield from strategies
            self._note(self._last)

    def first(self, use: Callable[[Solver], _Found | None]) -> _Found | None:
        """What the first solver to be of use gives. One that has ended its work has no more turns."""
        while self._turns and not self.refutation:
            entrant, work = next(iter(self._turns.items()))
            del self._turns[entrant]
            meter = current().meter
            most = meter.work + work
            try:
                with time_limit(None, work=work if self._turns else float("inf")):
                    if entrant not in self._started:
                        self._started[entrant] = entrant.start(self.problem)
                    self._last = self._started[entrant]
                    found = use(self._last)
            except LimitError as error:
                if str(error) != OUT_OF_WORK or not self._turns or meter.work <= most:
                    raise
                self._turns[entrant] = work * _GROWTH
                continue
            if found is not None:
                return found
            self._note(self._last)
        return None

    def _note(self, solver: Solver) -> None:
        self.refutation, self.gave_up = solver.refutation, solver.gave_up or self.gave_up
