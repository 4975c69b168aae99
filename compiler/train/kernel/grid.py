"""Moves one agent on the grid, and says which action of the task that amounts to."""

from typing import NamedTuple

from .jit import Ints, hot, inner
from .rng import below, uniform

STAY = 4  # The moves before it go up, right, down and left. An agent's chosen actions follow it.
NOTHING = -1

# A site stands for all the cells that are places of the same actions of an agent.
PLAIN, PIT = range(2)

# What sets an action off. For one that is a move of its own, it is `1 << move`.
ARRIVAL, HAZARD, TOGETHER = 1, 2, 4


class Controls(NamedTuple):
    """What is the same on every map of one size and one legend. A learner may know it."""

    neighbours: Ints  # By cell and direction. At the border, the cell itself.
    moves: Ints  # How many each agent has.
    actions: Ints  # Those of each site, the most pressing first, and then `NOTHING`.
    triggers: Ints  # By action. It is 0 for one with no place.


class Terrain(NamedTuple):
    """A map. Only the simulator reads the true one."""

    gates: Ints  # By agent and cell: the sense that says whether it may enter.
    sites: Ints  # By agent and cell.
    starts: Ints  # For each agent, how many there are, and then the cells.
    slip: float


@inner
def start_cell(terrain: Terrain, agent: int, dice: Ints) -> int:
    return terrain.starts[agent, 1 + below(dice, terrain.starts[agent, 0])]


@hot
def _set_off(controls: Controls, senses: Ints, site: int, triggers: int) -> int:
    """The first enabled action of the site whose trigger is one of these."""
    for index in range(controls.actions.shape[1]):
        action = controls.actions[site, index]
        if action == NOTHING or (senses[action] and controls.triggers[action] & triggers):
            return action
    return NOTHING


@hot
def walk(
    terrain: Terrain,
    controls: Controls,
    lockstep: bool,
    senses: Ints,
    agent: int,
    cell: int,
    move: int,
    dice: Ints,
) -> int:
    """The cell that a move leads to. Under lockstep, a hazard holds the agent until it has happened."""
    if move >= STAY or (
        lockstep and _set_off(controls, senses, terrain.sites[agent, cell], HAZARD) != NOTHING
    ):
        return cell
    drawn = uniform(dice) if terrain.slip else 0.0
    if drawn < terrain.slip:
        move = (move + (1 if 2 * drawn < terrain.slip else 3)) % 4
    target = controls.neighbours[cell, move]
    return target if senses[terrain.gates[agent, target]] else cell


@hot
def attempt(controls: Controls, lockstep: bool, senses: Ints, left: int, reached: int, move: int) -> int:
    """The action that an agent attempts by a move from one site to another, or `NOTHING`."""
    if left == PLAIN and reached == PLAIN:
        return NOTHING
    triggers = HAZARD | ARRIVAL | (1 << move if move > STAY else 0)
    if lockstep:
        return _set_off(controls, senses, reached, HAZARD if move < STAY else triggers | TOGETHER)
    action = _set_off(controls, senses, reached, triggers)
    return _set_off(controls, senses, left, TOGETHER) if action == NOTHING else action
