"""`Simulation`: one run of a task beside its machines, a decision at a time."""

from collections.abc import Callable, Collection, Mapping, Sequence
from random import Random

from attrs import frozen

from ...runtime.machine import Machine
from ...runtime.team import Status, Team
from ..model.ir import Run, Step
from .stepper import COMPLETES, DELAYED, Decision, Stepper

_CHANCE_OF_DELAY = 0.3
_CHANCE_OF_STRAYING = 0.3
_CHANCE_OF_FIRST_OFFER = 0.5  # Or a large company would seldom pick one joint action.


@frozen
class Reading:
    """The machines after they have read one state of the task, and what that paid."""

    states: Mapping[str, int]
    rewards: Mapping[str, float]
    offers: Mapping[str, Sequence[str]]
    progress: Mapping[str, float]


class Simulation:
    """`decide` settles every choice, and is told what the dice say. That depends only on the seed."""

    def __init__(
        self,
        stepper: Stepper,
        machines: Mapping[str, Machine],
        decide: Callable[[Decision, str], str],
        seed: int,
        straying: Collection[str] = (),
    ) -> None:
        self._stepper, self._decide, self._straying = stepper, decide, straying
        self._random = Random(seed)
        self._steps: list[Step] = []
        self.team = Team(machines)
        self.state = stepper.start(self._choose, self._random)
        self.is_stuck = False
        self.readings = [self._reading(self.team.reset(self.state).rewards)]

    @property
    def run(self) -> Run:
        return Run((*self._steps, Step(self.state, {}, {})))

    @property
    def status(self) -> Status:
        return self.team.status if self.team.machines else Status.RUNNING

    def advance(self) -> Step | None:
        """Takes one step, or sets `is_stuck` at a dead end."""
        taken = self._stepper.step(self.state, self._choose, self._random)
        if not taken:
            self.is_stuck = True
            return None
        step, self.state = taken
        self._steps.append(step)
        self.readings.append(self._reading(self.team.step(self.state).rewards if self.team.machines else {}))
        return step

    def _reading(self, rewards: Mapping[str, float]) -> Reading:
        return Reading(self.team.states, rewards, self.team.offers, self.team.progress)

    def _choose(self, decision: Decision) -> str:
        return self._decide(decision, self._drawn(decision))

    def _drawn(self, decision: Decision) -> str:
        random, who = self._random, decision.who
        if decision.kind == "delay":
            return DELAYED if random.random() < _CHANCE_OF_DELAY else COMPLETES
        offers = self.readings[-1].offers.get(who, ()) if decision.kind == "action" else ()
        offers = [action for action in offers if action in decision.options]
        if not offers or (who in self._straying and random.random() < _CHANCE_OF_STRAYING):
            return random.choice(decision.options)
        return (
            random.choice(offers) if offers[1:] and random.random() >= _CHANCE_OF_FIRST_OFFER else offers[0]
        )
