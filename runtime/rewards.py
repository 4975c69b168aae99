"""`Rewards`: what the edges of a machine pay, which can be changed without a rebuild."""

from collections import deque
from collections.abc import Sequence
from math import isfinite
from typing import Any

from attrs import frozen

from .data import MachineData, State


@frozen(kw_only=True)
class Rewards:
    """The defaults are the machine's own rewards.

    A failure ends the episode, and so the step costs. So that this never pays, every agent is then
    charged for the steps that it would have had left, which takes `discount`, `horizon` or both.
    """

    success: float = 1.0  # Scales all that the machine pays.
    # Paid on any failure; a finished agent also gives back its `success`. By default, an accepting
    # machine that fails pays minus `success`, and any other pays nothing.
    failure: float | None = None
    step_cost: float = 0.0  # Subtracted in every step.
    discount: float = 1.0  # The learner's.
    horizon: int | None = None  # The step at which episodes are truncated.
    shaping: bool = False  # Adds `discount * potential(next) - potential(now)`.
    # Adds `success` times each change of progress, as it happens. Only a failure takes it all back.
    progress: bool = False

    def _problem(self) -> str | None:
        if not all(map(isfinite, (self.success, self.failure or 0, self.step_cost))):
            return "rewards must be finite numbers"
        if self.success < 0 or (self.failure or 0) > 0:
            return "`success` cannot be negative, nor `failure` positive"
        if self.step_cost < 0:
            return "`step_cost` is subtracted, so it cannot be negative"
        if not 0 < self.discount <= 1 or (self.horizon is not None and self.horizon < 1):
            return "`discount` must be above 0 and at most 1, and `horizon` at least 1"
        if self.step_cost and self.discount == 1 and self.horizon is None:
            return (
                "a step cost needs the learner's `discount` or the episode's `horizon`, to charge "
                "a failure for the steps that it saves"
            )
        if self.shaping and self.progress:
            return "`shaping` and `progress` are two ways to pay for progress; choose one"
        if self.shaping and self.discount == 1:
            return "shaping needs the learner's `discount`, below 1; `progress=True` needs none"
        return None

    def __attrs_post_init__(self) -> None:
        if problem := self._problem():
            raise ValueError(problem)

    @property
    def uses_potentials(self) -> bool:
        return self.shaping or self.progress

    def of_edge(self, machine: MachineData, source: int, target: int, reward: float | None = None) -> float:
        """The reward before step costs and shaping. `reward` is the machine's, if the edge has its own."""
        old, new = machine.states[source], machine.states[target]
        usual = machine.reward(source, target)
        reward = usual if reward is None else reward
        if self.failure is None or old.failed or not new.failed:
            return self.success * reward
        if reward != usual:
            return self.failure + self.success * reward
        was_paid = old.accepting and not machine.states[machine.initial].accepting
        return self.failure - self.success * (was_paid and machine.kind == "finishing")

    def of_step(
        self, earned: Any, before: Any, after: Any, *, goes_on: Any, is_lost: Any, failed: Any, steps: Any
    ) -> Any:
        """The whole reward, from that of the edge and the potentials. It takes numbers, or arrays of them.

        `is_lost` says that the episode ends without success in this step, whose number is `steps`, and
        `failed` that a machine is the cause.
        """
        paid = earned - self.step_cost
        if self.step_cost:
            paid = paid - is_lost * self.forfeit(steps)
        return paid + self.of_potentials(before, after, goes_on, failed) if self.uses_potentials else paid

    def of_potentials(self, before: Any, after: Any, goes_on: Any = True, failed: Any = False) -> Any:
        if self.progress:
            # Many environments call their time limit a termination, so that must not take progress back.
            return after - after * failed - before
        # The potential at the end of an episode must be 0, or shaping would change the best policy.
        return self.discount * after * goes_on - before

    def instalment(self, owed: Any, goes_on: Any) -> Any:
        """What each step must pay, so that the discounted payments of any episode come to `owed`."""
        return owed * (1 - self.discount * goes_on)

    def forfeit(self, steps: Any) -> Any:
        """The cost of all steps after the first `steps`, as valued at the last of those."""
        if not self.step_cost:
            return 0.0
        if self.horizon is None:
            return self.step_cost * self.discount / (1 - self.discount)
        left = (self.horizon - steps) * (steps < self.horizon)
        if self.discount == 1:
            return self.step_cost * left
        return self.step_cost * self.discount * (1 - self.discount**left) / (1 - self.discount)

    def potentials(self, machine: MachineData) -> list[float]:
        """For shaping (Ng, Harada and Russell, 1999): the share of `success` that each state has earned.

        It is 0 again at acceptance, where the real reward takes over. Potentials below 0 would do as well in
        theory, but would pay a learner for every step that it stands still. Shares come on top: see `worth`.
        """
        if not self.uses_potentials:
            return [0.0] * len(machine.states)
        return [
            self.worth(machine, number) * progress for number, progress in enumerate(fixed_progress(machine))
        ]

    def worth(self, machine: MachineData, state: int) -> float:
        """The potential of a progress of 1 in this state."""
        is_paid = machine.states[state].accepting and machine.kind != "ongoing"
        is_open = not (is_paid or machine.states[state].failed)
        return self.success if self.uses_potentials and is_open else 0.0


def fixed_progress(machine: MachineData) -> list[float]:
    """By state. It is 0 for a state with shares, and goes by `distances` for one that gives none."""
    to_go = distances(machine) if any(state.progress is None for state in machine.states) else {}
    longest = max(to_go.values(), default=0)

    def progress(number: int, state: State) -> float:
        if state.progress is not None:
            return 0.0 if isinstance(state.progress, Sequence) else float(state.progress)
        if state.accepting:
            return float(machine.kind != "ongoing")
        return 1 - to_go[number] / longest if number in to_go else 0.0

    return [progress(number, state) for number, state in enumerate(machine.states)]


def distances(machine: MachineData) -> dict[int, int]:
    """The fewest edges to an accepting state, for each state that can reach one."""
    sources: dict[int, list[int]] = {}
    for number, state in enumerate(machine.states):
        for edge in state.usual_edges:
            sources.setdefault(edge.target, []).append(number)
    found = {number: 0 for number, state in enumerate(machine.states) if state.accepting}
    pending = deque(found)
    while pending:
        target = pending.popleft()
        for source in sources.get(target, ()):
            if source not in found:
                found[source] = found[target] + 1
                pending.append(source)
    return found
