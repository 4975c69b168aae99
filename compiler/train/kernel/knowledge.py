"""What the `explorer` learner knows: what its machine tells it, and what its own moves have shown.

It starts knowing the size of the grid and which way each move points. Walls, doors, places, hazards and
the chance of a slip it learns by moving. A cell that it has entered once is known in every stage;
only whether the cell lets it in is counted for each stage, since doors open and close.
"""

from typing import NamedTuple

from .grid import NOTHING, STAY, Controls
from .jit import Floats, Ints, inner

UNKNOWN = -1

# Columns of `Knowledge.agents`. `STALE` says that it has learnt something since it last planned.
# `BEARING` is the direction that it tries first, drawn for each run so that no map is favoured.
MOVED, SLIPPED, STALE, LAST_STAGE, BEARING, IDLE, CURIOSITY, ROUTE_LENGTH = range(8)

_FLUKES = 20  # A cell that refuses so many times for each entry is taken to be shut.


class Briefing(NamedTuple):
    """By stage and site: what standing there would mean. It says nothing of where a site is."""

    deeds: Ints  # The move that does what the stage asks for, or `NOTHING`.
    tolls: Floats  # The harm, in steps, of what happens unasked on entering,
    rents: Floats  # and on staying.
    asks: Ints  # By stage alone: whether it asks for an action,
    ahead: Ints  # and some stages that may come next, or `NOTHING`.
    first_stages: Ints  # Of each agent.


class Knowledge(NamedTuple):
    sites: Ints  # By agent and cell. `UNKNOWN` until it has been there.
    refusals: Ints  # By agent and cell: moves towards it that went nowhere.
    entered: Ints  # By stage and cell.
    refused: Ints
    has_place: Ints  # By stage: whether a place for its action is known.
    agents: Ints


@inner
def see(briefing: Briefing, memory: Knowledge, agent: int, cell: int, site: int) -> None:
    if memory.sites[agent, cell] == UNKNOWN:
        memory.sites[agent, cell] = site
        memory.agents[agent, STALE] = 1
        for stage in range(briefing.first_stages[agent], briefing.first_stages[agent + 1]):
            memory.has_place[stage] |= 1 if briefing.deeds[stage, site] != NOTHING else 0


@inner
def note_move(
    controls: Controls, memory: Knowledge, agent: int, stage: int, cell: int, move: int, reached: int
) -> None:
    if move >= STAY:
        return
    own, aim = memory.agents[agent], controls.neighbours[cell, move]
    if reached != cell:
        own[MOVED] += 1
        own[SLIPPED] += 1 if reached != aim else 0
        memory.entered[stage, reached] += 1
        is_news = memory.entered[stage, reached] == 1 and memory.refusals[agent, reached] > 0
        own[STALE] |= 1 if is_news or _is_round(own[MOVED]) else 0
    elif aim != cell:
        memory.refusals[agent, aim] += 1
        memory.refused[stage, aim] += 1
        count = memory.refused[stage, aim]
        is_news = memory.sites[agent, aim] != UNKNOWN and count > memory.entered[stage, aim]
        own[STALE] |= 1 if is_news and _is_round(count) else 0


@inner
def _is_round(count: int) -> bool:
    """An estimate is worth a new plan each time that the evidence for it has doubled."""
    return count & (count - 1) == 0


@inner
def seems_open(memory: Knowledge, agent: int, stage: int, cell: int) -> bool:
    """One refusal may have been a slip into a wall."""
    known = memory.sites[agent, cell] != UNKNOWN
    return known and memory.refused[stage, cell] <= 1 + _FLUKES * memory.entered[stage, cell]
