"""`Spec`: a task and its machines, for use in tests."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import frozen
from hypothesis import strategies

from ...runtime.machine import Machine
from ..loading import load, loads, reread
from ..loading.frontends import frontend_of
from ..logic.expr import Expr, Modal, children, has_state_formula
from ..logic.ltl.acceptance import ACCEPT
from ..logic.ltl.automaton import Monitor
from ..logic.ltl.lasso import holds_on
from ..logic.ltl.translate import translate
from ..model.interpret import evaluate
from ..model.ir import Question, Run, Task
from ..model.queries import choose_goal, choose_queries
from ..model.replay import all_accept, history
from ..simulate.luck import is_typical
from ..simulate.runs import Dice, Runner
from .environment import Agreement, check_environment
from .playing import Label, Policy, play

_PROBE = "formula_under_test"
_ATTEMPTS = 20  # At a run from one draw, before Hypothesis is asked for another.


@frozen
class Replay:
    """What one machine makes of an endless run.

    It `accepts` if it is accepting infinitely often. `rewards`, `progress` and `accepting` have an item for
    each state of the run, until the machine too has gone round a cycle.
    """

    failed: bool
    accepts: bool
    rewards: tuple[float, ...]
    progress: tuple[float, ...]
    accepting: tuple[bool, ...]


class Spec:
    """A task with the machines of its package, for use in tests.

    The strategies for runs take a `max_length`, which bounds the part that is drawn. A run then goes on
    until it closes a fair cycle. The branches of a `chance` are drawn alike, so that rare ones are tested,
    and a run goes on for some hundreds of steps more in search of a typical cycle.
    """

    def __init__(self, task: Task, machines: Mapping[str, Machine] = {}, goal: str | None = None) -> None:
        self.task, self.machines, self._goal = task, dict(machines), goal
        self._formulas: dict[str, Expr] = {}

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        machines: Mapping[str, Machine] = {},
        *,
        goal: str | None = None,
        defines: Mapping[str, int] = {},
    ) -> "Spec":
        return cls(load(path, defines=defines), machines, goal)

    @classmethod
    def loads(
        cls,
        text: str,
        machines: Mapping[str, Machine] = {},
        *,
        goal: str | None = None,
        defines: Mapping[str, int] = {},
        format: str = "team",
        files: Mapping[str, str] = {},
    ) -> "Spec":
        return cls(loads(text, defines=defines, format=format, files=files), machines, goal)

    def following_runs(
        self, max_length: int = 30, *, one_plan: bool = False
    ) -> strategies.SearchStrategy[Run]:
        """Fair runs on which agents take any offer of their machines, or with `one_plan` the first.

        Opponents and delays are random, and partners do not miss each other for ever.
        """
        if not self.machines:
            raise ValueError("following runs need machines; pass those of the generated package")
        return _runs(Runner(self.task, self.machines, self.is_typical, one_plan=one_plan), max_length)

    def arbitrary_runs(self, max_length: int = 30) -> strategies.SearchStrategy[Run]:
        """Fair runs on which every agent chooses any enabled action, as a learner may."""
        return _runs(Runner(self.task, {}, self.is_typical), max_length)

    def holds(self, run: Run, formula: str | None = None) -> bool:
        """Whether the run satisfies an LTL formula over the task's names; by default, the goal."""
        expr = self._goal_formula() if formula is None else self._parsed(formula)
        if has_state_formula(expr):
            raise ValueError("`<<...>>` and `knows` speak of all runs, so they have no value on one")
        return _holds(expr, run)

    def keeps_assumptions(self, run: Run) -> bool:
        """Whether the run meets every `assume`."""
        return all(_holds(each.formula, run) for each in self.task.assumptions)

    def is_typical(self, run: Run) -> bool:
        """Whether its cycle holds every outcome of its draws, so that the guarantees speak of it."""
        return not self.task.chances or is_typical(self.task, run, self.machines.values(), self._monitor)

    @cached_property
    def _monitor(self) -> Monitor:
        """The automata of the assumptions, and of each goal that the machines may be for."""
        goals = (query.formula for query in choose_queries(self.task, self._goal) if query.is_goal)
        formulas = (*goals, *(each.formula for each in self.task.assumptions))
        parts = (part for each in formulas if not has_state_formula(each) for part in translate(each).parts)
        return Monitor(tuple(parts), ACCEPT)

    def replay(self, run: Run) -> dict[str, Replay]:
        """What each machine makes of the run."""
        return {name: _replay(name, machine, run) for name, machine in self.machines.items()}

    def accepted(self, run: Run) -> bool:
        """Whether no machine fails, and each is accepting infinitely often: finishing ones, all at once."""
        if self._finishes:
            return any(map(all_accept, history(self.machines, run).recurring))
        return all(replay.accepts for replay in self.replay(run).values())

    def paid(self, run: Run) -> bool:
        """As `accepted`, but an episode of finishing machines ends as soon as they all accept."""
        if self._finishes:
            return any(map(all_accept, history(self.machines, run).moments))
        return self.accepted(run)

    @property
    def _finishes(self) -> bool:
        return all(machine.kind == "finishing" for machine in self.machines.values())

    def check_env(
        self,
        env: Any,
        label: Label,
        *,
        policy: Policy | None = None,
        episodes: int = 20,
        steps: int = 200,
        seed: int = 0,
    ) -> Agreement:
        """Raises `AssertionError` if the labels of an unwrapped environment do what the task cannot.

        `label` is the wrappers'. Actions are random, unless `policy(env, observation)` gives them.
        """
        return check_environment(self.task, self.machines, play(env, label, policy, episodes, steps, seed))

    def _goal_formula(self) -> Expr:
        goal = choose_goal(self.task, self._goal)
        # In ISPL, the team is part of the formula.
        is_wrapped = goal.question is Question.STATE and isinstance(goal.formula, Modal)
        return children(goal.formula)[0] if is_wrapped else goal.formula

    def _parsed(self, formula: str) -> Expr:
        if formula not in self._formulas:
            if not frontend_of(self.task).statements:
                raise ValueError("formulas in text need a .team task")
            queries = reread(self.task, f"{self.task.source.text}\ngoal {_PROBE}: ({formula}\n)").queries
            self._formulas[formula] = next(query.formula for query in queries if query.name == _PROBE)
        return self._formulas[formula]


def _holds(formula: Expr, run: Run) -> bool:
    return holds_on(formula, run.prefix, run.cycle, lambda atom, step: evaluate(atom, step.state))


def _runs(runner: Runner, max_length: int) -> strategies.SearchStrategy[Run]:
    """`max_length` bounds the free part of a run, which then goes on until it closes a fair cycle."""

    def make(length: int, decisions: list[int], seed: int) -> strategies.SearchStrategy[Run]:
        dice = Dice(decisions, seed)
        run = next(filter(None, (runner.run(dice, length) for _ in range(_ATTEMPTS))), None)
        return strategies.just(run) if run else strategies.nothing()

    draws = strategies.tuples(
        strategies.integers(0, max_length),
        strategies.lists(strategies.integers(0, 255), max_size=64),
        strategies.integers(0, 2**32),
    )
    return draws.flatmap(lambda drawn: make(*drawn))


def _replay(name: str, machine: Machine, run: Run) -> Replay:
    past = history({name: machine}, run)
    moments = [each[name] for each in past.moments]
    return Replay(
        moments[-1].failed,
        any(map(all_accept, past.recurring)),
        tuple(moment.reward for moment in moments),
        tuple(moment.progress for moment in moments),
        tuple(moment.accepting for moment in moments),
    )
