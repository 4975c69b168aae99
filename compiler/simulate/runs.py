"""Random fair runs of a task, each ending in a cycle so that LTL has a value on it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from random import Random
from typing import TypeVar

from ...runtime.machine import Machine
from ..logic.expr import Value
from ..model.interpret import enabled_actions, evaluator
from ..model.ir import WAIT, Run, State, Step, Task
from .stepper import Decision, Stepper

_T = TypeVar("_T")
_Offers = Mapping[str, Sequence[str]]
_MOST_STEPS = 5000
_CHOOSY_STEPS = 400  # Past the wanted length, after which any fair cycle will do.
_CALMING_STEPS = 50  # Past the wanted length, agents ever more often wait or take their first offer.


class Dice:
    """Plays back `decisions`, which Hypothesis can shrink, and then goes on at random."""

    def __init__(self, decisions: Sequence[int], seed: int) -> None:
        self._decisions, self.random = list(reversed(decisions)), Random(seed)

    def pick(self, options: Sequence[_T]) -> _T:
        if len(options) > 1 and self._decisions:
            return options[self._decisions.pop() % len(options)]
        return self.random.choice(options)


class Runner:
    """The agents of `followed` take any of their offers, or with `one_plan` the first. Others are free.

    It goes on for a while in search of a run that `is_preferred`.
    """

    def __init__(
        self,
        task: Task,
        followed: Mapping[str, Machine],
        is_preferred: Callable[[Run], bool] = lambda _: True,
        *,
        one_plan: bool = False,
    ) -> None:
        self._task, self._followed, self._stepper = task, followed, Stepper(task, evenly=True)
        self._is_preferred = is_preferred
        self._most_offers = 1 if one_plan else None

    def run(self, dice: Dice, length: int) -> Run | None:
        """A run of at least `length` steps; None if it met a dead end or would not close."""
        if not self._stepper.can_start:
            return None
        state = self._stepper.start(partial(_choose, dice, {}, 0), dice.random)
        memory = {name: machine.initial for name, machine in self._followed.items()}
        steps: list[Step] = []
        first_visit: dict[tuple[Value, ...], int] = {}
        last_fair: dict[int | str, int] = {}
        least = length
        while len(steps) < _MOST_STEPS:
            memory = {name: self._followed[name].target(number, state) for name, number in memory.items()}
            start = first_visit.setdefault((*state.values(), *memory.values()), len(steps))
            if start < len(steps) >= least and all(start <= at for at in last_fair.values()):
                run = Run(tuple(steps[:start]), tuple(steps[start:]))
                if len(steps) > length + _CHOOSY_STEPS or self._is_preferred(run):
                    return run
                least = 2 * len(steps)
                first_visit.clear()
            offers, calm = self._offers(state, memory), min((len(steps) - length) / _CALMING_STEPS, 0.9)
            taken = self._stepper.step(state, partial(_choose, dice, offers, calm), dice.random)
            if not taken:
                return None
            step, state = taken
            for duty, is_met in self._fairness(step, offers).items():
                last_fair[duty] = len(steps) if is_met else last_fair.get(duty, -1)
            steps.append(step)
        return None

    def _offers(self, state: State, memory: Mapping[str, int]) -> _Offers:
        """Of the machines that ask for actions. Once one has failed, nothing is promised of any."""
        found: dict[str, Sequence[str]] = {}
        if any(self._followed[name].states[number].failed for name, number in memory.items()):
            return found
        for name, number in memory.items():
            machine = self._followed[name]
            if name in self._task.agent and machine.states[number].candidates:
                found[name] = machine.offered(number, state)[: self._most_offers]
                enabled = enabled_actions(self._task.agent[name], state)
                if enabled and (wrong := [action for action in found[name] if action not in enabled]):
                    raise AssertionError(
                        f"{name}'s machine offers {wrong[0]}, which is not enabled in {state}"
                    )
        return found

    def _fairness(self, step: Step, offers: _Offers) -> dict[int | str, bool]:
        """Which conditions the step meets. An agent whose partners could have joined it counts as delayed."""
        met: dict[int | str, bool] = {
            name: not self._is_missed(name, step, offers) for name in self._followed
        }
        value = evaluator(step)
        for number, fairness in enumerate(self._task.fairness):
            duty = fairness.agent or number
            met[duty] = met.get(duty, True) and bool(value(fairness.condition))
        return met

    def _is_missed(self, name: str, step: Step, offers: _Offers) -> bool:
        if name not in offers:
            return False
        action = self._task.agent[name].action[step.actions[name]]
        return all(action.name in offers.get(partner, ()) for partner in action.partners) and any(
            step.actions[partner] != action.name for partner in action.partners
        )


def _choose(dice: Dice, offers: _Offers, calm: float, decision: Decision) -> str:
    if decision.kind != "action":
        return dice.pick(decision.options)
    options = offers.get(decision.who, decision.options)
    usual = options[0] if decision.who in offers else WAIT
    return usual if usual in options and dice.random.random() < calm else dice.pick(options)
