"""The learners. Each holds the tables of one run, and calls the kernel."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base.budget import LimitError
from .grid_arrays import GridArrays
from .kernel import centralised
from .kernel.dqprm import Tuning, train_dqprm
from .kernel.explorer import RIGOUR, Agenda, train_explorers
from .kernel.grid import NOTHING, STAY
from .kernel.independent import train_independent
from .kernel.jit import Floats, Ints
from .kernel.knowledge import BEARING, ROUTE_LENGTH, UNKNOWN, Knowledge
from .kernel.planner import Desk, plan
from .kernel.policy import Policy
from .kernel.rng import new_dice
from .kernel.solo import LOST, STATE, Trainees
from .kernel.team import Play, test_team
from .settings import Settings
from .solo_model import SoloModel, survey_of
from .stages import stages_of

MOST_VALUES = 2**27  # In the tables of one run.
MOST_ENTRIES = 2**22  # Of the centralised learner. A full table takes no more.

_TRAINING, _SETUP = 0, 2  # Streams of random numbers. Tests have stream 1.


class Learner(ABC):
    def __init__(self, arena: GridArrays, settings: Settings) -> None:
        self.arena = arena
        self._tuning = Tuning(
            float(settings.rate), float(settings.discount), 1 / settings.temperature, arena.world.episode
        )
        self._sharpness = math.inf if settings.tests_greedily else self._tuning.sharpness

    @abstractmethod
    def train(self, steps: int) -> int:
        """Gives the number of moves made."""

    @abstractmethod
    def test(self, play: Play, limit: int, film: Ints) -> int:
        """Plays one episode as a team, and gives its length."""

    @abstractmethod
    def policy(self) -> Mapping[str, NDArray[Any]]:
        """What it has learnt, as named arrays."""


class _Tabular(Learner):
    """`stages` and `signatures` are as a `Policy` has them."""

    def __init__(self, arena: GridArrays, settings: Settings, stages: Ints, signatures: Ints) -> None:
        super().__init__(arena, settings)
        shape = len(signatures), arena.size, arena.widest
        if math.prod(shape) > MOST_VALUES:
            raise LimitError(f"the machines and the map would need more than {MOST_VALUES:,} values")
        self._policy = Policy(np.zeros(shape), stages, signatures, self._sharpness)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        arena = self.arena
        return test_team(arena.rules, arena.terrain, arena.controls, play, self._policy, limit, film)

    def policy(self) -> Mapping[str, NDArray[Any]]:
        return {agent: self._table(agent, stages[:, 0]) for agent, stages in self._stages_by_agent()}

    def _stages_by_agent(self) -> Iterator[tuple[str, Ints]]:
        parts = np.split(self._policy.stages, self.arena.program.first_states[1:])
        return zip(self.arena.walkers, parts, strict=False)

    def _table(self, agent: str, stages: Ints | int) -> Floats:
        world, values = self.arena.world, self._policy.values[stages, :, : len(self.arena.moves[agent])]
        return values.reshape(*values.shape[:-2], world.height, world.width, -1)


class Dqprm(_Tabular):
    def __init__(self, arena: GridArrays, settings: Settings, seed: int) -> None:
        survey = survey_of(arena)
        states = len(survey.owners)
        super().__init__(arena, settings, _undivided(np.arange(states)), _zeros(states))
        self._solo, self._trainees = survey.solo, _trainees(arena, seed)
        self._rewards = _solo_rewards(survey)
        self._policy.values[survey.resting] = -np.inf  # An agent that has finished stays.
        self._policy.values[survey.resting, :, STAY] = 0

    def train(self, steps: int) -> int:
        terrain, controls, values = self.arena.terrain, self.arena.controls, self._policy.values
        return train_dqprm(
            self._solo, terrain, controls, self._trainees, self._rewards, values, self._tuning, steps
        )


class Explorer(_Tabular):
    def __init__(self, arena: GridArrays, settings: Settings, seed: int) -> None:
        survey = survey_of(arena)
        self._stages = stages_of(survey)
        super().__init__(arena, settings, self._stages.by_state, self._stages.signatures)
        self._solo, self._trainees = survey.solo, _trainees(arena, seed)
        agents, stages, size = len(arena.walkers), len(self._stages.signatures), arena.size
        self._memory = Knowledge(
            np.full((agents, size), UNKNOWN, np.int64),
            _zeros(agents, size),
            _zeros(stages, size),
            _zeros(stages, size),
            _zeros(stages),
            _zeros(agents, ROUTE_LENGTH + 1),
        )
        self._memory.agents[:, BEARING] = np.random.default_rng((seed, _SETUP)).integers(STAY, size=agents)
        self._agenda = Agenda(
            _zeros(stages, RIGOUR + 1), _zeros(agents, size), _zeros(size) + NOTHING, _zeros(size)
        )
        self._desk = Desk(
            np.zeros((stages, size)), np.zeros(size), np.zeros(size), _zeros(size), _zeros(size)
        )

    def train(self, steps: int) -> int:
        briefing, controls = self._stages.briefing, self.arena.controls
        moves = train_explorers(
            self._solo,
            self.arena.terrain,
            controls,
            self._trainees,
            briefing,
            self._memory,
            self._agenda,
            self._policy,
            self._tuning.limit,
            steps,
        )
        plan(controls, briefing, self._memory, self._desk, self._policy.values)
        return moves

    def policy(self) -> Mapping[str, NDArray[Any]]:
        parts = {
            f"{agent}/{state}/{' '.join(self._stages.enabled(part))}": self._table(agent, part)
            for agent, stages in self._stages_by_agent()
            for state, (whole, count) in enumerate(stages.tolist())
            for part in range(whole + 1, whole + 1 + count)
        }
        return {**super().policy(), **parts}


class Independent(_Tabular):
    def __init__(self, arena: GridArrays, settings: Settings, seed: int) -> None:
        sizes = [len(machine.states) for machine in arena.machines]
        super().__init__(arena, settings, _undivided(np.repeat(range(len(sizes)), sizes)), _zeros(len(sizes)))
        self._play, self._age = arena.new_play(seed, _TRAINING), self._tuning.limit
        self._before = _zeros(len(sizes))

    def train(self, steps: int) -> int:
        rules, terrain, controls = self.arena.rules, self.arena.terrain, self.arena.controls
        self._age = train_independent(
            rules, terrain, controls, self._play, self._policy, self._tuning, self._before, self._age, steps
        )
        return steps * len(self.arena.walkers)


class Centralised(Learner):
    def __init__(self, arena: GridArrays, settings: Settings, seed: int) -> None:
        super().__init__(arena, settings)
        self._play, self._age = arena.new_play(seed, _TRAINING), self._tuning.limit
        agents, entries = len(arena.walkers), min(settings.total_steps + 2, MOST_ENTRIES)
        shape = agents + 1, max(arena.size, len(arena.rules.states))
        self._table = centralised.QTable(
            np.random.default_rng((seed, _SETUP)).integers(2**62, size=shape),
            _zeros(2 ** entries.bit_length() + 1),
            _zeros(entries, centralised.CELLS + 2 * agents),
            np.zeros(entries),
            min(math.prod(map(float, arena.controls.moves)), 1e300),
        )

    def train(self, steps: int) -> int:
        self._age = self._run(self._play, self._tuning, self._age, steps, _zeros(0, 0))
        return steps * len(self.arena.walkers)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        return self._run(play, Tuning(0.0, 0.0, self._sharpness, limit), limit, limit, film)

    def policy(self) -> Mapping[str, NDArray[Any]]:
        arena, used = self.arena, slice(1, self._table.heads[-1] + 1)
        entries = self._table.entries[used]
        cells, moves = np.split(entries[:, centralised.CELLS :], 2, axis=1)
        return {
            "states": entries[:, centralised.JOINT_STATE] - arena.program.first_states[len(arena.walkers)],
            "cells": np.stack(np.divmod(cells, arena.world.width), axis=-1),
            "moves": moves,
            "values": self._table.values[used],
        }

    def _run(self, play: Play, tuning: Tuning, age: int, steps: int, film: Ints) -> int:
        rules, terrain, controls = self.arena.rules, self.arena.terrain, self.arena.controls
        return centralised.run_centralised(
            rules, terrain, controls, play, self._table, tuning, age, steps, film
        )


LEARNERS: Mapping[str, type[Explorer | Dqprm | Centralised | Independent]] = {
    "explorer": Explorer,
    "dqprm": Dqprm,
    "centralised": Centralised,
    "independent": Independent,
}


def _solo_rewards(survey: SoloModel) -> Floats:
    """What is paid on reaching each situation from each state of its agent's machine."""
    arena, reached = survey.arena, survey.solo.situations[:, STATE]
    program, examples = (
        arena.program,
        np.array([each.examples[0, : arena.rules.state_size] for each in survey.situations]),
    )
    rewards = np.zeros((len(reached), max(len(machine.states) for machine in arena.machines)))
    for machine, tables, first in zip(arena.machines, program.tables, program.first_states, strict=False):
        own = np.flatnonzero((first <= reached) & (reached < first + len(machine.states)))
        views = examples[own][:, [program.variables[name] for name in machine.sees]]
        for source, (targets, paid) in enumerate(zip(tables.targets, tables.rewards, strict=True)):
            # A situation may stand for several views. If its example leads elsewhere, any edge to it serves.
            fits: NDArray[np.bool_] = targets == reached[own, None] - first
            taken: Ints = tables.guards.first_true(source, views)
            moves: Ints = np.where(fits[np.arange(len(own)), taken], taken, fits.argmax(axis=1))
            usual = [machine.reward(source, state - first) for state in reached[own]]
            rewards[own, source] = np.where(fits.any(axis=1), paid[moves], usual)
            rewards[LOST, source] = max(paid[tables.failed[targets]], default=-int(tables.accepting[source]))
    return rewards


def _trainees(arena: GridArrays, seed: int) -> Trainees:
    """Their episodes are over, so the first step begins new ones."""
    agents = len(arena.walkers)
    situations = np.full(agents, LOST, np.int64)
    return Trainees(
        _zeros(agents), situations, _zeros(agents), np.zeros(arena.widest), new_dice(seed, _TRAINING)
    )


def _undivided(stages: Ints) -> Ints:
    return np.stack([stages, 0 * stages], axis=1)


def _zeros(*shape: int) -> Ints:
    return np.zeros(shape, np.int64)
