"""Trains a learner for each seed, and tests the team at intervals."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from attrs import evolve, frozen

from ..base.budget import checkpoint, stage
from .arrays import NO_ROWS, zeros
from .explorer import STRETCH, Explorer
from .grid_arrays import GridArrays
from .kernel.jit import Ints
from .kernel.rng import TESTING
from .kernel.rules import ACCEPTING, FAILED, LAPS, STATUS, SUCCEEDED, team_reward
from .kernel.team import Play
from .learners import Centralised, Dqprm, Independent, Learner
from .settings import Settings

LEARNERS = {"explorer": Explorer, "dqprm": Dqprm, "centralised": Centralised, "independent": Independent}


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
    grid: GridArrays, settings: Settings, advanced: Callable[[int], object] = lambda steps: None
) -> Iterator[tuple[TrainingRun, Learner]]:
    """Each seed's run, with what it has learnt. `advanced` hears of the steps as they are made."""
    kind = LEARNERS[settings.learner]
    with stage("preparing the simulator, which takes longer the first time"):
        _warm_up(kind(grid, evolve(settings, ways=None), 0))
    for seed in settings.seeds:
        with stage("training"):
            learner = kind(grid, settings, seed)
            run = _run(learner, settings, seed, advanced)
        yield run, learner


def _warm_up(learner: Learner) -> None:
    """Loading the kernel is no part of any run's time."""
    learner.train(1)
    learner.test(learner.grid.new_play(0), 0, NO_ROWS)


def _run(learner: Learner, settings: Settings, seed: int, advanced: Callable[[int], object]) -> TrainingRun:
    play, tests = learner.grid.new_play(seed, TESTING), list[Test]()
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


def test(learner: Learner, play: Play, step: int = 0, limit: int | None = None, film: Ints = NO_ROWS) -> Test:
    """One episode of the whole team. `play` is left at its end."""
    grid, registers = learner.grid, play.registers
    length = int(learner.test(play, limit or grid.world.episode, film))
    if grid.rules.finishing or registers[STATUS] == FAILED:
        completed = registers[STATUS] == SUCCEEDED
    else:
        completed = registers[LAPS] > 0 or all(accepting(grid, play))
    return Test(step, length, bool(completed), int(team_reward(grid.rules, registers)))


def accepting(grid: GridArrays, play: Play) -> list[bool]:
    """For each agent, whether its machine accepts."""
    rules = grid.rules
    states = play.registers[rules.machine_at : rules.machine_at + rules.judges]
    return [bool(accepts) for accepts in rules.states[states, ACCEPTING]]


def film(learner: Learner, run: TrainingRun, most_steps: int) -> Ints:
    """The run's last test again, step by step: each row has the cells, and then the registers."""
    grid = learner.grid
    play, limit = grid.new_play(run.seed), min(grid.world.episode, most_steps)
    play.dice[0] = run.last_dice
    frames = zeros(limit + 1, len(grid.walkers) + grid.rules.state_size)
    return frames[: test(learner, play, 0, limit, frames).length + 1]
