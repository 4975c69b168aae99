"""Decentralised Q-learning with projected reward machines (Neary, Xu, Wu and Topcu, 2021).

Each agent trains alone. After each move it also learns what that move would have brought in every other
live stage (see `policy.py`). As in the authors' code, the cell reached is taken as it was, doors and all, and
the agents restart together, once all have finished or the episode is out of steps.
"""

from .grid import NOTHING, PIT, Controls, Terrain, walk
from .jit import VERSION, Floats, entry, hot
from .policy import Tuning, highest, softmax
from .rng import below, uniform
from .solo import IS_OVER, LOST, STAGE, STATE, Solo, Trainees, own_action, start_alone

# A change less likely than this is learnt from by its expectation. One lucky sample would leave a peak in the
# values, on which a test would stay for ever. So is every change in a task with `chance`, where one unlucky
# sample would hide the best action.
_RARE = 0.1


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
        if not busy or trainees.age[0] == tuning.limit:
            for agent in range(agents):
                start_alone(solo, terrain, trainees, agent)
            trainees.age[0] = 0
        trainees.age[0] += 1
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
    move = softmax(values[real_stage, cell], count, tuning.beta, trainees.sums, dice)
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
        action = own_action(solo, controls, old, agent, left, reached, move)
        chance = 0.0 if action == NOTHING else solo.chances[old, action]
        new = after = LOST if reached == PIT else old
        if chance and reached != PIT:
            after = solo.outcomes[old, action, below(dice, solo.outcomes.shape[2])]
            new = after if uniform(dice) < chance else old
        if turn < first:
            trainees.situations[agent] = new
        is_expected = chance > 0 and (chance < _RARE or solo.has_chances) and reached != PIT
        worth = _worth(solo, rewards, values, tuning, old, old if is_expected else new, target, count)
        if is_expected and solo.has_chances:
            worth += chance * (_mean_worth(solo, rewards, values, tuning, old, action, target, count) - worth)
        elif is_expected:
            worth += chance * (_worth(solo, rewards, values, tuning, old, after, target, count) - worth)
        if new != old and action > 0 and worth > 0:
            worth *= solo.credits[old, action]
        worth -= tuning.shaping * solo.potentials[old]
        values[stage, cell, move] += tuning.rate * (worth - values[stage, cell, move])


@hot
def _worth(
    solo: Solo, rewards: Floats, values: Floats, tuning: Tuning, old: int, new: int, cell: int, count: int
) -> float:
    worth = rewards[new, solo.situations[old, STATE]]
    if not solo.situations[new, IS_OVER]:
        later = highest(values[solo.situations[new, STAGE], cell], count)
        worth += tuning.discount * (later + tuning.shaping * solo.potentials[new])
    return worth


@hot
def _mean_worth(
    solo: Solo, rewards: Floats, values: Floats, tuning: Tuning, old: int, action: int, cell: int, count: int
) -> float:
    total, worth, last = 0.0, 0.0, NOTHING
    for new in solo.outcomes[old, action]:
        if new != last:
            worth, last = _worth(solo, rewards, values, tuning, old, new, cell, count), new
        total += worth
    return total / solo.outcomes.shape[2]
