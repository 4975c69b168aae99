"""`Solver`: a problem in; strategies, a refutation or an exhausted bound out."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Self

from attrs import field, frozen

from ...runtime.machine import Kind, Machine
from ..base.budget import stage
from ..game.game import Game
from ..logic.expr import Expr
from ..logic.ltl.automaton import Monitor
from ..logic.ltl.buchi_type import translate_goal
from ..logic.ltl.kinds import kind_of
from .strategy import Strategy
from .symbolic.arena import Arena, arena_for


class Refutation(StrEnum):
    FULL_VIEW = "the team cannot win even if it sees everything"
    POOLED_VIEW = "the team cannot win even if it pools its views and remembers them all"
    MEMORYLESS = "no choice of an action for each view wins"


@frozen(eq=False, repr=False, slots=False)
class GoalProblem:
    """Whether the team has a uniform strategy for the goal. Automata and diagrams are made on demand."""

    game: Game  # Reading `game.task` encodes nothing.
    team: tuple[str, ...]
    formula: Expr | None  # None if only the arena says what is asked, as it may have other starts or steps.
    max_memory: int
    # Whether to spend time on better strategies, which a verdict does not need.
    for_machines: bool = field(default=False, kw_only=True)

    @classmethod
    def within(cls, arena: Arena, max_memory: int, *, for_machines: bool = False) -> Self:
        team = tuple(player.name for player in arena.team)
        problem = cls(arena.game, team, None, max_memory, for_machines=for_machines)
        vars(problem)["arena"] = arena
        return problem.translated(arena.goal.monitor)

    def translated(self, monitor: Monitor) -> Self:
        """Spares it the translation of its formula."""
        vars(self)["monitor"] = monitor
        return self

    @cached_property
    def monitor(self) -> Monitor:
        assert self.formula
        with stage("translating"):
            return translate_goal(self.formula)

    @cached_property
    def arena(self) -> Arena:
        return arena_for(self.game, self.team, self.monitor)


class Solver:
    """One method, at work on one problem. Its bounds are in `current().effort`.

    A turn may end at any checkpoint. The same method is then called again with more work allowed, so what
    is worth keeping belongs in attributes.
    """

    makes_diagrams = True  # Of the whole task.

    def __init__(self, problem: GoalProblem) -> None:
        self.problem = problem
        self.refutation: Refutation | None = None  # Set when it has shown that no strategy wins.
        self.is_nearly_done = False  # Set when what is left is bounded, so that its turn goes on to the end.
        self.gave_up = ""  # The bounds that were hit, and how to raise them.

    @property
    def kind(self) -> Kind | None:
        return kind_of(self.problem.monitor)

    @property
    def patience(self) -> int:
        """The work that the other solvers get, once, before its answer is taken."""
        return 0

    def strategies(self) -> Iterator[Strategy]:
        """Winning ones, best first."""
        return iter(())

    def machines(self, joint: Mapping[str, Sequence[str]], *, one_plan: bool) -> Iterator[Sequence[Machine]]:
        """From a solver that makes no diagram of the task, in place of strategies. They are yet to be
        certified.

        `joint` has the members of each coalition that wants a machine too.
        """
        return iter(())

    def wins(self) -> bool:
        """Whether it has shown that some strategy wins. It need not make one."""
        return next(self.strategies(), None) is not None
