"""`Learner`, and the Q-learners. Each holds the tables of one run, and calls the kernel."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.budget import LimitError
from .arrays import NO_ROWS, zeros
from .grid_arrays import GridArrays
from .kernel import centralised
from .kernel.dqprm import train_dqprm
from .kernel.grid import STAY
from .kernel.independent import train_independent
from .kernel.jit import Floats, Ints
from .kernel.policy import Policy, Tuning
from .kernel.rng import SETUP, TRAINING, new_dice
from .kernel.solo import LOST, Trainees
from .kernel.team import Play, test_team
from .settings import Settings
from .solo_model import solo_model_of

Arrays = Mapping[str, NDArray[Any]]

MOST_VALUES = 2**27  # In the tables of one run.
MOST_ENTRIES = 2**22  # Of the centralised learner. A full table takes no more.
_LEAST_PEAK = 1e-100  # So that dividing by it cannot overflow.


class Learner(ABC):
    def __init__(self, grid: GridArrays, settings: Settings) -> None:
        self.grid = grid
        self._tuning = Tuning(
            float(settings.rate),
            float(settings.discount),
            1 / settings.temperature,
            grid.world.episode,
            float(settings.shaping and not grid.rules.safety),
        )
        self._beta = math.inf if settings.tests_greedily else self._tuning.beta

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
    """Each agent has tables of its own. The arrays that find a stage are as in `Policy`."""

    def __init__(
        self,
        grid: GridArrays,
        settings: Settings,
        stages: int,
        by_state: Ints,
        key_registers: Ints,
        by_key: Ints,
    ) -> None:
        super().__init__(grid, settings)
        shape = stages, grid.size, grid.widest
        if math.prod(shape) > MOST_VALUES:
            raise LimitError(f"the machines and the map would need more than {MOST_VALUES:,} values")
        self._policy = Policy(np.zeros(shape), by_state, key_registers, by_key)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        rules, terrain, controls = self.grid.rules, self.grid.terrain, self.grid.controls
        return test_team(rules, terrain, controls, play, self._policy, self._test_betas(), limit, film)

    def _test_betas(self) -> Floats:
        """By stage."""
        return np.full(len(self._policy.values), self._beta)

    def policy(self) -> Arrays:
        parts = np.split(self._policy.by_state, self.grid.program.first_states[1:])
        return {agent: self._table(agent, own) for agent, own in zip(self.grid.walkers, parts, strict=False)}

    def _table(self, agent: str, stages: Ints) -> Floats:
        world, values = self.grid.world, self._policy.values[stages, :, : len(self.grid.moves[agent])]
        return values.reshape(len(stages), world.height, world.width, values.shape[-1])


class Dqprm(_Tabular):
    def __init__(self, grid: GridArrays, settings: Settings, seed: int) -> None:
        self._model = model = solo_model_of(grid)
        super().__init__(grid, settings, len(model.stages), model.by_state, model.key_registers, model.by_key)
        agents, self._rewards = len(grid.walkers), model.rewards()
        over = np.full(agents, LOST, np.int64)  # So the first step begins new episodes.
        self._trainees = Trainees(
            zeros(agents), over, zeros(1), np.zeros(grid.widest), new_dice(seed, TRAINING)
        )
        resting = np.array([model.resting[agent][state] for agent, state, _ in model.stages])
        self._policy.values[resting] = -np.inf  # An agent that has finished stays.
        self._policy.values[resting, :, STAY] = 0

    def train(self, steps: int) -> int:
        terrain, controls, values = self.grid.terrain, self.grid.controls, self._policy.values
        return train_dqprm(
            self._model.solo, terrain, controls, self._trainees, self._rewards, values, self._tuning, steps
        )

    def _test_betas(self) -> Floats:
        """On an ongoing goal, the temperature is relative to each stage's highest value, if that is below 1.

        Early in a long lap, the values are as small as the temperature itself. With a peak of 0.04, a move
        towards it is worth about 0.007 more than one away, and at 0.02 a test would wander.
        """
        betas, model = super()._test_betas(), self._model
        if self.grid.rules.finishing or self.grid.rules.safety:
            return betas
        examples = [stage.typical[0] if stage.typical else LOST for stage in model.stages]
        peaks = self._policy.values.max(axis=(1, 2)) + self._tuning.shaping * model.solo.potentials[examples]
        return betas / np.where(peaks > 0, peaks.clip(_LEAST_PEAK, 1), 1)

    def policy(self) -> Arrays:
        """A stage that is not the first of its state is listed with the state and the view."""
        model, arrays = self._model, dict(super().policy())
        further = [
            (n, each) for n, each in enumerate(model.stages) if each.typical and n not in model.by_state
        ]
        for agent, machine in enumerate(self.grid.machines):
            if own := {number: stage for number, stage in further if stage.agent == agent}:
                examples = (model.situations[stage.typical[0]].examples[0] for stage in own.values())
                arrays[f"{machine.name}/states"] = np.array([stage.state for stage in own.values()])
                arrays[f"{machine.name}/views"] = self.grid.program.rows(machine, examples)
                arrays[f"{machine.name}/values"] = self._table(machine.name, np.array(list(own)))
        return arrays


class Independent(_Tabular):
    def __init__(self, grid: GridArrays, settings: Settings, seed: int) -> None:
        sizes = [len(machine.states) for machine in grid.machines]
        by_state = np.repeat(range(len(sizes)), sizes)
        super().__init__(grid, settings, len(sizes), by_state, zeros(len(sizes), 0, 0), zeros(0, 2))
        self._play, self._age = grid.new_play(seed, TRAINING), self._tuning.limit
        self._betas, self._before = np.full(len(sizes), self._tuning.beta), zeros(len(sizes))

    def train(self, steps: int) -> int:
        rules, terrain, controls = self.grid.rules, self.grid.terrain, self.grid.controls
        learner = self._policy, self._tuning, self._betas, self._before
        self._age = train_independent(rules, terrain, controls, self._play, *learner, self._age, steps)
        return steps * len(self.grid.walkers)


class Centralised(Learner):
    def __init__(self, grid: GridArrays, settings: Settings, seed: int) -> None:
        super().__init__(grid, settings)
        self._play, self._age = grid.new_play(seed, TRAINING), self._tuning.limit
        agents, entries = len(grid.walkers), min(settings.total_steps + 2, MOST_ENTRIES)
        is_guarded = any(machine.is_guarded for machine in grid.machines)
        self._view = list(
            dict.fromkeys(name for machine in grid.machines for name in machine.sees if is_guarded)
        )
        seen = [grid.rules.machine_at + agents, *(grid.program.variables[name] for name in self._view)]
        self._table = centralised.QTable(
            np.random.default_rng((seed, SETUP)).integers(2**62, size=(agents, grid.size)),
            np.array(seen, np.int64),
            zeros(2 ** entries.bit_length() + 1),
            zeros(entries, centralised.CELLS + 2 * agents + len(seen)),
            np.zeros(entries),
            min(math.prod(map(float, grid.controls.moves)), 1e300),
        )

    def train(self, steps: int) -> int:
        self._age = self._run(self._play, self._tuning, self._age, steps, NO_ROWS)
        return steps * len(self.grid.walkers)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        return self._run(play, Tuning(0.0, 0.0, self._beta, limit, 0.0), limit, limit, film)

    def policy(self) -> Arrays:
        grid, used = self.grid, slice(1, self._table.heads[-1] + 1)
        entries = self._table.entries[used]
        agents = len(grid.walkers)
        cells, moves, seen = np.split(entries[:, centralised.CELLS :], [agents, 2 * agents], axis=1)
        return {
            "states": seen[:, 0] - grid.program.first_states[agents],
            **({"variables": np.array(self._view), "views": seen[:, 1:]} if self._view else {}),
            "cells": np.stack(np.divmod(cells, grid.world.width), axis=-1),
            "moves": moves,
            "values": self._table.values[used],
        }

    def _run(self, play: Play, tuning: Tuning, age: int, steps: int, film: Ints) -> int:
        rules, terrain, controls = self.grid.rules, self.grid.terrain, self.grid.controls
        return centralised.run_centralised(
            rules, terrain, controls, play, self._table, tuning, age, steps, film
        )
