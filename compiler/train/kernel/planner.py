"""Turns what an explorer knows into a policy: shortest paths, with a price on each risk.

In a stage that asks for an action, the path leads to a place for it. In one that waits, it leads to the
best cell from which to do what comes next. Three rounds over the stages give that much foresight.
A slip is charged for the harm of the cell that it would enter, so paths keep clear of hazards.
"""

from typing import NamedTuple

from .grid import NOTHING, STAY, Controls
from .jit import VERSION, Floats, Ints, entry, inner
from .knowledge import MOVED, SLIPPED, STALE, UNKNOWN, Briefing, Knowledge, seems_open

_NO_WAY = 1e9

_ROUNDS = 3
_FORESIGHT = 0.9  # The weight of the next stage's cost. Below 1, what is asked now comes first.
_HORIZON = 500.0  # Of that cost.
_IDLE_PACE = 0.1  # The cost of a move while the machine waits, when time is nearly free.
_IDLE_CAUTION = 10.0  # No head start is worth disobeying for.
_IDLE_STEPS = 100.0  # How long a wait is taken to last.
_DOUBT = 30.0  # The cost of a cell that may be a closed door.
_SHUT = 1e4


class Desk(NamedTuple):
    """Room for one search."""

    costs: Floats  # By stage and cell.
    ends: Floats  # By cell: the cost of stopping there,
    entries: Floats  # and of entering it.
    queue: Ints
    marks: Ints


@entry
def plan(
    controls: Controls,
    briefing: Briefing,
    memory: Knowledge,
    desk: Desk,
    values: Floats,
    _version: int = VERSION,
) -> None:
    """Renews the values, which are costs with a minus sign, of each agent that has learnt something."""
    for agent in range(len(memory.agents)):
        own = memory.agents[agent]
        if not own[STALE]:
            continue
        own[STALE] = 0
        slip = (own[SLIPPED] + 0.1) / (own[MOVED] + 10)
        first, end = briefing.first_stages[agent], briefing.first_stages[agent + 1]
        for turn in range(_ROUNDS):
            for stage in range(end - 1, first - 1, -1):
                _price_ends(briefing, memory, desk, agent, stage, turn > 0)
                _price_entries(briefing, memory, desk, agent, stage, first, end)
                _spread(controls, briefing, memory, desk, agent, stage, slip)
                if turn == _ROUNDS - 1:
                    _write(controls, briefing, memory, desk, agent, stage, slip, values[stage])
                _level(desk.costs[stage])


@inner
def _price_ends(
    briefing: Briefing, memory: Knowledge, desk: Desk, agent: int, stage: int, looks_ahead: bool
) -> None:
    for cell in range(len(desk.ends)):
        site = memory.sites[agent, cell]
        desk.ends[cell] = _NO_WAY
        if site != UNKNOWN and (not briefing.asks[stage] or briefing.deeds[stage, site] != NOTHING):
            later, count = 0.0, 0
            for following in briefing.ahead[stage]:
                if looks_ahead and following != NOTHING:
                    later, count = later + desk.costs[following, cell], count + 1
            rent = 0.0 if briefing.asks[stage] else _IDLE_STEPS * briefing.rents[stage, site]
            desk.ends[cell] = rent + (_FORESIGHT * later / count if count else 0.0)


@inner
def _price_entries(
    briefing: Briefing, memory: Knowledge, desk: Desk, agent: int, stage: int, first: int, end: int
) -> None:
    pace, caution = (1.0, 1.0) if briefing.asks[stage] else (_IDLE_PACE, _IDLE_CAUTION)
    for cell in range(len(desk.entries)):
        site, entered, refused = (
            memory.sites[agent, cell],
            memory.entered[stage, cell],
            memory.refused[stage, cell],
        )
        if site == UNKNOWN:
            desk.entries[cell] = _NO_WAY
            continue
        cost = pace * (refused / entered if refused > entered > 0 else 1.0)
        if not seems_open(memory, agent, stage, cell):
            cost = _SHUT
        elif not entered and memory.refusals[agent, cell]:
            for other in range(first, end):
                if memory.refused[other, cell] > memory.entered[other, cell]:
                    cost = _DOUBT
        desk.entries[cell] = cost + caution * briefing.tolls[stage, site]


@inner
def _move_cost(
    controls: Controls,
    briefing: Briefing,
    memory: Knowledge,
    desk: Desk,
    agent: int,
    stage: int,
    slip: float,
    cell: int,
    move: int,
) -> float:
    target: int = controls.neighbours[cell, move]
    cost: float = desk.entries[target]
    for turn in (1, 3):
        site = memory.sites[agent, controls.neighbours[cell, (move + turn) % 4]]
        if site != UNKNOWN:
            cost += slip / 2 * briefing.tolls[stage, site]
    return cost


@inner
def _spread(
    controls: Controls, briefing: Briefing, memory: Knowledge, desk: Desk, agent: int, stage: int, slip: float
) -> None:
    """Bellman-Ford with a queue, backwards from the cells where the agent may stop."""
    costs, queue, size = desk.costs[stage], desk.queue, len(desk.queue)
    head = waiting = 0
    for cell in range(size):
        costs[cell] = desk.ends[cell]
        desk.marks[cell] = 1 if costs[cell] < _NO_WAY else 0
        queue[waiting] = cell
        waiting += desk.marks[cell]
    while waiting:
        cell = queue[head]
        head, waiting, desk.marks[cell] = head + 1 if head + 1 < size else 0, waiting - 1, 0
        for move in range(STAY):
            source = controls.neighbours[cell, (move + 2) % 4]
            if source == cell or costs[cell] + desk.entries[cell] >= costs[source]:
                continue
            cost = costs[cell] + _move_cost(
                controls, briefing, memory, desk, agent, stage, slip, source, move
            )
            if cost < costs[source]:
                costs[source] = cost
                if not desk.marks[source]:
                    queue[(head + waiting) % size] = source
                    waiting, desk.marks[source] = waiting + 1, 1


@inner
def _write(
    controls: Controls,
    briefing: Briefing,
    memory: Knowledge,
    desk: Desk,
    agent: int,
    stage: int,
    slip: float,
    values: Floats,
) -> None:
    costs = desk.costs[stage]
    for cell in range(len(costs)):
        site = memory.sites[agent, cell]
        for move in range(STAY, values.shape[1]):
            values[cell, move] = -3 * _NO_WAY
        if desk.ends[cell] < _NO_WAY:
            values[cell, briefing.deeds[stage, site] if briefing.asks[stage] else STAY] = -desk.ends[cell]
        for move in range(STAY):
            target = controls.neighbours[cell, move]
            if costs[cell] < _NO_WAY:
                cost = _move_cost(controls, briefing, memory, desk, agent, stage, slip, cell, move)
                values[cell, move] = -(cost + costs[target]) if target != cell else -2 * _NO_WAY
            else:  # With no way known it wanders, clear of what it knows to be harmful.
                site = memory.sites[agent, target]
                values[cell, move] = -_NO_WAY - (0.0 if site == UNKNOWN else briefing.tolls[stage, site])


@inner
def _level(costs: Floats) -> None:
    """For the stages before this one, only the differences between cells matter."""
    least = _NO_WAY
    for cost in costs:
        least = cost if cost < least else least
    for cell in range(len(costs)):
        costs[cell] = costs[cell] - least if costs[cell] - least < _HORIZON else _HORIZON
