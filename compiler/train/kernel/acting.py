"""How a trained explorer acts. It reads only its own cell, its view, its machine, and what it has learnt.

Each agent has an *itinerary*: a ring of *stops*, each an action and a manner of going there. It heads for
the first stop that is offered, counting from the one after the last that it did. If none is, it takes the
nearest offer. With no offer, it goes to its next stop and waits there. Two manners time a stop:

- `PATIENT`: it goes there before the stop is offered, even if other things are.
- `HASTY`: on reaching the place of a joint action it walks straight on, as its partners should be there.

An agent that has stood still for too long takes its first offer, as partners that do so agree. If that does
not help either, it draws one.
"""

from typing import NamedTuple

from .grid import ARRIVAL, HAZARD, NOTHING, PLAIN, STAY, TOGETHER, Controls, Terrain
from .hashing import digest
from .jit import VERSION, Floats, Ints, entry, hot, inner
from .knowledge import Knowledge
from .policy import highest, softmax
from .rng import below
from .rules import FIRST_DOOR, LAPS, RESTLESS, RUNNING, STATUS, Rules
from .team import Play, advance, begin, record
from .ways import (
    BOLD,
    FATAL,
    HASTY,
    NO_WAY,
    PATIENT,
    SEEMS_OPEN,
    SEEMS_SHUT,
    SEEN,
    Obstacles,
    Ways,
    entering,
    find_way,
    setting_of,
    toll,
)

# Columns of a stop. `END` is one cell of the action's place, or `NOTHING` for the nearest.
ACTION, END, MANNER = range(3)

# Columns of `Executive.memories`. They start with those of the stop that the agent is heading for.
REGION = 3  # Which of its itineraries it follows.
NEXT, STOP = 4, 5  # The stop to count from, and the present one, which is `NOTHING` off the itinerary.
WAY, WAY_KEY = 6, 7  # The way there. If its key has changed, another has taken its room.
IS_STALE = 8  # It must choose again.
IS_DUE, HAS_OFFERS = 9, 10  # Whether its action is offered, and whether any is.
HAS_HURRIED = 11  # It has walked on from this stop once already.
OUTLOOK, EFFECT, PROGRESS, LAST_CELL = range(12, 16)  # As it last saw them. The first two are digests.
IDLE, STALLS = 16, 17  # How long it has stood still, and how often that was too long.
DOOR = 18  # The gate that its last move tried without seeing whether it is open, or 0.
MEMORY = 19

# Columns of a diary, whose rows are the deeds of an episode. They start with the stop's.
DOER, STEP, LAP, DIARY = range(3, 7)

_STAYING = HAZARD | ARRIVAL | TOGETHER  # What is set off by standing on its place.


class Executive(NamedTuple):
    """The plan, and how far each agent has come with it."""

    itineraries: Ints  # By agent, region and stop.
    lengths: Ints  # By agent and region.
    regions: Ints  # By agent and the cell where it starts.
    outlooks: Ints  # By agent: the registers on which its choice depends.
    effects: Ints  # By action: the registers that it writes and its agent sees.
    memories: Ints  # By agent.
    patience: int  # The steps that an agent stands still before it tries something else.


class Explorers(NamedTuple):
    """All that acting is given. It has no `Terrain` but the learnt one."""

    rules: Rules
    controls: Controls
    knowledge: Knowledge
    obstacles: Obstacles
    ways: Ways
    executive: Executive


@hot
def wake(executive: Executive, obstacles: Obstacles, agent: int, cell: int) -> None:
    """Begins the agent's episode."""
    memory = executive.memories[agent]
    memory[:] = 0
    memory[REGION], memory[LAST_CELL], memory[IS_STALE] = executive.regions[agent, cell], cell, 1
    memory[OUTLOOK] = memory[PROGRESS] = NOTHING
    _forget_doors(obstacles, agent)


@hot
def _forget_doors(obstacles: Obstacles, agent: int) -> None:
    for gate in range(FIRST_DOOR, obstacles.doors.shape[1]):
        if obstacles.doors[agent, gate] == SEEMS_SHUT:
            obstacles.doors[agent, gate] = SEEMS_OPEN


@hot
def notice(
    rules: Rules, obstacles: Obstacles, executive: Executive, senses: Ints, agent: int, cell: int
) -> bool:
    """Takes in a step. Says whether the agent has done its action: one that had no effect is tried again."""
    memory, is_done = executive.memories[agent], False
    has_moved, memory[LAST_CELL] = cell != memory[LAST_CELL], cell
    if memory[DOOR] and obstacles.doors[agent, memory[DOOR]] == (SEEMS_SHUT if has_moved else SEEMS_OPEN):
        obstacles.doors[agent, memory[DOOR]], memory[IS_STALE] = SEEMS_OPEN if has_moved else SEEMS_SHUT, 1
    memory[IDLE] += 0 if has_moved else memory[HAS_OFFERS]
    if senses[RESTLESS]:
        outlook, progress = digest(senses, executive.outlooks[agent]), senses[rules.progress_at + agent]
        if outlook != memory[OUTLOOK]:
            memory[OUTLOOK], memory[IS_STALE] = outlook, 1
            _forget_doors(obstacles, agent)
        if progress != memory[PROGRESS]:
            memory[STALLS] = 1 if memory[STALLS] and progress > memory[PROGRESS] else 0
            memory[PROGRESS], memory[IDLE] = progress, 0
        if memory[IS_DUE]:
            action, effect = memory[ACTION], digest(senses, executive.effects[memory[ACTION]])
            has_effect = effect != memory[EFFECT] or not senses[rules.offers_at + action]
            is_done, memory[EFFECT] = has_effect and senses[rules.chosen_at + agent] == action, effect
    if is_done:
        memory[NEXT] = memory[NEXT] if memory[STOP] == NOTHING else memory[STOP] + 1
        memory[IS_STALE], memory[IDLE], memory[HAS_HURRIED] = 1, 0, 0
    elif memory[IDLE] > executive.patience << (memory[STALLS] // 2):
        memory[IS_STALE], memory[IDLE], memory[STALLS] = 1, 0, memory[STALLS] + 1
        _forget_doors(obstacles, agent)
    return is_done


@hot
def act(team: Explorers, senses: Ints, agent: int, cell: int, beta: float, sums: Floats, dice: Ints) -> int:
    """The agent's move. With a beta of 0 it takes the best."""
    rules, controls, knowledge, obstacles, ways, executive = team
    memory = executive.memories[agent]
    if memory[IS_STALE] or (memory[ACTION] and ways.keys[memory[WAY]] != memory[WAY_KEY]):
        _choose(team, senses, agent, cell, dice)
    memory[DOOR], move = 0, STAY
    if memory[ACTION]:
        values = ways.values[memory[WAY], cell]
        move = softmax(values, STAY + 1, beta, sums, dice) if beta else _best(values)
    if move < STAY:
        target = controls.neighbours[cell, move]
        gate, site = knowledge.terrain.gates[agent, target], knowledge.terrain.sites[agent, target]
        is_clear = True
        if site != PLAIN:
            wanted = memory[ACTION] if memory[IS_DUE] else NOTHING
            price = toll(
                rules, controls, obstacles, senses, site, entering(rules), wanted, memory[MANNER] & BOLD
            )
            is_clear = not price or (memory[IS_DUE] != 0 and (price < FATAL or memory[MANNER] & BOLD != 0))
        if gate >= FIRST_DOOR and obstacles.doors[agent, gate] == SEEN:
            is_clear = is_clear and senses[gate] != 0
        elif gate >= FIRST_DOOR and is_clear:  # Under lockstep, nothing can open it while the agent walks.
            is_clear = not rules.lockstep or obstacles.doors[agent, gate] == SEEMS_OPEN or below(dice, 2) == 0
            memory[DOOR] = gate if is_clear else 0
        if is_clear:
            return move
    elif memory[IS_DUE]:
        trigger = controls.triggers[memory[ACTION]]
        if trigger == TOGETHER and memory[MANNER] & HASTY and not memory[HAS_HURRIED]:
            return _hurry_on(team, senses, agent, cell)
        while trigger >> (move + 1):  # From `STAY` up to a chosen action's own move.
            move += 1
        return move
    return rest(team, senses, agent, cell)


@hot
def _best(values: Floats) -> int:
    best = STAY
    for move in range(STAY):
        best = move if values[move] > values[best] else best
    return best


@hot
def rest(team: Explorers, senses: Ints, agent: int, cell: int) -> int:
    """It stays, unless that would set off what is not offered and a neighbouring cell is better."""
    site = team.knowledge.terrain.sites[agent, cell]
    is_calm = site == PLAIN or not toll(
        team.rules, team.controls, team.obstacles, senses, site, _STAYING, NOTHING, 0
    )
    return STAY if is_calm else _step_aside(team, senses, agent, cell)


@inner
def _step_aside(team: Explorers, senses: Ints, agent: int, cell: int) -> int:
    rules, controls, knowledge, obstacles = team.rules, team.controls, team.knowledge, team.obstacles
    best, least = STAY, NO_WAY
    for move in range(STAY, -1, -1):
        target = cell if move == STAY else controls.neighbours[cell, move]
        if move == STAY or not knowledge.terrain.gates[agent, target]:
            site = knowledge.terrain.sites[agent, target]
            price = toll(rules, controls, obstacles, senses, site, _STAYING, NOTHING, 0)
            if price < least:
                best, least = move, price
    return best


@inner
def _hurry_on(team: Explorers, senses: Ints, agent: int, cell: int) -> int:
    memory = team.executive.memories[agent]
    memory[HAS_HURRIED] = 1
    following = (memory[STOP] + 1) % team.executive.lengths[agent, memory[REGION]]
    stop = team.executive.itineraries[agent, memory[REGION], following]
    way = _way(team, senses, agent, stop[ACTION], stop[END], stop[MANNER])
    return _best(team.ways.values[way, cell])


@hot
def _way(team: Explorers, senses: Ints, agent: int, action: int, end: int, manner: int) -> int:
    rules, controls, knowledge, obstacles, ways, _ = team
    setting = setting_of(rules, controls, knowledge, obstacles, senses, agent, manner)
    return find_way(rules, controls, knowledge, obstacles, ways, senses, agent, setting, action, end, manner)


@hot
def _choose(team: Explorers, senses: Ints, agent: int, cell: int, dice: Ints) -> None:
    rules, executive = team.rules, team.executive
    memory, wait = executive.memories[agent], rules.waits[agent]
    stops, length = executive.itineraries[agent, memory[REGION]], executive.lengths[agent, memory[REGION]]
    memory[IS_STALE] = memory[HAS_OFFERS] = 0
    for action in range(wait + 1, rules.waits[agent + 1]):
        memory[HAS_OFFERS] |= 1 if senses[rules.offers_at + action] else 0
    forced = _any_offer(team, senses, agent, cell, dice) if memory[STALLS] else 0
    may_wait = not forced and (not rules.lockstep or senses[rules.offers_at + wait] != 0)
    for turn in range(memory[NEXT], memory[NEXT] + length):
        stop = stops[turn % length]
        action, end, manner = stop[ACTION], stop[END], stop[MANNER]
        is_offered = senses[rules.offers_at + action] != 0 and forced in (0, action)
        is_awaited = manner & PATIENT != 0 or not (memory[HAS_OFFERS] or rules.lockstep)
        is_ahead = turn < length or not rules.finishing
        is_wanted = is_offered or (may_wait and is_awaited and is_ahead)
        if is_wanted and _aim(team, senses, agent, cell, action, end, manner):
            memory[STOP] = turn % length
            return
    memory[STOP], memory[ACTION], memory[IS_DUE] = NOTHING, 0, 0
    if memory[HAS_OFFERS]:
        action = forced or _any_offer(team, senses, agent, cell, dice)
        if action and action != wait:
            _aim(team, senses, agent, cell, action, NOTHING, 0)


@hot
def _aim(team: Explorers, senses: Ints, agent: int, cell: int, action: int, end: int, manner: int) -> bool:
    """Makes a stop the agent's aim, if it knows a way there."""
    if not team.knowledge.placed[action]:
        return False
    memory, way = team.executive.memories[agent], _way(team, senses, agent, action, end, manner)
    memory[ACTION], memory[END], memory[MANNER] = action, end, manner
    memory[WAY], memory[WAY_KEY] = way, team.ways.keys[way]
    memory[IS_DUE] = senses[team.rules.offers_at + action]
    memory[EFFECT] = digest(senses, team.executive.effects[action])
    return highest(team.ways.values[way, cell], STAY + 1) > -NO_WAY


@inner
def _any_offer(team: Explorers, senses: Ints, agent: int, cell: int, dice: Ints) -> int:
    """The nearest that it can do alone, or else the first joint one; after a stall, the first; later, any."""
    rules, controls, knowledge, obstacles, ways, executive = team
    wait, stalls = rules.waits[agent], executive.memories[agent, STALLS]
    if senses[rules.offers_at + wait] == 1:
        return wait
    setting = setting_of(rules, controls, knowledge, obstacles, senses, agent, 0)
    chosen, least = 0, NO_WAY
    for action in range(wait + 1, rules.waits[agent + 1]):
        place = senses[rules.offers_at + action]
        if place and knowledge.placed[action]:
            way = find_way(
                rules, controls, knowledge, obstacles, ways, senses, agent, setting, action, NOTHING, 0
            )
            cost = -highest(ways.values[way, cell], STAY + 1)
            if cost < NO_WAY and stalls:
                cost = place if stalls % 2 else below(dice, 1000)
            elif cost < NO_WAY and controls.triggers[action] == TOGETHER:
                cost = NO_WAY / 2 + place
            if cost < least:
                chosen, least = action, cost
    return chosen


@entry
def play_out(
    team: Explorers,
    terrain: Terrain,
    play: Play,
    beta: float,
    limit: int,
    laps: Ints,
    diary: Ints,
    film: Ints,
    _version: int = VERSION,
) -> tuple[int, int]:
    """One episode on the true map or a learnt one. Gives its length, and the number of rows in the diary.

    `laps` gets the step that ends each lap. If it has any room, the episode ends when that is used up.
    """
    rules, registers, deeds = team.rules, play.registers, 0
    begin(rules, terrain, play)
    for agent in range(rules.walkers):
        wake(team.executive, team.obstacles, agent, play.cells[agent])
    lap = registers[LAPS]
    for step in range(limit + 1):
        record(play, step, film)
        for agent in range(rules.walkers):
            is_done = notice(rules, team.obstacles, team.executive, registers, agent, play.cells[agent])
            if is_done and deeds < len(diary):
                memory = team.executive.memories[agent]
                row = diary[deeds]
                row[ACTION], row[END], row[MANNER] = memory[ACTION], memory[END], memory[MANNER]
                row[DOER], row[STEP], row[LAP] = agent, step, lap
                deeds += 1
        while lap < registers[LAPS] and lap < len(laps):
            laps[lap], lap = step, lap + 1
        if registers[STATUS] != RUNNING or step == limit or 0 < len(laps) <= lap:
            return step, deeds
        for agent in range(rules.walkers):
            play.moves[agent] = act(team, registers, agent, play.cells[agent], beta, play.sums, play.dice)
        advance(rules, terrain, team.controls, play)
    return limit, deeds


@entry
def way_to(team: Explorers, senses: Ints, agent: int, stop: Ints, _version: int = VERSION) -> int:
    return _way(team, senses, agent, stop[ACTION], stop[END], stop[MANNER])
