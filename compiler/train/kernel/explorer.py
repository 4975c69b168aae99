"""The steps that the `explorer` learner takes in the grid, as a team.

This is frontier exploration (Yamauchi, 1997). In a *curious* episode each agent heads for the nearest cell in
doubt, and the task waits until none is left. So every door that the task opens is followed up. In other
episodes the agents act as they would in a test, and one explores only while it knows no way to any offer.

Moves are chosen by functions that are given no true `Terrain`, so they cannot read the map.
"""

from typing import NamedTuple

from .acting import ACTION, HAS_OFFERS, IS_STALE, OUTLOOK, Explorers, act, notice, rest, wake
from .grid import NOTHING, PIT, PLAIN, STAY, Terrain
from .hashing import mixed
from .jit import VERSION, Ints, entry, hot, inner
from .knowledge import STARTS, note_move, open_doors, see
from .rng import below
from .rules import FIRST_DOOR, RESTLESS, RUNNING, STATUS, WALL
from .team import Play, advance, begin
from .ways import CAREFUL, DETOUR, FATAL, entering, toll

# Columns of `Agenda.agents`.
BEARING = 0  # The direction that it tries first, so that no map is favoured.
CURIOSITY = 1  # The steps that are left of an excursion.
SATED = 2  # A hash of the open doors and the outlook under which it last found nothing in doubt.
ROUTE_LENGTH = 3
LEFT = 4  # The cell in which it began the step.
AGENDA = 5

# Those of `Agenda.episode`.
AGE = 0  # It is `NOTHING` before the first.
QUIET = 1  # Steps in a row in which nothing moved or changed.
IS_CURIOUS = 2
HAS_EXPLORED = 3  # Whether anyone has headed for a cell in doubt, since the last curious episode began.
DARING = 4  # Routes may cross tolls below it.
EPISODE = 5

_EXCURSION = 200  # Steps of exploring, after which an agent that was lost looks for a way again.
_SELDOM = 16  # After a curious episode with nothing to do, one in so many is curious.


class Agenda(NamedTuple):
    episode: Ints
    agents: Ints
    routes: Ints  # By agent: the cells still to pass, the next one last.
    parents: Ints  # By cell, during a search. Otherwise `NOTHING`.
    queue: Ints


@entry
def explore(
    team: Explorers,
    terrain: Terrain,
    play: Play,
    agenda: Agenda,
    limit: int,
    steps: int,
    _version: int = VERSION,
) -> None:
    rules, controls, knowledge, senses = team.rules, team.controls, team.knowledge, play.registers
    episode, door_count = agenda.episode, team.obstacles.doors.shape[1] - FIRST_DOOR
    for _ in range(steps):
        if (
            not 0 <= episode[AGE] < limit
            or senses[STATUS] != RUNNING
            or episode[QUIET] > 4 * team.executive.patience
        ):
            _begin_episode(team, terrain, play, agenda)
        doors, is_held = open_doors(senses, door_count), False
        for agent in range(rules.walkers):
            own, cell = agenda.agents[agent], play.cells[agent]
            own[LEFT], play.moves[agent] = cell, NOTHING
            notice(rules, team.obstacles, team.executive, senses, agent, cell)
            scene = mixed(team.executive.memories[agent, OUTLOOK] + 1, doors)
            if (episode[IS_CURIOUS] or own[CURIOSITY] > 0) and own[SATED] != scene:
                play.moves[agent] = _wander(team, agenda, senses, doors, agent, cell)
                own[SATED] = scene if play.moves[agent] == NOTHING else 0
                is_held = is_held or (episode[IS_CURIOUS] != 0 and play.moves[agent] != NOTHING)
        for agent in range(rules.walkers):
            if play.moves[agent] == NOTHING and is_held:
                play.moves[agent] = rest(team, senses, agent, play.cells[agent])
            elif play.moves[agent] == NOTHING:
                play.moves[agent] = act(team, senses, agent, play.cells[agent], 0.0, play.sums, play.dice)
                memory = team.executive.memories[agent]
                agenda.agents[agent, CURIOSITY] = (
                    _EXCURSION if memory[HAS_OFFERS] and not memory[ACTION] else 0
                )
        if senses[STATUS] == RUNNING:
            advance(rules, terrain, controls, play)
        episode[AGE], episode[QUIET] = episode[AGE] + 1, 0 if senses[RESTLESS] else episode[QUIET] + 1
        for agent in range(rules.walkers):
            left, cell = agenda.agents[agent, LEFT], play.cells[agent]
            note_move(controls, knowledge, doors, agent, left, play.moves[agent], cell, not rules.lockstep)
            if cell != left:
                see(controls, knowledge, agent, cell, terrain.gates[agent, cell], terrain.sites[agent, cell])
                episode[QUIET] = 0


@hot
def _begin_episode(team: Explorers, terrain: Terrain, play: Play, agenda: Agenda) -> None:
    episode = agenda.episode
    is_curious = (
        below(play.dice, (1 if episode[AGE] == NOTHING else 2) if episode[HAS_EXPLORED] else _SELDOM) == 0
    )
    episode[AGE] = episode[QUIET] = 0
    episode[IS_CURIOUS], episode[HAS_EXPLORED] = is_curious, 0 if is_curious else episode[HAS_EXPLORED]
    drawn = below(play.dice, 8)
    episode[DARING] = int(DETOUR if drawn < 3 else FATAL if drawn < 7 else 2 * FATAL)
    begin(team.rules, terrain, play)
    for agent in range(team.rules.walkers):
        own, cell = agenda.agents[agent], play.cells[agent]
        own[CURIOSITY] = own[SATED] = own[ROUTE_LENGTH] = 0
        see(
            team.controls, team.knowledge, agent, cell, terrain.gates[agent, cell], terrain.sites[agent, cell]
        )
        team.knowledge.tallies[agent, STARTS] += 0 if team.knowledge.starts[agent, cell] else 1
        team.knowledge.starts[agent, cell] += 1
        wake(team.executive, team.obstacles, agent, cell)


@inner
def _wander(team: Explorers, agenda: Agenda, senses: Ints, doors: int, agent: int, cell: int) -> int:
    """The next move towards a cell in doubt, or `NOTHING` if it can reach none."""
    own = agenda.agents[agent]
    own[CURIOSITY] -= 1
    team.executive.memories[agent, IS_STALE] = 1
    daring = 1  # At first, it sets nothing off on its way.
    while True:
        if own[ROUTE_LENGTH]:
            own[ROUTE_LENGTH] -= 1
            for move in range(STAY):
                if team.controls.neighbours[cell, move] == agenda.routes[agent, own[ROUTE_LENGTH]] != cell:
                    agenda.episode[HAS_EXPLORED] = 1
                    return move
        if not _search(team, agenda, senses, doors, agent, cell, daring):
            if daring > 1 or agenda.episode[DARING] == DETOUR:
                return NOTHING
            daring = agenda.episode[DARING]


@inner
def _search(
    team: Explorers, agenda: Agenda, senses: Ints, doors: int, agent: int, start: int, daring: int
) -> bool:
    """Breadth first, through open cells with a toll below `daring`. Leaves the route in the agenda."""
    rules, controls, knowledge = team.rules, team.controls, team.knowledge
    parents, queue = agenda.parents, agenda.queue
    parents[start], queue[0], head, tail, found = start, start, 0, 1, NOTHING
    while head < tail and found == NOTHING:
        source = queue[head]
        head += 1
        for turn in range(STAY):
            cell = int(controls.neighbours[source, (agenda.agents[agent, BEARING] + turn) % STAY])
            gate, site = knowledge.terrain.gates[agent, cell], knowledge.terrain.sites[agent, cell]
            is_in_doubt = gate == WALL and doors & ~knowledge.refusals[agent, cell] != 0
            if parents[cell] != NOTHING or site == PIT or not (is_in_doubt or senses[gate]):
                continue
            if (
                site == PLAIN
                or toll(rules, controls, team.obstacles, senses, site, entering(rules), NOTHING, CAREFUL)
                < daring
            ):
                parents[cell], queue[tail] = source, cell
                tail += 1
            if is_in_doubt:
                found = cell
                break
    length, cell = 0, found
    while cell != NOTHING and cell != start:
        agenda.routes[agent, length] = cell
        length, cell = length + 1, parents[cell]
    agenda.agents[agent, ROUTE_LENGTH] = length
    for index in range(tail):
        parents[queue[index]] = NOTHING
    return found != NOTHING
