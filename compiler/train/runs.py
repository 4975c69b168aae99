"""Trains a learner for each seed, and tests the team at intervals."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from ..base.budget import checkpoint, stage
from .explorer import STRETCH, Explorer
from .grid_arrays import GridArrays
from .kernel.jit import Ints
from .kernel.rules import ACCEPTING, FAILED, LAPS, STATUS, SUCCEEDED, team_reward
from .kernel.team import Play
from .learners import Centralised, Dqprm, Independent, Learner
from .settings import Settings

LEARNERS = {"explorer": Explorer, "dqprm": Dqprm, "centralised": Centralised, "independent": Independent}

_TESTING = 1  # Tests have random numbers of their own.
_NO_FILM = np.zeros((0, 0), np.int64)


class Test(NamedTuple):
    step: int
    length: int
    completed: bool
    reward: int


@frozen
class TrainingRun:
    seed: int
    untrained: Test
    tests: tuple[Test, ...]
    moves: int
    seconds: float  # Of this thread's CPU time, in training alone.
    test_seconds: float
    last_dice: int  # The state of the random numbers before the last test.


def train(
    arena: GridArrays, settings: Settings, advanced: Callable[[int], object] = lambda steps: None
) -> Iterator[tuple[TrainingRun, Learner]]:
    """Each seed's run, with what it has learnt. `advanced` hears of the steps as they are made."""
    kind = LEARNERS[settings.learner]
    with stage("preparing the simulator, which takes longer the first time"):
        _warm_up(kind(arena, evolve(settings, ways=None), 0))
    for seed in settings.seeds:
        with stage("training"):
            learner = kind(arena, settings, seed)
            run = _run(learner, settings, seed, advanced)
        yield run, learner


def _warm_up(learner: Learner) -> None:
    """Loading the kernel is no part of any run's time."""
    learner.train(1)
    learner.test(learner.arena.new_play(0), 0, _NO_FILM)


def _run(learner: Learner, settings: Settings, seed: int, advanced: Callable[[int], object]) -> TrainingRun:
    play, tests = learner.arena.new_play(seed, _TESTING), list[Test]()
    total, every = settings.total_steps, settings.test_every
    step, moves, seconds, began, last_dice = 0, 0, 0.0, time.thread_time(), 0
    untrained = test(learner, play)
    while step < total or not tests:
        checkpoint()
        steps = min(STRETCH - step % STRETCH, every - step % every, total - step)
        started = time.thread_time()
        moves += int(learner.train(steps))
        seconds += time.thread_time() - started
        step += steps
        if step % every == 0 or step == total:
            last_dice = int(play.dice[0])
            tests.append(test(learner, play, step))
        advanced(steps)
    return TrainingRun(
        seed, untrained, tuple(tests), moves, seconds, time.thread_time() - began - seconds, last_dice
    )


def test(
    learner: Learner, play: Play, step: int = 0, limit: int | None = None, film: Ints = _NO_FILM
) -> Test:
    """One episode of the whole team. `play` is left at its end."""
    arena, registers = learner.arena, play.registers
    length = int(learner.test(play, limit or arena.world.episode, film))
    if arena.rules.finishing or registers[STATUS] == FAILED:
        completed = registers[STATUS] == SUCCEEDED
    else:
        completed = registers[LAPS] > 0 or all(accepting(arena, play))
    return Test(step, length, bool(completed), int(team_reward(arena.rules, registers)))


def accepting(arena: GridArrays, play: Play) -> list[bool]:
    """For each agent, whether its machine accepts."""
    rules = arena.rules
    states = play.registers[rules.machine_at : rules.machine_at + rules.judges]
    return [bool(accepts) for accepts in rules.states[states, ACCEPTING]]


def film(learner: Learner, run: TrainingRun, most_steps: int) -> Ints:
    """The run's last test again, step by step: each row has the cells, and then the registers."""
    arena = learner.arena
    play, limit = arena.new_play(run.seed), min(arena.world.episode, most_steps)
    play.dice[0] = run.last_dice
    frames = np.zeros((limit + 1, len(arena.walkers) + arena.rules.state_size), np.int64)
    return frames[: test(learner, play, 0, limit, frames).length + 1]
