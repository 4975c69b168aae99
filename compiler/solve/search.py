"""`Search`: the solvers, which take turns at a problem until one of them settles it.

A turn is an amount of work and never of time, so the same input gives the same bytes. One solver is the
*host*. At the end of its turn it is paused at a checkpoint, from which the others are called.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple, TypeVar

from attrs import evolve

from ...runtime.machine import Kind
from ..base.budget import LimitError, checkpoint, stage, time_limit
from ..base.context import current
from ..base.effort import Effort
from ..game.open_book import is_open_book
from ..game.width import is_wide
from ..logic.bdd import OutOfNodesError
from ..logic.ltl.kinds import kind_of
from .planner.suits import is_large, may_suit, weights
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
    is_guest: bool = False  # It keeps its work between turns, so it leaves being paused to another.


def _ladder(problem: GoalProblem) -> Solver:
    from .uniform.ladder import Ladder

    return Ladder(problem)


def _is_plain_to_see(problem: GoalProblem) -> bool:
    task = problem.game.task
    if not problem.formula or task.chances or task.may_have_dead_ends:
        return False
    return is_open_book(task, problem.team) and not is_wide(evolve(task, queries=()))


def _needs_no_strategy(problem: GoalProblem) -> bool:
    return not problem.for_machines and _is_plain_to_see(problem)


def _decision(problem: GoalProblem) -> Solver:
    from .symbolic.decision import FullViewSolver

    return FullViewSolver(problem)


def _has_a_long_goal(problem: GoalProblem) -> bool:
    task = problem.game.task
    if not problem.for_machines or not problem.team or task.fairness or not problem.formula:
        return False
    monitor = problem.monitor
    is_long = len(monitor.parts) >= current().effort.fewest_parts_shared
    return is_long and _is_plain_to_see(problem) and kind_of(monitor) != "finishing"


def _frugal(problem: GoalProblem) -> Solver:
    from .symbolic.frugal import FrugalSolver

    return FrugalSolver(problem)


def _is_deep(problem: GoalProblem) -> bool:
    task = problem.game.task
    is_plain = task.is_always_fair and not (task.may_have_dead_ends or task.assumptions)
    return is_plain and any(len(each.domain) > _DEEP_VALUES for each in task.variables)


def _leaping(problem: GoalProblem) -> Solver:
    from .symbolic.leaping import LeapingSolver

    return LeapingSolver(problem)


def _planner(problem: GoalProblem) -> Solver:
    from .planner.planner import ForwardPlanner

    return ForwardPlanner(problem)


def _is_for_planner(problem: GoalProblem) -> bool:
    return bool(problem.formula and may_suit(problem.game.task, problem.team, problem.formula))


def _is_first_for_planner(problem: GoalProblem) -> bool:
    """One operation on the diagrams of a large task can outlast any turn."""
    return is_large(problem.game.task, problem.team) and _is_for_planner(problem)


def _is_last_for_planner(problem: GoalProblem) -> bool:
    return not is_large(problem.game.task, problem.team) and _is_for_planner(problem)


def _always(_: GoalProblem) -> bool:
    return True


_LADDER = Entrant("ladder_turn", _always, _ladder)
_EARLY_PLANNER = Entrant("planner_turn", _is_first_for_planner, _planner, is_guest=True)
SOLVERS: tuple[Entrant, ...] = (
    _EARLY_PLANNER,
    Entrant("leaping_turn", _is_deep, _leaping),
    Entrant("decision_turn", _needs_no_strategy, _decision),
    Entrant("decision_turn", _has_a_long_goal, _decision, is_guest=True),
    Entrant("frugal_turn", _has_a_long_goal, _frugal, is_guest=True),
    _LADDER,
    Entrant("planner_turn", _is_last_for_planner, _planner),
)


def alone(turn: str, effort: Effort | None = None) -> Effort:
    """Switches off every solver but the one with this field."""
    return evolve(effort or Effort(), **{each.turn: 0 for each in SOLVERS if each.turn != turn})


class _SettledError(Exception):
    """Unwinds a paused solver, since another has done the work. Its argument is what that one found."""


class _TurnOverError(Exception):
    pass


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
        self.solver = Solver(asked)  # The last to have ended its work.
        self._gave_up = ""
        self._limit: Exception | None = None  # The first that ended a solver's work.
        self._started: dict[Entrant, Solver] = {}
        self._patient: set[Entrant] = set()  # Those that have let the others go first.
        self._grace = 0  # The work that they gave them.
        turns = ((each, getattr(current().effort, each.turn)) for each in SOLVERS)
        self._turns: dict[Entrant, int] = {each: work for each, work in turns if work and each.suits(asked)}
        if _EARLY_PLANNER in self._turns:
            planner, ladder = weights(asked.game.task, for_machines=asked.for_machines)
            self._turns[_EARLY_PLANNER] *= planner
            if _LADDER in self._turns:
                self._turns[_LADDER] *= ladder

    @property
    def kind(self) -> Kind | None:
        return self.solver.kind

    @property
    def gave_up(self) -> str:
        if self.refutation:
            return self._gave_up
        return self._gave_up or "no solver that is switched on could settle it (--effort)"

    def is_last_resort(self, solver: Solver) -> bool:
        """Whether it is the one that suits every problem."""
        return solver is self._started.get(_LADDER)

    def wins(self) -> bool:
        return bool(self.first(lambda solver: solver.wins() or None))

    def __iter__(self) -> Iterator[Strategy]:
        def begun(solver: Solver) -> Iterator[Strategy] | None:
            strategies = solver.strategies()
            best = next(strategies, None)
            return best and chain([best], strategies)

        while strategies := self.first(begun):
            yield from strategies
            self._note(self.solver)

    def first(self, use: Callable[[Solver], _Found | None]) -> _Found | None:
        """What the first solver to be of use gives. One that has ended its work has no more turns."""
        while self._turns and not self.refutation:
            entrant = next(iter(self._turns))
            take_turn = self._visit if entrant.is_guest and len(self._turns) > 1 else self._host
            if (found := take_turn(entrant, use)) is not None:
                return found
        if self._limit and not (self.refutation or self._gave_up):
            raise self._limit
        return None

    def _host(self, entrant: Entrant, use: Callable[[Solver], _Found | None]) -> _Found | None:
        """It works to the end, and after each of its turns it is paused while the others visit."""
        context, work = current(), self._turns.pop(entrant)
        meter, settled = context.meter, _SettledError()
        end, self._grace = meter.work + (self._grace or work), 0

        def pause() -> None:
            nonlocal work, end
            if (spent := meter.work) <= end:
                return
            for guest in list(self._turns):
                with context.resumed(), stage("solving"):
                    settled.args = (self._visit(guest, use),)
                if settled.args[0] is not None or self.refutation:
                    raise settled
            meter.work = spent  # Its own bounds should not depend on what the others did.
            work *= 1 if self._grace else _GROWTH
            end, self._grace = spent + (self._grace or work), 0

        try:
            return self._run(entrant, use, pause if self._turns else None)
        except _SettledError as error:
            if error is not settled:
                raise
            return error.args[0]

    def _visit(self, entrant: Entrant, use: Callable[[Solver], _Found | None]) -> _Found | None:
        """It has one turn, and starts again in its next."""
        meter, work, over = current().meter, self._turns.pop(entrant), _TurnOverError()
        end = meter.work + work

        def pause() -> None:
            solver = self._started.get(entrant)
            if meter.work > end and not (solver and solver.is_nearly_done):
                raise over

        def used(solver: Solver) -> _Found | None:
            if entrant not in self._patient and (grace := solver.patience):
                self._patient.add(entrant)
                self._grace = grace
                raise over
            return use(solver)

        try:
            return self._run(entrant, used, pause)
        except _TurnOverError as error:
            if error is not over:
                raise
            self._turns[entrant] = work * _GROWTH
            return None

    def _run(
        self, entrant: Entrant, use: Callable[[Solver], _Found | None], pause: Callable[[], None] | None
    ) -> _Found | None:
        try:
            with time_limit(None) as budget:
                budget.pause = pause
                if entrant not in self._started:
                    self._started[entrant] = entrant.start(self.problem)
                found = use(self._started[entrant])
        except (LimitError, OutOfNodesError) as error:
            checkpoint()  # A limit that is not this solver's own ends the search.
            self._limit = self._limit or error
            return None
        self._note(self._started[entrant])
        return found

    def _note(self, solver: Solver) -> None:
        self.solver, self.refutation = solver, self.refutation or solver.refutation
        self._gave_up = solver.gave_up or self._gave_up
