"""Finds what each agent meets when it trains alone, by running the task without the grid.

From the start, each enabled action is tried in each situation that turns up (see `kernel/solo.py`), with
teammates following their machines and opponents acting at random. So hidden variables, rules and doors need
no special care, and the table stays small however many variables the task has.

As in DQPRM, an agent's own action takes effect at once, and what others do comes with a fixed chance in
each step: anywhere for a teammate's action, and for a joint one only while the agent holds its place.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ...runtime.rewards import distances
from ..base.budget import checkpoint
from ..base.context import remembered
from ..model.ir import WAIT
from .grid_arrays import GridArrays, padded
from .kernel.grid import NOTHING, TOGETHER
from .kernel.jit import Ints
from .kernel.rng import new_dice
from .kernel.rules import ACCEPTING, ASKS, FAILED, FIRST_DOOR, RUNNING, STATUS
from .kernel.solo import LOST, Solo, probe
from .world import Door

_TEAMMATE_CHANCE = 0.3
_IMPATIENCE = 0.003  # The chance that others move on while the agent still has an action to do.

_SAMPLES = 16  # Tries of each action in each situation.
_MOST_SITUATIONS = 256  # For each agent. Past that, a new one counts as the first with its machine state.
_MOST_VIEWS = 16  # With one machine state, and the same actions and doors.
_LONGEST_PROBE = 2000


class Situation(NamedTuple):
    state: int
    is_over: bool
    accepts: bool
    examples: Ints  # Whole states of the task that look like this.
    changes: dict[int, tuple[float, list[int]]]  # By action: the chance of a change, and the outcomes.


class SoloModel:
    def __init__(self, arena: GridArrays) -> None:
        self.arena = arena
        self._rules = arena.rules
        self._registers = arena.rules.blank.copy()
        self._dice = new_dice(0)
        self.situations = [Situation(0, True, False, self._registers[None], {})]  # `LOST`
        self._typical = [list[int]() for _ in range(arena.program.first_states[len(arena.walkers)])]
        self.resting = np.concatenate([_resting(arena, agent) for agent in range(len(arena.walkers))])
        starts = [self._survey(agent) for agent in range(len(arena.walkers))]

        waits = arena.rules.waits
        widest = int(np.diff(waits)[: len(arena.walkers)].max())
        self.owners = np.repeat(np.arange(len(starts)), [len(machine.states) for machine in arena.machines])
        chances = np.zeros((len(self.situations), widest))
        outcomes = np.zeros((len(self.situations), widest, _SAMPLES), np.int64)
        for number, situation in enumerate(self.situations):
            for action, change in situation.changes.items():
                own = action - waits[self.owners[situation.state]]
                chances[number, own], outcomes[number, own] = change
        self.solo = Solo(
            np.array([situation[:3] for situation in self.situations], np.int64),
            np.array([situation.examples[0, : arena.program.senses] for situation in self.situations]),
            chances,
            outcomes,
            np.array(starts, np.int64),
            padded([len(numbers), *numbers] for numbers in self._typical),
            waits,
            np.array(arena.program.first_states, np.int64),
            arena.rules.lockstep,
        )

    def doors_never_opened(self) -> list[Door]:
        """Those that were shut in every situation that stands for a machine state."""
        senses = self.solo.senses[[number for numbers in self._typical for number in numbers]]
        return [
            door for gate, door in enumerate(self.arena.world.doors, FIRST_DOOR) if not senses[:, gate].any()
        ]

    def _survey(self, agent: int) -> list[int]:
        """Adds the agent's situations, those on obedient runs first, and gives the starting ones."""
        rules, index = self._rules, _Index(self.arena, agent)
        wait, end = rules.waits[agent : agent + 2]
        obedient, astray = deque[int](), deque[int]()

        def try_out(examples: Ints, action: int, queue: deque[int]) -> tuple[list[int], Ints]:
            samples, steps = examples[np.arange(_SAMPLES) % len(examples)], np.zeros(_SAMPLES, np.int64)
            watched = index.watched(examples[0])
            probe(rules, self._registers, samples, agent, action, watched, _LONGEST_PROBE, steps, self._dice)
            outcomes: list[int] = []
            for sample in samples:
                number = index.find(sample)
                if number is None:
                    state = int(sample[rules.machine_at + agent])
                    alike = index.enter(sample, samples, len(self.situations))
                    number = self._add(state, alike, is_obedient=queue is obedient)
                    queue.append(number)
                outcomes.append(number)
            return outcomes, steps

        starts, _ = try_out(self._registers[None, : rules.state_size], NOTHING, obedient)
        while obedient or astray:
            checkpoint()
            queue = obedient or astray
            situation = self.situations[queue.popleft()]
            asked, example = rules.states[situation.state, ASKS], situation.examples[0]
            for action in range(wait, end) if example[STATUS] == RUNNING else ():
                if action == wait or (example[action] and self.arena.controls.triggers[action]):
                    is_obedient = action in (wait, asked)
                    outcomes, steps = try_out(situation.examples, action, queue if is_obedient else astray)
                    is_late = action == wait != asked
                    situation.changes[action] = self._chance(action, steps, is_late=is_late), outcomes
        return starts

    def _add(self, state: int, examples: Ints, *, is_obedient: bool) -> int:
        is_over = bool(self.resting[state] or examples[0, STATUS] != RUNNING)
        accepts = bool(self._rules.states[state, ACCEPTING])
        if not is_over and (is_obedient or not self._typical[state]):
            self._typical[state].append(len(self.situations))
        self.situations.append(Situation(state, is_over, accepts, examples, {}))
        return len(self.situations) - 1

    def _chance(self, action: int, steps: Ints, *, is_late: bool) -> float:
        if not steps.any():
            return 0.0
        if self._rules.lockstep:
            return _TEAMMATE_CHANCE
        if self.arena.controls.triggers[action] in (0, TOGETHER):
            return _IMPATIENCE if is_late else _TEAMMATE_CHANCE
        return 1 / steps[steps > 0].mean()


class _Index:
    """Numbers one agent's situations. It tells views apart while there are few, and then merges them."""

    def __init__(self, arena: GridArrays, agent: int) -> None:
        rules = arena.rules
        doors = [gate for gate in np.unique(arena.terrain.gates[agent]) if gate >= FIRST_DOOR]
        senses = [rules.machine_at + agent, STATUS, *doors, *range(*rules.waits[agent : agent + 2])]
        view = [arena.program.variables[name] for name in arena.machines[agent].variables]
        self._senses, self._all = np.array(senses, np.int64), np.array(senses + view, np.int64)
        self._by_view: dict[bytes, int] = {}
        self._by_senses: dict[bytes, list[int]] = {}
        self._by_state: dict[bytes, int] = {}

    def watched(self, sample: Ints) -> Ints:
        """The registers in which a change makes another situation."""
        is_crowded = len(self._by_senses.get(sample[self._senses].tobytes(), ())) >= _MOST_VIEWS
        return self._senses if is_crowded or len(self._by_view) >= _MOST_SITUATIONS else self._all

    def find(self, sample: Ints) -> int | None:
        if sample[STATUS] == FAILED:
            return LOST
        if number := self._by_view.get(sample[self._all].tobytes()):
            return number
        alike = self._by_senses.get(sample[self._senses].tobytes())
        is_full = len(self._by_view) >= _MOST_SITUATIONS
        if alike and (is_full or len(alike) >= _MOST_VIEWS):
            return alike[-1]
        return self._by_state.get(sample[self._senses[:2]].tobytes()) if is_full else None

    def enter(self, sample: Ints, samples: Ints, number: int) -> Ints:
        """Gives the samples that are in the new situation."""
        self._by_view[sample[self._all].tobytes()] = number
        self._by_senses.setdefault(sample[self._senses].tobytes(), []).append(number)
        self._by_state.setdefault(sample[self._senses[:2]].tobytes(), number)
        return samples[(samples[:, self._all] == sample[self._all]).all(axis=1)]


@remembered
def survey_of(arena: GridArrays) -> SoloModel:
    """One survey serves all seeds."""
    return SoloModel(arena)


def _resting(arena: GridArrays, agent: int) -> Ints:
    """For each state of the agent's machine, whether its part of a finishing task is over for good."""
    machine = arena.machines[agent]
    busy = evolve(
        machine, states=[evolve(s, accepting=s.action != WAIT and not s.failed) for s in machine.states]
    )
    work_ahead = distances(busy)
    return np.array(
        [
            machine.kind == "finishing" and s.accepting and n not in work_ahead
            for n, s in enumerate(machine.states)
        ]
    )
