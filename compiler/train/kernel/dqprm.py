"""Decentralised Q-learning with projected reward machines (Neary, Xu, Wu and Topcu, 2021).

Each agent trains alone. After each move it also learns what that move would have brought in every other
live state of its machine. As in the authors' code, the cell reached is taken as it was, doors and all, and
the agents restart together, once all have finished or the episode is out of steps.
"""

from typing import NamedTuple

from .grid import Controls, Terrain, walk
from .jit import VERSION, Floats, entry, hot
from .rng import below, highest, softmax
from .solo import IS_OVER, STATE, Solo, Trainees, react, start_alone


class Tuning(NamedTuple):
    rate: float
    discount: float
    sharpness: float  # The inverse of the temperature.
    limit: int  # Of an episode's steps.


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
    real_state = situations[real, STATE]
    move = softmax(values[real_state, cell], count, tuning.sharpness, trainees.sums, dice)
    target = walk(terrain, controls, solo.lockstep, solo.senses[real], agent, cell, move, dice)
    left, reached = terrain.sites[agent, cell], terrain.sites[agent, target]
    trainees.cells[agent] = target

    first = solo.first_states[agent]
    for turn in range(first - 1, solo.first_states[agent + 1]):  # The real state has the first turn.
        state, old = real_state, real
        if turn >= first:
            choices = solo.typical[turn, 0]
            if turn == real_state or not choices:
                continue
            state, old = turn, solo.typical[turn, 1 + (below(dice, choices) if choices > 1 else 0)]
        new = react(solo, controls, old, agent, left, reached, move, dice)
        if turn < first:
            trainees.situations[agent] = new
        worth = rewards[new, state - first]
        if not situations[new, IS_OVER]:
            worth += tuning.discount * highest(values[situations[new, STATE], target], count)
        values[state, cell, move] += tuning.rate * (worth - values[state, cell, move])
