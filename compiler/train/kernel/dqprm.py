"""Decentralised Q-learning with projected reward machines (Neary, Xu, Wu and Topcu, 2021).

Each agent trains alone. After each move it also learns what that move would have brought in every other
live stage (see `policy.py`). As in the authors' code, the cell reached is taken as it was, doors and all, and
the agents restart together, once all have finished or the episode is out of steps.
"""

from typing import NamedTuple

from .grid import Controls, Terrain, walk
from .jit import VERSION, Floats, entry, hot
from .rng import below, highest, softmax
from .solo import IS_OVER, STAGE, STATE, Solo, Trainees, react, start_alone


class Tuning(NamedTuple):
    rate: float
    discount: float
    sharpness: float  # The inverse of the temperature.
    limit: int  # Of an episode's steps.
    shaping: float  # The potential of a progress of 1.


@entry
def train_dqprm(
    solo: Solo,
    terrain: Terrain,
    controls: Controls,
    trainees: Trainees,
    rewards: Floats,
    values: Floats,
    tuning: Tuning,
    steps: int,
    _version: int = VERSION,
) -> int:
    """Gives the number of moves made. `rewards` is by the situation reached and the state before."""
    agents, moves, busy = len(trainees.cells), 0, 0
    for agent in range(agents):
        busy += 1 - solo.situations[trainees.situations[agent], IS_OVER]
    for _ in range(steps):
        if not busy or trainees.ages[0] == tuning.limit:
            for agent in range(agents):
                start_alone(solo, terrain, trainees, agent)
        trainees.ages[0] += 1
        busy = 0
        for agent in range(agents):
            if not solo.situations[trainees.situations[agent], IS_OVER]:
                _learn_from_move(solo, terrain, controls, trainees, rewards, values, tuning, agent)
                busy += 1 - solo.situations[trainees.situations[agent], IS_OVER]
                moves += 1
    return moves


@hot
def _learn_from_move(
    solo: Solo,
    terrain: Terrain,
    controls: Controls,
    trainees: Trainees,
    rewards: Floats,
    values: Floats,
    tuning: Tuning,
    agent: int,
) -> None:
    situations, dice, count = solo.situations, trainees.dice, controls.moves[agent]
    real, cell = trainees.situations[agent], trainees.cells[agent]
    real_stage = situations[real, STAGE]
    move = softmax(values[real_stage, cell], count, tuning.sharpness, trainees.sums, dice)
    target = walk(terrain, controls, solo.lockstep, solo.senses[real], agent, cell, move, dice)
    left, reached = terrain.sites[agent, cell], terrain.sites[agent, target]
    trainees.cells[agent] = target

    first = solo.first_stages[agent]
    for turn in range(first - 1, solo.first_stages[agent + 1]):  # The real stage has the first turn.
        stage, old = real_stage, real
        if turn >= first:
            choices = solo.typical[turn, 0]
            if turn == real_stage or not choices:
                continue
            stage, old = turn, solo.typical[turn, 1 + below(dice, choices)]
        new = react(solo, controls, old, agent, left, reached, move, dice)
        if turn < first:
            trainees.situations[agent] = new
        worth = rewards[new, situations[old, STATE]] - tuning.shaping * solo.potentials[old]
        if not situations[new, IS_OVER]:
            later = highest(values[situations[new, STAGE], target], count)
            worth += tuning.discount * (later + tuning.shaping * solo.potentials[new])
        values[stage, cell, move] += tuning.rate * (worth - values[stage, cell, move])
