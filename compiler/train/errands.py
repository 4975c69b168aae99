"""What the planner has to choose from: the offered actions whose places are known, and groups of starts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .feasibility import offered_actions
from .grid_arrays import GridArrays
from .kernel.acting import Explorers, way_to
from .kernel.following import IS_UNASKED
from .kernel.grid import NOTHING, STAY
from .kernel.jit import Floats, Ints
from .kernel.rules import FIRST_DOOR
from .kernel.ways import BOLD, CAREFUL, HASTY, HOPEFUL, PATIENT, SEEN, WARY

MOST_REGIONS = 12

_HASTE = 3  # For a joint action, `HASTY` is tried so many times as often as any other manner.


class Stop(NamedTuple):
    """One entry of an itinerary. See `kernel/acting.py`."""

    action: int
    end: int = NOTHING  # One cell of the action's place, or else the nearest.
    manner: int = 0


class Errand(NamedTuple):
    """An action that may be offered, and whose place is known."""

    agent: int
    name: str
    cells: Sequence[int]
    partners: Mapping[int, int]  # For each, the number of the same action.
    manners: Sequence[int]  # Those that could make a difference.
    distances: Sequence[float]  # By cell.


def way_of(explorers: Explorers, senses: Ints, agent: int, stop: Stop) -> Floats:
    """The value of each move in each cell, on the way to a stop."""
    return explorers.ways.values[way_to(explorers, senses, agent, np.array(stop, np.int64))]


def known_errands(grid: GridArrays, explorers: Explorers) -> dict[int, Errand]:
    """By action."""
    errands: dict[int, Errand] = {}
    for agent, machine in enumerate(grid.machines):
        manners, actions = _manners(grid, explorers, agent), grid.world.task.agent[machine.name].action
        for name in offered_actions(machine):
            action = grid.program.actions.get((machine.name, name), 0)
            # Asking even for a way that is not known has it compiled during the warm-up.
            values = way_of(explorers, grid.rules.blank, agent, Stop(action, NOTHING, HOPEFUL))
            if explorers.knowledge.placed[action]:
                others = (other for other in actions[name].partners if other in grid.walkers)
                partners = {grid.walkers.index(other): grid.program.actions[other, name] for other in others}
                own = manners + [HASTY] * _HASTE * bool(partners and not grid.rules.lockstep)
                cells, distances = np.flatnonzero(values[:, STAY] == 0), -values.max(axis=1)
                errands[action] = Errand(agent, name, cells.tolist(), partners, own, distances.tolist())
    return {
        action: each._replace(partners={a: n for a, n in each.partners.items() if n in errands})
        for action, each in errands.items()
    }


def _manners(grid: GridArrays, explorers: Explorers, agent: int) -> list[int]:
    """Those that could make a difference to any of its stops."""
    gates = explorers.knowledge.terrain.gates[agent]
    doors = explorers.obstacles.doors[agent, gates[gates >= FIRST_DOOR]]
    matters = {
        CAREFUL: grid.has_choice,
        BOLD: (grid.notes[IS_UNASKED] & explorers.knowledge.placed)[grid.actions_of(agent)].any(),
        HOPEFUL: len(doors),
        WARY: (doors != SEEN).any(),
        PATIENT: grid.has_choice or grid.rules.lockstep,
    }
    return [manner for manner, does in matters.items() if does]


def regroup(explorers: Explorers, agent: int, errands: Sequence[Errand]) -> list[int]:
    """Puts an agent's starts into *regions*, which each get an itinerary. Gives the old region of each.

    This is farthest-point clustering (Gonzalez, 1985) on the distances to the agent's errands. So two starts
    on either side of a wall may be neighbours and still lie in different regions.
    """
    regions, starts = explorers.executive.regions[agent], np.flatnonzero(explorers.knowledge.starts[agent])
    if len(starts) == 1 or not errands:
        return [0]
    distances = np.array([errand.distances for errand in errands]).clip(0, len(regions)).T
    centres, gaps = list[int](), np.full(len(regions), np.inf)
    nearest = np.zeros_like(regions)
    while len(centres) < MOST_REGIONS and gaps[starts].max() > 0:
        centres.append(int(starts[gaps[starts].argmax()]))
        new = np.abs(distances - distances[centres[-1]]).sum(axis=1)
        nearest[new < gaps], gaps = len(centres) - 1, np.minimum(gaps, new)
    inherited: list[int] = regions[centres].tolist()
    regions[:] = nearest
    return inherited
