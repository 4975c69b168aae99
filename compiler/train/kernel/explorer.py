"""The training of the `explorer` learner: each agent, alone, goes where it has most to learn.

This is frontier exploration (Yamauchi, 1997) in each stage. Until the agent knows a way to
do what the stage asks, it heads for the nearest cell in doubt. After that it spends every other visit
exploring, and the rest following its plan, which is how it meets a door that is shut in that stage alone.

`_choose` and all that it calls are given no `Terrain`, so they cannot read the map.
"""

from typing import NamedTuple

from .grid import NOTHING, STAY, Controls, Terrain, walk
from .jit import VERSION, Floats, Ints, entry, inner
from .knowledge import (
    BEARING,
    CURIOSITY,
    IDLE,
    LAST_STAGE,
    ROUTE_LENGTH,
    STALE,
    UNKNOWN,
    Briefing,
    Knowledge,
    note_move,
    see,
    seems_open,
)
from .policy import Policy, stage_of
from .rng import below, highest
from .solo import IS_OVER, STATE, Solo, Trainees, react, start_alone

# Columns of `Agenda.stages`. `DUE` is the next visit that explores; `RIGOUR` is explained in `_is_in_doubt`.
VISITS, DUE, RIGOUR = range(3)

FATAL = 1000.0  # The toll of a failure.

_EXCURSION = 200  # Steps of exploring in one visit, when it could already go on.
_PATIENCE = 150  # Steps of waiting, after which another episode is likelier to teach something.
_THOROUGH = 2  # The rigour at which it stops exploring, unless it is stuck.
_PLACE = -1  # In place of a rigour: the search is for the asked action's place.


class Agenda(NamedTuple):
    stages: Ints
    routes: Ints  # By agent: the cells still to pass, the next one last.
    parents: Ints  # By cell, during a search. Otherwise `NOTHING`.
    queue: Ints


@entry
def train_explorers(
    solo: Solo,
    terrain: Terrain,
    controls: Controls,
    trainees: Trainees,
    briefing: Briefing,
    memory: Knowledge,
    agenda: Agenda,
    policy: Policy,
    limit: int,
    steps: int,
    _version: int = VERSION,
) -> int:
    """Gives the number of moves made. An agent starts again as soon as its own episode is over."""
    moves, dice = 0, trainees.dice
    for agent in range(len(trainees.cells)):
        own = memory.agents[agent]
        for _ in range(steps):
            is_over = solo.situations[trainees.situations[agent], IS_OVER]
            if is_over or trainees.ages[agent] == limit or own[IDLE] == _PATIENCE:
                start_alone(solo, terrain, trainees, agent)
                own[LAST_STAGE], own[IDLE] = NOTHING, 0
            situation, cell = trainees.situations[agent], trainees.cells[agent]
            left, senses = terrain.sites[agent, cell], solo.senses[situation]
            see(briefing, memory, agent, cell, left)
            if solo.situations[situation, IS_OVER]:
                continue
            stage = stage_of(policy, senses, solo.waits, agent, solo.situations[situation, STATE])
            values = policy.values[stage, cell]
            move = _choose(controls, briefing, memory, agenda, values, agent, stage, cell, dice)
            target = walk(terrain, controls, solo.lockstep, senses, agent, cell, move, dice)
            reached = terrain.sites[agent, target]
            note_move(controls, memory, agent, stage, cell, move, target)
            see(briefing, memory, agent, target, reached)
            trainees.situations[agent] = react(solo, controls, situation, agent, left, reached, move, dice)
            trainees.cells[agent] = target
            trainees.ages[agent] += 1
            own[IDLE] = 0 if briefing.asks[stage] else own[IDLE] + 1
            moves += 1
    return moves


@inner
def _choose(
    controls: Controls,
    briefing: Briefing,
    memory: Knowledge,
    agenda: Agenda,
    values: Floats,
    agent: int,
    stage: int,
    cell: int,
    dice: Ints,
) -> int:
    own, visit = memory.agents[agent], agenda.stages[stage]
    _begin_visit(own, visit, stage)
    if not briefing.asks[stage]:
        return STAY if own[STALE] else _best_move(values, controls.moves[agent])
    own[CURIOSITY] -= 1
    deed = briefing.deeds[stage, memory.sites[agent, cell]]
    daring, seeks_place = 1.0, memory.has_place[stage] != 0
    while True:  # Each turn that finds no route asks for less, or dares more.
        move = _follow_route(controls, memory, agenda, agent, cell)
        if move != NOTHING:
            return move
        is_dutiful = own[CURIOSITY] <= 0
        if is_dutiful and deed != NOTHING:
            return deed
        if is_dutiful and not own[STALE] and highest(values, STAY) > -FATAL:
            return _best_move(values, controls.moves[agent])
        rigour = _PLACE if is_dutiful and seeks_place else visit[RIGOUR]
        if _search(controls, briefing, memory, agenda, agent, stage, cell, daring, rigour):
            continue
        if rigour == _PLACE:
            seeks_place = False
        elif rigour < _THOROUGH:
            visit[RIGOUR] += 1
        elif not is_dutiful:
            own[CURIOSITY], visit[DUE] = 0, 2 * visit[VISITS]
        elif daring < FATAL:
            daring, seeks_place = FATAL, memory.has_place[stage] != 0
        else:
            visit[RIGOUR] += 1
            return below(dice, STAY)


@inner
def _begin_visit(own: Ints, visit: Ints, stage: int) -> None:
    if own[LAST_STAGE] != stage:
        visit[VISITS] += 1
        own[LAST_STAGE], own[ROUTE_LENGTH], own[CURIOSITY] = stage, 0, 0
        if visit[VISITS] > visit[DUE] and visit[VISITS] > 1:
            own[CURIOSITY], visit[DUE] = _EXCURSION, visit[VISITS] + 1


@inner
def _best_move(values: Floats, count: int) -> int:
    best = STAY
    for move in range(count):
        best = move if values[move] > values[best] else best
    return best


@inner
def _is_in_doubt(memory: Knowledge, agent: int, stage: int, cell: int, rigour: int) -> bool:
    """At first, a cell that it never tried. Next, one that refused it in other stages: it may be a door.

    From a rigour of 2, any that it has neither entered in this stage nor tried so many times.
    """
    if memory.entered[stage, cell]:
        return False
    if memory.sites[agent, cell] == UNKNOWN and not memory.refusals[agent, cell]:
        return True
    return memory.refused[stage, cell] < rigour and (rigour > 1 or memory.refusals[agent, cell] > 0)


@inner
def _search(
    controls: Controls,
    briefing: Briefing,
    memory: Knowledge,
    agenda: Agenda,
    agent: int,
    stage: int,
    start: int,
    daring: float,
    rigour: int,
) -> bool:
    """Breadth first, through cells with a toll below `daring`. Leaves the route in the agenda."""
    parents, queue = agenda.parents, agenda.queue
    parents[start], queue[0], head, tail, found = start, start, 0, 1, NOTHING
    while head < tail and found == NOTHING:
        source = queue[head]
        head += 1
        for turn in range(STAY):
            cell = int(controls.neighbours[source, (memory.agents[agent, BEARING] + turn) % STAY])
            site = memory.sites[agent, cell]
            if parents[cell] != NOTHING or (site != UNKNOWN and briefing.tolls[stage, site] >= daring):
                continue
            is_open = seems_open(memory, agent, stage, cell)
            is_place = is_open and briefing.deeds[stage, site] != NOTHING
            wanted = is_place if rigour == _PLACE else _is_in_doubt(memory, agent, stage, cell, rigour)
            if wanted or (is_open and not is_place):
                parents[cell], queue[tail] = source, cell
                tail += 1
            if wanted:
                found = cell
                break
    length, cell = 0, found
    while cell != NOTHING and cell != start:
        agenda.routes[agent, length] = cell
        length, cell = length + 1, parents[cell]
    memory.agents[agent, ROUTE_LENGTH] = length
    for index in range(tail):
        parents[queue[index]] = NOTHING
    return found != NOTHING


@inner
def _follow_route(controls: Controls, memory: Knowledge, agenda: Agenda, agent: int, cell: int) -> int:
    """The next move, or `NOTHING` once the route has ended or the agent has been put off it."""
    own = memory.agents[agent]
    if own[ROUTE_LENGTH]:
        own[ROUTE_LENGTH] -= 1
        for move in range(STAY):
            if controls.neighbours[cell, move] == agenda.routes[agent, own[ROUTE_LENGTH]] != cell:
                return move
        own[ROUTE_LENGTH] = 0
    return NOTHING
