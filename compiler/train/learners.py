"""`Learner`, and the Q-learners. Each holds the tables of one run, and calls the kernel."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.budget import LimitError
from .grid_arrays import GridArrays, zeros
from .kernel import centralised
from .kernel.dqprm import Tuning, train_dqprm
from .kernel.grid import STAY
from .kernel.independent import train_independent
from .kernel.jit import Floats, Ints
from .kernel.policy import Policy
from .kernel.rng import new_dice
from .kernel.solo import LOST, Trainees
from .kernel.team import Play, test_team
from .settings import Settings
from .solo_model import survey_of

Arrays = Mapping[str, NDArray[Any]]

MOST_VALUES = 2**27  # In the tables of one run.
MOST_ENTRIES = 2**22  # Of the centralised learner. A full table takes no more.

TRAINING, SETUP = 0, 2  # Streams of random numbers. Tests have stream 1.


class Learner(ABC):
    def __init__(self, arena: GridArrays, settings: Settings) -> None:
        self.arena = arena
        self._tuning = Tuning(
            float(settings.rate),
            float(settings.discount),
            1 / settings.temperature,
            arena.world.episode,
            float(settings.shaping and not arena.rules.safety),
        )
        self._sharpness = math.inf if settings.tests_greedily else self._tuning.sharpness

    @abstractmethod
    def train(self, steps: int) -> int:
        """Gives the number of moves made."""

    @abstractmethod
    def test(self, play: Play, limit: int, film: Ints) -> int:
        """Plays one episode as a team, and gives its length."""

    @abstractmethod
    def policy(self) -> Arrays:
        """What it has learnt, as named arrays."""


class _Tabular(Learner):
    """`naming` has the `stages`, `signs` and `named` of a `Policy`."""

    def __init__(self, arena: GridArrays, settings: Settings, stages: int, *naming: Ints) -> None:
        super().__init__(arena, settings)
        shape = stages, arena.size, arena.widest
        if math.prod(shape) > MOST_VALUES:
            raise LimitError(f"the machines and the map would need more than {MOST_VALUES:,} values")
        by_state, signs, named = naming
        self._policy = Policy(np.zeros(shape), by_state, signs, named, self._sharpness)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        arena = self.arena
        return test_team(arena.rules, arena.terrain, arena.controls, play, self._policy, limit, film)

    def policy(self) -> Arrays:
        parts = np.split(self._policy.stages, self.arena.program.first_states[1:])
        return {agent: self._table(agent, own) for agent, own in zip(self.arena.walkers, parts, strict=False)}

    def _table(self, agent: str, stages: Ints) -> Floats:
        world, values = self.arena.world, self._policy.values[stages, :, : len(self.arena.moves[agent])]
        return values.reshape(len(stages), world.height, world.width, values.shape[-1])


class Dqprm(_Tabular):
    def __init__(self, arena: GridArrays, settings: Settings, seed: int) -> None:
        self._survey = survey = survey_of(arena)
        super().__init__(arena, settings, len(survey.stages), survey.by_state, survey.signs, survey.named)
        agents, self._rewards = len(arena.walkers), survey.rewards()
        over = np.full(agents, LOST, np.int64)  # So the first step begins new episodes.
        self._trainees = Trainees(
            zeros(agents), over, zeros(agents), np.zeros(arena.widest), new_dice(seed, TRAINING)
        )
        resting = np.array([survey.resting[agent][state] for agent, state, _ in survey.stages])
        self._policy.values[resting] = -np.inf  # An agent that has finished stays.
        self._policy.values[resting, :, STAY] = 0

    def train(self, steps: int) -> int:
        terrain, controls, values = self.arena.terrain, self.arena.controls, self._policy.values
        return train_dqprm(
            self._survey.solo, terrain, controls, self._trainees, self._rewards, values, self._tuning, steps
        )

    def policy(self) -> Arrays:
        """A stage that is not the first of its state is listed with the state and the view."""
        survey, arrays = self._survey, dict(super().policy())
        further = [
            (n, each) for n, each in enumerate(survey.stages) if each.typical and n not in survey.by_state
        ]
        for agent, machine in enumerate(self.arena.machines):
            if own := {number: stage for number, stage in further if stage.agent == agent}:
                examples = (survey.situations[stage.typical[0]].examples[0] for stage in own.values())
                arrays[f"{machine.name}/states"] = np.array([stage.state for stage in own.values()])
                arrays[f"{machine.name}/views"] = self.arena.program.rows(machine, examples)
                arrays[f"{machine.name}/values"] = self._table(machine.name, np.array(list(own)))
        return arrays


class Independent(_Tabular):
    def __init__(self, arena: GridArrays, settings: Settings, seed: int) -> None:
        sizes = [len(machine.states) for machine in arena.machines]
        by_state = np.repeat(range(len(sizes)), sizes)
        super().__init__(arena, settings, len(sizes), by_state, zeros(len(sizes), 0, 0), zeros(0, 2))
        self._play, self._age = arena.new_play(seed, TRAINING), self._tuning.limit
        self._before = zeros(len(sizes))

    def train(self, steps: int) -> int:
        rules, terrain, controls = self.arena.rules, self.arena.terrain, self.arena.controls
        self._age = train_independent(
            rules, terrain, controls, self._play, self._policy, self._tuning, self._before, self._age, steps
        )
        return steps * len(self.arena.walkers)


class Centralised(Learner):
    def __init__(self, arena: GridArrays, settings: Settings, seed: int) -> None:
        super().__init__(arena, settings)
        self._play, self._age = arena.new_play(seed, TRAINING), self._tuning.limit
        agents, entries = len(arena.walkers), min(settings.total_steps + 2, MOST_ENTRIES)
        is_guarded = any(machine.is_guarded for machine in arena.machines)
        self._view = list(
            dict.fromkeys(name for machine in arena.machines for name in machine.sees if is_guarded)
        )
        seen = [arena.rules.machine_at + agents, *(arena.program.variables[name] for name in self._view)]
        self._table = centralised.QTable(
            np.random.default_rng((seed, SETUP)).integers(2**62, size=(agents, arena.size)),
            np.array(seen, np.int64),
            zeros(2 ** entries.bit_length() + 1),
            zeros(entries, centralised.CELLS + 2 * agents + len(seen)),
            np.zeros(entries),
            min(math.prod(map(float, arena.controls.moves)), 1e300),
        )

    def train(self, steps: int) -> int:
        self._age = self._run(self._play, self._tuning, self._age, steps, zeros(0, 0))
        return steps * len(self.arena.walkers)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        return self._run(play, Tuning(0.0, 0.0, self._sharpness, limit, 0.0), limit, limit, film)

    def policy(self) -> Arrays:
        arena, used = self.arena, slice(1, self._table.heads[-1] + 1)
        entries = self._table.entries[used]
        agents = len(arena.walkers)
        cells, moves, seen = np.split(entries[:, centralised.CELLS :], [agents, 2 * agents], axis=1)
        return {
            "states": seen[:, 0] - arena.program.first_states[agents],
            **({"variables": np.array(self._view), "views": seen[:, 1:]} if self._view else {}),
            "cells": np.stack(np.divmod(cells, arena.world.width), axis=-1),
            "moves": moves,
            "values": self._table.values[used],
        }

    def _run(self, play: Play, tuning: Tuning, age: int, steps: int, film: Ints) -> int:
        rules, terrain, controls = self.arena.rules, self.arena.terrain, self.arena.controls
        return centralised.run_centralised(
            rules, terrain, controls, play, self._table, tuning, age, steps, film
        )
