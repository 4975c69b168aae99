"""The whole team in one grid: tests, the PettingZoo environment, and learners that train together."""

from typing import NamedTuple

from .grid import NOTHING, PIT, STAY, Controls, Terrain, attempt, start_cell, walk
from .jit import VERSION, Floats, Ints, entry, hot, inner
from .policy import Policy, softmax, stage_of
from .rules import (
    FAILED,
    NO_EDGE,
    RESTLESS,
    RUNNING,
    STATUS,
    Rules,
    anyone_acts,
    commit,
    play_others,
    restart,
)


class Play(NamedTuple):
    """One episode."""

    registers: Ints
    cells: Ints
    moves: Ints  # Of the next step.
    sums: Floats  # Room for `softmax`.
    dice: Ints


@inner
def begin(rules: Rules, terrain: Terrain, play: Play) -> None:
    restart(rules, play.registers, play.dice)
    for agent in range(rules.walkers):
        play.cells[agent] = start_cell(terrain, agent, play.dice)


@hot
def advance(rules: Rules, terrain: Terrain, controls: Controls, play: Play) -> None:
    """Makes every agent's move, and then a step of the task if that could change anything."""
    registers, dice = play.registers, play.dice
    for machine in range(rules.machines):
        registers[rules.moved_at + machine] = NO_EDGE
    ready, fallen = True, False
    for agent in range(rules.walkers):
        move, wait = play.moves[agent], rules.waits[agent]
        cell = walk(terrain, controls, rules.lockstep, registers, agent, play.cells[agent], move, dice)
        left, reached = terrain.sites[agent, play.cells[agent]], terrain.sites[agent, cell]
        action = attempt(controls, rules.lockstep, registers, left, reached, move)
        play.cells[agent] = cell
        registers[rules.chosen_at + agent] = wait if action == NOTHING else action
        ready = ready and (action != NOTHING or (move >= STAY and registers[wait] != 0))
        fallen = fallen or reached == PIT
    if fallen:
        registers[STATUS] = FAILED
    elif ready or not rules.lockstep:
        play_others(rules, registers, rules.pace, dice)
        if registers[RESTLESS] or anyone_acts(rules, registers):
            commit(rules, registers, dice)


@inner
def record(play: Play, step: int, film: Ints) -> None:
    """Keeps the cells and the first registers, if the film has a row for this step."""
    if step < len(film):
        walkers = len(play.cells)
        for column in range(film.shape[1]):
            film[step, column] = play.cells[column] if column < walkers else play.registers[column - walkers]


@inner
def choose_moves(rules: Rules, controls: Controls, play: Play, policy: Policy, betas: Floats) -> None:
    """`betas` is by stage."""
    for agent in range(rules.walkers):
        stage = stage_of(rules, policy, play.registers, agent)
        values = policy.values[stage, play.cells[agent]]
        play.moves[agent] = softmax(values, controls.moves[agent], betas[stage], play.sums, play.dice)


@entry
def test_team(
    rules: Rules,
    terrain: Terrain,
    controls: Controls,
    play: Play,
    policy: Policy,
    betas: Floats,
    limit: int,
    film: Ints,
    _version: int = VERSION,
) -> int:
    """Plays one episode without learning, and gives its length."""
    begin(rules, terrain, play)
    for step in range(limit + 1):
        record(play, step, film)
        if play.registers[STATUS] != RUNNING or step == limit:
            return step
        choose_moves(rules, controls, play, policy, betas)
        advance(rules, terrain, controls, play)
    return limit


@entry
def operate(
    rules: Rules, terrain: Terrain, controls: Controls, play: Play, afresh: bool, _version: int = VERSION
) -> None:
    """Begins an episode, or makes the moves in `play`."""
    if afresh:
        begin(rules, terrain, play)
    else:
        advance(rules, terrain, controls, play)
