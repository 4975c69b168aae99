"""The learners. Each holds the tables of one run, and calls the kernel."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..budget import LimitError
from .arena import Arena
from .kernel import centralised
from .kernel.chance import new_dice
from .kernel.dqprm import Tuning, train_dqprm
from .kernel.explorer import Agenda, train_explorers
from .kernel.grid import NOTHING, STAY
from .kernel.independent import train_independent
from .kernel.jit import Floats, Ints
from .kernel.knowledge import UNKNOWN, Memory
from .kernel.planner import Desk, plan
from .kernel.solo import LOST, Trainees
from .kernel.team import Play, test_team
from .settings import Settings
from .survey import survey_of

MOST_VALUES = 2**27  # In the tables of one run.
MOST_ENTRIES = 2**22  # Of the centralised learner. A full table takes no more.

_TRAINING, _KEYS = 0, 2  # Streams of random numbers. Tests have stream 1.


class Learner(ABC):
    def __init__(self, arena: Arena, settings: Settings, seed: int) -> None:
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
    """Each agent has a value for each cell and move, in each of its rows."""

    def __init__(self, arena: Arena, settings: Settings, seed: int, rows: Ints) -> None:
        super().__init__(arena, settings, seed)
        self._rows = rows  # By machine state.
        shape = int(rows[-1]) + 1, arena.size, arena.widest
        if math.prod(shape) > MOST_VALUES:
            raise LimitError(f"the machines and the map would need more than {MOST_VALUES:,} values")
        self._values: Floats = np.zeros(shape)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        rules, terrain, controls = self.arena.rules, self.arena.terrain, self.arena.controls
        return test_team(
            rules, terrain, controls, play, self._values, self._rows, self._sharpness, limit, film
        )

    def policy(self) -> Mapping[str, NDArray[Any]]:
        world, firsts = self.arena.world, self.arena.program.first_states
        return {
            agent: self._values[self._rows[first:end], :, : len(moves)].reshape(
                end - first, world.height, world.width, len(moves)
            )
            for (agent, moves), first, end in zip(self.arena.moves.items(), firsts, firsts[1:], strict=False)
        }


class _Decentralised(_Tabular):
    def __init__(self, arena: Arena, settings: Settings, seed: int) -> None:
        agents = len(arena.walkers)
        super().__init__(arena, settings, seed, np.arange(arena.program.first_states[agents], dtype=np.int64))
        self._survey = survey_of(arena)
        situations = np.full(agents, LOST, np.int64)  # So that the first step begins an episode.
        self._trainees = Trainees(
            _zeros(agents), situations, _zeros(agents), np.zeros(arena.widest), new_dice(seed, _TRAINING)
        )


class Dqprm(_Decentralised):
    def __init__(self, arena: Arena, settings: Settings, seed: int) -> None:
        super().__init__(arena, settings, seed)
        self._values[self._survey.resting, :, :] = -np.inf  # An agent that has finished stays.
        self._values[self._survey.resting, :, STAY] = 0

    def train(self, steps: int) -> int:
        solo, terrain, controls = self._survey.solo, self.arena.terrain, self.arena.controls
        return train_dqprm(solo, terrain, controls, self._trainees, self._values, self._tuning, steps)


class Explorer(_Decentralised):
    def __init__(self, arena: Arena, settings: Settings, seed: int) -> None:
        super().__init__(arena, settings, seed)
        agents, states, size = len(arena.walkers), len(self._rows), arena.size
        self.memory = Memory(
            np.full((agents, size), UNKNOWN, np.int64),
            _zeros(agents, size),
            _zeros(states, size),
            _zeros(states, size),
            _zeros(states),
            _zeros(agents, 6),
        )
        self._agenda = Agenda(_zeros(states, 3), _zeros(agents, size), _zeros(size) + NOTHING, _zeros(size))
        self._desk = Desk(
            np.zeros((states, size)), np.zeros(size), np.zeros(size), _zeros(size), _zeros(size)
        )

    def train(self, steps: int) -> int:
        solo, briefing, controls = self._survey.solo, self._survey.briefing, self.arena.controls
        moves = train_explorers(
            solo,
            self.arena.terrain,
            controls,
            self._trainees,
            briefing,
            self.memory,
            self._agenda,
            self._values,
            self._tuning.limit,
            steps,
        )
        plan(controls, briefing, self.memory, solo.first_states, self._desk, self._values)
        return moves


class Independent(_Tabular):
    def __init__(self, arena: Arena, settings: Settings, seed: int) -> None:
        sizes = [len(machine.states) for machine in arena.machines]
        super().__init__(arena, settings, seed, np.repeat(np.arange(len(sizes), dtype=np.int64), sizes))
        self._play, self._age = arena.new_play(seed, _TRAINING), self._tuning.limit
        self._before = _zeros(len(sizes))

    def train(self, steps: int) -> int:
        arena = self.arena
        self._age = train_independent(
            arena.rules,
            arena.terrain,
            arena.controls,
            self._play,
            self._values,
            self._rows,
            self._tuning,
            self._before,
            self._age,
            steps,
        )
        return steps * len(arena.walkers)


class Centralised(Learner):
    def __init__(self, arena: Arena, settings: Settings, seed: int) -> None:
        super().__init__(arena, settings, seed)
        self._play, self._age = arena.new_play(seed, _TRAINING), self._tuning.limit
        agents, entries = len(arena.walkers), min(settings.total_steps + 2, MOST_ENTRIES)
        shape = agents + 1, max(arena.size, len(arena.rules.states))
        self._table = centralised.Table(
            np.random.default_rng((seed, _KEYS)).integers(2**62, size=shape),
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


def _zeros(*shape: int) -> Ints:
    return np.zeros(shape, np.int64)
