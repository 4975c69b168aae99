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
from .jit import VERSION, Floats, Ints, entry, hot, inner
from .knowledge import Knowledge
from .rng import below, highest, softmax
from .rules import FIRST_DOOR, LAPS, RESTLESS, RUNNING, STATUS, Rules, digest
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
    Skills,
    Ways,
    entering,
    find_way,
    setting_of,
    toll,
)

# Columns of a stop. `END` is one cell of the action's place, or `NOTHING` for the nearest.
ACTION, END, MANNER = range(3)
# Those of `Crew.minds` go on: its itinerary, the stop to count from, the present one, and the way there;
REGION, NEXT, STOP, WAY, WAY_KEY = range(3, 8)
# whether it must choose again, whether its action is offered, whether any is, and whether it has hurried on;
IS_STALE, IS_DUE, HAS_OFFERS, HAS_HURRIED = range(8, 12)
# what it last saw; how long it has stood still, how often that was too long, and the door that it tries.
OUTLOOK, EFFECT, PROGRESS, LAST_CELL, IDLE, STALLS, DOOR, MIND = range(12, 20)

# Columns of a diary, whose rows are the deeds of an episode. They start with the stop's.
DOER, STEP, LAP, DIARY = range(3, 7)

_STAYING = HAZARD | ARRIVAL | TOGETHER  # What is set off by standing on its place.


class Crew(NamedTuple):
    itineraries: Ints  # By agent, region and stop.
    lengths: Ints  # By agent and region.
    regions: Ints  # By agent and the cell where it starts.
    outlooks: Ints  # By agent: the registers on which its choice depends.
    effects: Ints  # By action: the registers that it writes and its agent sees.
    minds: Ints  # By agent.
    patience: int


class Troupe(NamedTuple):
    """All that acting is given. It has no `Terrain` but the learnt one."""

    rules: Rules
    controls: Controls
    knowledge: Knowledge
    skills: Skills
    ways: Ways
    crew: Crew


@hot
def wake(crew: Crew, skills: Skills, agent: int, cell: int) -> None:
    mind = crew.minds[agent]
    mind[:] = 0
    mind[REGION], mind[LAST_CELL], mind[IS_STALE] = crew.regions[agent, cell], cell, 1
    mind[OUTLOOK] = mind[PROGRESS] = NOTHING
    _forget_doors(skills, agent)


@hot
def _forget_doors(skills: Skills, agent: int) -> None:
    for gate in range(FIRST_DOOR, skills.doors.shape[1]):
        if skills.doors[agent, gate] == SEEMS_SHUT:
            skills.doors[agent, gate] = SEEMS_OPEN


@hot
def notice(rules: Rules, skills: Skills, crew: Crew, senses: Ints, agent: int, cell: int) -> bool:
    """Takes in a step. Says whether the agent has done its action: one that had no effect is tried again."""
    mind, is_done = crew.minds[agent], False
    has_moved, mind[LAST_CELL] = cell != mind[LAST_CELL], cell
    if mind[DOOR] and skills.doors[agent, mind[DOOR]] == (SEEMS_SHUT if has_moved else SEEMS_OPEN):
        skills.doors[agent, mind[DOOR]], mind[IS_STALE] = SEEMS_OPEN if has_moved else SEEMS_SHUT, 1
    mind[IDLE] += 0 if has_moved else mind[HAS_OFFERS]
    if senses[RESTLESS]:
        outlook, progress = digest(senses, crew.outlooks[agent]), senses[rules.progress_at + agent]
        if outlook != mind[OUTLOOK]:
            mind[OUTLOOK], mind[IS_STALE] = outlook, 1
            _forget_doors(skills, agent)
        if progress != mind[PROGRESS]:
            mind[STALLS] = 1 if mind[STALLS] and progress > mind[PROGRESS] else 0
            mind[PROGRESS], mind[IDLE] = progress, 0
        if mind[IS_DUE]:
            action, effect = mind[ACTION], digest(senses, crew.effects[mind[ACTION]])
            has_effect = effect != mind[EFFECT] or not senses[rules.offers_at + action]
            is_done, mind[EFFECT] = has_effect and senses[rules.chosen_at + agent] == action, effect
    if is_done:
        mind[NEXT] = mind[NEXT] if mind[STOP] == NOTHING else mind[STOP] + 1
        mind[IS_STALE], mind[IDLE], mind[HAS_HURRIED] = 1, 0, 0
    elif mind[IDLE] > crew.patience << (mind[STALLS] // 2):
        mind[IS_STALE], mind[IDLE], mind[STALLS] = 1, 0, mind[STALLS] + 1
        _forget_doors(skills, agent)
    return is_done


@hot
def act(team: Troupe, senses: Ints, agent: int, cell: int, sharpness: float, sums: Floats, dice: Ints) -> int:
    """The agent's move. With a sharpness of 0 it takes the best."""
    rules, controls, knowledge, skills, ways, crew = team
    mind = crew.minds[agent]
    if mind[IS_STALE] or (mind[ACTION] and ways.keys[mind[WAY]] != mind[WAY_KEY]):
        _choose(team, senses, agent, cell, dice)
    mind[DOOR], move = 0, STAY
    if mind[ACTION]:
        values = ways.values[mind[WAY], cell]
        move = softmax(values, STAY + 1, sharpness, sums, dice) if sharpness else _best(values)
    if move < STAY:
        target = controls.neighbours[cell, move]
        gate, site = knowledge.terrain.gates[agent, target], knowledge.terrain.sites[agent, target]
        is_clear = True
        if site != PLAIN:
            wanted = mind[ACTION] if mind[IS_DUE] else NOTHING
            price = toll(rules, controls, skills, senses, site, entering(rules), wanted, mind[MANNER] & BOLD)
            is_clear = not price or (mind[IS_DUE] != 0 and (price < FATAL or mind[MANNER] & BOLD != 0))
        if gate >= FIRST_DOOR and skills.doors[agent, gate] == SEEN:
            is_clear = is_clear and senses[gate] != 0
        elif gate >= FIRST_DOOR and is_clear:  # Under lockstep, nothing can open it while the agent walks.
            is_clear = not rules.lockstep or skills.doors[agent, gate] == SEEMS_OPEN or below(dice, 2) == 0
            mind[DOOR] = gate if is_clear else 0
        if is_clear:
            return move
    elif mind[IS_DUE]:
        trigger = controls.triggers[mind[ACTION]]
        if trigger == TOGETHER and mind[MANNER] & HASTY and not mind[HAS_HURRIED]:
            return _hurry_on(team, senses, agent, cell)
        while trigger >> (move + 1):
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
def rest(team: Troupe, senses: Ints, agent: int, cell: int) -> int:
    """It stays, unless that would set off what is not offered and a neighbouring cell is better."""
    site = team.knowledge.terrain.sites[agent, cell]
    is_calm = site == PLAIN or not toll(
        team.rules, team.controls, team.skills, senses, site, _STAYING, NOTHING, 0
    )
    return STAY if is_calm else _step_aside(team, senses, agent, cell)


@inner
def _step_aside(team: Troupe, senses: Ints, agent: int, cell: int) -> int:
    rules, controls, knowledge, skills = team.rules, team.controls, team.knowledge, team.skills
    best, least = STAY, NO_WAY
    for move in range(STAY, -1, -1):
        target = cell if move == STAY else controls.neighbours[cell, move]
        if move == STAY or not knowledge.terrain.gates[agent, target]:
            site = knowledge.terrain.sites[agent, target]
            price = toll(rules, controls, skills, senses, site, _STAYING, NOTHING, 0)
            if price < least:
                best, least = move, price
    return best


@inner
def _hurry_on(team: Troupe, senses: Ints, agent: int, cell: int) -> int:
    mind = team.crew.minds[agent]
    mind[HAS_HURRIED] = 1
    following = (mind[STOP] + 1) % team.crew.lengths[agent, mind[REGION]]
    stop = team.crew.itineraries[agent, mind[REGION], following]
    way = _way(team, senses, agent, stop[ACTION], stop[END], stop[MANNER])
    return _best(team.ways.values[way, cell])


@hot
def _way(team: Troupe, senses: Ints, agent: int, action: int, end: int, manner: int) -> int:
    rules, controls, knowledge, skills, ways, _ = team
    setting = setting_of(rules, controls, knowledge, skills, senses, agent, manner)
    return find_way(rules, controls, knowledge, skills, ways, senses, agent, setting, action, end, manner)


@hot
def _choose(team: Troupe, senses: Ints, agent: int, cell: int, dice: Ints) -> None:
    rules, crew = team.rules, team.crew
    mind, wait = crew.minds[agent], rules.waits[agent]
    stops, length = crew.itineraries[agent, mind[REGION]], crew.lengths[agent, mind[REGION]]
    mind[IS_STALE] = mind[HAS_OFFERS] = 0
    for action in range(wait + 1, rules.waits[agent + 1]):
        mind[HAS_OFFERS] |= 1 if senses[rules.offers_at + action] else 0
    forced = _any_offer(team, senses, agent, cell, dice) if mind[STALLS] else 0
    may_wait = not forced and (not rules.lockstep or senses[rules.offers_at + wait] != 0)
    for turn in range(mind[NEXT], mind[NEXT] + length):
        action, end, manner = (
            stops[turn % length, ACTION],
            stops[turn % length, END],
            stops[turn % length, MANNER],
        )
        is_offered = senses[rules.offers_at + action] != 0 and forced in (0, action)
        is_awaited = manner & PATIENT != 0 or not (mind[HAS_OFFERS] or rules.lockstep)
        is_ahead = turn < length or not rules.finishing
        if (is_offered or (may_wait and is_awaited and is_ahead)) and _aim(
            team, senses, agent, cell, action, end, manner
        ):
            mind[STOP] = turn % length
            return
    mind[STOP], mind[ACTION], mind[IS_DUE] = NOTHING, 0, 0
    if mind[HAS_OFFERS]:
        action = forced or _any_offer(team, senses, agent, cell, dice)
        if action and action != wait:
            _aim(team, senses, agent, cell, action, NOTHING, 0)


@hot
def _aim(team: Troupe, senses: Ints, agent: int, cell: int, action: int, end: int, manner: int) -> bool:
    """Makes a stop the agent's aim, if it knows a way there."""
    if not team.knowledge.placed[action]:
        return False
    mind, way = team.crew.minds[agent], _way(team, senses, agent, action, end, manner)
    mind[ACTION], mind[END], mind[MANNER], mind[WAY], mind[WAY_KEY] = (
        action,
        end,
        manner,
        way,
        team.ways.keys[way],
    )
    mind[IS_DUE], mind[EFFECT] = (
        senses[team.rules.offers_at + action],
        digest(senses, team.crew.effects[action]),
    )
    return highest(team.ways.values[way, cell], STAY + 1) > -NO_WAY


@inner
def _any_offer(team: Troupe, senses: Ints, agent: int, cell: int, dice: Ints) -> int:
    """The nearest that it can do alone, or else the first joint one; after a stall, the first; later, any."""
    rules, controls, knowledge, skills, ways, crew = team
    wait, stalls = rules.waits[agent], crew.minds[agent, STALLS]
    if senses[rules.offers_at + wait] == 1:
        return wait
    setting = setting_of(rules, controls, knowledge, skills, senses, agent, 0)
    chosen, least = 0, NO_WAY
    for action in range(wait + 1, rules.waits[agent + 1]):
        place = senses[rules.offers_at + action]
        if place and knowledge.placed[action]:
            way = find_way(
                rules, controls, knowledge, skills, ways, senses, agent, setting, action, NOTHING, 0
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
    team: Troupe,
    terrain: Terrain,
    play: Play,
    sharpness: float,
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
        wake(team.crew, team.skills, agent, play.cells[agent])
    lap = registers[LAPS]
    for step in range(limit + 1):
        record(play, step, film)
        for agent in range(rules.walkers):
            mind = team.crew.minds[agent]
            if notice(rules, team.skills, team.crew, registers, agent, play.cells[agent]) and deeds < len(
                diary
            ):
                row = diary[deeds]
                row[ACTION], row[END], row[MANNER] = mind[ACTION], mind[END], mind[MANNER]
                row[DOER], row[STEP], row[LAP] = agent, step, lap
                deeds += 1
        while lap < registers[LAPS] and lap < len(laps):
            laps[lap], lap = step, lap + 1
        if registers[STATUS] != RUNNING or step == limit or 0 < len(laps) <= lap:
            return step, deeds
        for agent in range(rules.walkers):
            play.moves[agent] = act(
                team, registers, agent, play.cells[agent], sharpness, play.sums, play.dice
            )
        advance(rules, terrain, team.controls, play)
    return limit, deeds


@entry
def way_to(team: Troupe, senses: Ints, agent: int, stop: Ints, _version: int = VERSION) -> int:
    return _way(team, senses, agent, stop[ACTION], stop[END], stop[MANNER])
