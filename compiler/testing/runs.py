"""Random fair runs of a task, each ending in a cycle so that LTL has a value on it."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import TypeVar

from ...runtime.guards import allowed
from ...runtime.machine import Machine
from ..logic.expr import Expr, Op, Value, operands, variables_of
from ..machines.events import start_values
from ..model.interpret import enabled_actions, evaluator, outcomes
from ..model.ir import WAIT, Run, State, Step, Task

_T = TypeVar("_T")
_MOST_REPAIRS = 2000
_MOST_STEPS = 5000
_CALMING_STEPS = 50  # Past the wanted length, free agents wait ever more often, so that the run can close.


class Dice:
    """Plays back `decisions`, which Hypothesis can shrink, and then goes on at random."""

    def __init__(self, decisions: Sequence[int], seed: int) -> None:
        self._decisions, self.random = list(reversed(decisions)), Random(seed)

    def pick(self, options: Sequence[_T]) -> _T:
        if len(options) > 1 and self._decisions:
            return options[self._decisions.pop() % len(options)]
        return self.random.choice(options)


class Runner:
    """The agents of `followed` choose what their machines ask, and all others are free."""

    def __init__(self, task: Task, followed: Mapping[str, Machine]) -> None:
        self._task, self._followed = task, followed
        start = start_values(task)
        self._starts = {
            v.name: allowed(start[v.name]) if v.name in start else v.domain for v in task.variables
        }
        self._choices = {choice.name: choice.domain for choice in task.choices}

    def run(self, dice: Dice, length: int) -> Run | None:
        """A run of at least `length` steps; None if it met a dead end or would not close."""
        task = self._task
        state = _satisfying(operands(Op.AND, task.initial), self._starts, dice, lambda v: Step(v, {}, {}))
        memory = {name: machine.initial for name, machine in self._followed.items()}
        steps: list[Step] = []
        first_visit: dict[tuple[Value, ...], int] = {}
        last_fair = [-1] * len(task.fairness)
        while state is not None and len(steps) < _MOST_STEPS:
            memory = {name: self._followed[name].target(number, state) for name, number in memory.items()}
            start = first_visit.setdefault((*state.values(), *memory.values()), len(steps))
            closes_fair_cycle = start < len(steps) and all(start <= at for at in last_fair)
            if closes_fair_cycle and len(steps) >= length:
                return Run(tuple(steps[:start]), tuple(steps[start:]))
            step = self._step(state, memory, dice, calm=min((len(steps) - length) / _CALMING_STEPS, 0.9))
            if step is None:
                return None
            value = evaluator(step)
            last_fair = [
                len(steps) if value(f.condition) else at
                for f, at in zip(task.fairness, last_fair, strict=True)
            ]
            steps.append(step)
            state = _successor(task, step, dice)
        return None

    def _step(self, state: State, memory: Mapping[str, int], dice: Dice, calm: float) -> Step | None:
        actions: dict[str, str] = {}
        for agent in self._task.agents:
            enabled = enabled_actions(agent, state)
            machine = self._followed.get(agent.name)
            asked = machine.states[memory[agent.name]].action if machine else ""
            if not enabled:
                return None
            if asked and asked not in enabled:
                raise AssertionError(
                    f"{agent.name}'s machine asks for {asked}, which is not enabled in {state}"
                )
            actions[agent.name] = asked or _free_choice(enabled, dice, calm)
        choices = _satisfying(self._task.constraints, self._choices, dice, lambda v: Step(state, actions, v))
        return None if choices is None else Step(state, actions, choices)


def _free_choice(enabled: Sequence[str], dice: Dice, calm: float) -> str:
    return WAIT if WAIT in enabled and dice.random.random() < calm else dice.pick(enabled)


def _successor(task: Task, step: Step, dice: Dice) -> State | None:
    groups = outcomes(task, step)
    if not all(groups):
        return None
    return {**step.state, **{name: new for changes in groups for name, new in dice.pick(changes).items()}}


def _satisfying(
    conditions: Sequence[Expr],
    domains: Mapping[str, Sequence[Value]],
    dice: Dice,
    as_step: Callable[[dict[str, Value]], Step],
) -> dict[str, Value] | None:
    """Random values that meet the conditions, by redrawing one variable of a broken condition at a time."""
    values = {name: dice.pick(domain) for name, domain in domains.items()}
    for _ in range(_MOST_REPAIRS):
        value = evaluator(as_step(values))
        broken = [condition for condition in conditions if not value(condition)]
        if not broken:
            return values
        for condition in broken:
            if not (free := [name for name in variables_of(condition) if name in domains]):
                return None
            name = dice.random.choice(free)
            values[name] = dice.random.choice(domains[name])
    return None
