"""What the `explorer` learner knows of the grid, which is what its own moves have shown it.

It starts with the size of the grid, which way each move points, and the legend: the kinds of place and of
door that there are. It sees what a cell is by entering it. A cell that refuses it is a wall or a shut door,
so it is tried again when another door is open.
"""

from typing import NamedTuple

from .grid import STAY, Controls, Terrain
from .jit import Ints, hot
from .rules import FIRST_DOOR, WALL

# Columns of `Knowledge.tallies`: the cells found, those that it has started on, its moves towards open floor,
# and those of them that did not end there.
FOUND, STARTS, AIMED, SLIPPED = range(4)

_DOOR_BITS = 62


class Knowledge(NamedTuple):
    terrain: Terrain  # As far as it is known: a cell that the agent has never entered is a `WALL`.
    starts: Ints  # By agent and cell: the episodes that began there,
    refusals: Ints  # and the `open_doors` of all the times that it refused the agent.
    placed: Ints  # By action: whether a place for it is known.
    tallies: Ints  # By agent.


@hot
def open_doors(senses: Ints, doors: int) -> int:
    """A bit for each, and one that is always set. Past 62, doors share their bits."""
    bits = 1
    for door in range(doors):
        bits |= senses[FIRST_DOOR + door] << (1 + door % _DOOR_BITS)
    return bits


@hot
def see(controls: Controls, knowledge: Knowledge, agent: int, cell: int, gate: int, site: int) -> None:
    if knowledge.terrain.gates[agent, cell] == WALL:
        knowledge.terrain.gates[agent, cell], knowledge.terrain.sites[agent, cell] = gate, site
        knowledge.tallies[agent, FOUND] += 1
        for action in controls.actions[site]:
            if action >= 0:
                knowledge.placed[action] = 1


@hot
def note_move(
    controls: Controls,
    knowledge: Knowledge,
    doors: int,
    agent: int,
    cell: int,
    move: int,
    reached: int,
    exact: bool,
) -> None:
    """`doors` were open. Unless `exact`, a move that went nowhere may have been held by a hazard."""
    if move < STAY:
        aim = controls.neighbours[cell, move]
        if knowledge.terrain.gates[agent, aim] == WALL and reached == cell:
            knowledge.refusals[agent, aim] |= doors
        elif not knowledge.terrain.gates[agent, aim] and (exact or reached != cell):
            knowledge.tallies[agent, AIMED] += 1
            knowledge.tallies[agent, SLIPPED] += 1 if reached != aim else 0
