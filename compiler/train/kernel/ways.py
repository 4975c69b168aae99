"""An agent's way to an action: the value of each move in each cell, over the map that it has learnt.

A way is a shortest path with a toll on each cell where something unwanted would happen, and a slip is charged
for the cell that it would enter. It depends on the machine only through which actions are to be avoided, so
one way serves in every state, as an option does in hierarchical learning (Sutton, Precup and Singh, 1999).
Ways are worked out when first needed, and then kept under a key.
"""

from typing import NamedTuple

from .grid import ARRIVAL, HAZARD, NOTHING, PIT, PLAIN, STAY, Controls
from .hashing import mixed
from .jit import Floats, Ints, hot, inner
from .knowledge import FOUND, Knowledge
from .rules import FIRST_DOOR, WALL, Rules

# The bits of a *manner*. By default an agent avoids the places of actions that are enabled but not offered,
# goes round the doors that it sees shut, and tries those that it cannot see.
CAREFUL = 1  # It also avoids the places of its other offers.
BOLD = 2  # It avoids only places that are fatal, and dares even those if there is no other way.
HOPEFUL = 4  # It counts on every door opening.
WARY = 8  # It counts on no door that it cannot see.
PATIENT, HASTY = 16, 32  # See `acting.py`.

SEEN, SEEMS_OPEN, SEEMS_SHUT = range(3)  # What `Obstacles.doors` holds.

NO_WAY = 1e9
FATAL, SHUT, DETOUR = 1000.0, 500.0, 100.0  # Tolls, in steps.
_SHY = 1e-3  # Of two ways that are equally long, it takes the one over fewer places.


class Obstacles(NamedTuple):
    """With the knowledge, what ways depend on."""

    fatal: Ints  # By action: whether it can fail a machine when done unasked.
    doors: Ints  # By agent and gate.


class Ways(NamedTuple):
    values: Floats  # By way, cell and move up to `STAY`: the cost with a minus sign. `STAY` is 0 at the end.
    keys: Ints  # By way. The last entry counts the ways.
    slots: Ints  # A hash table of ways plus 1, with a power of two as its size.
    costs: Floats  # The rest is room for one search, by cell: the cost from there,
    tolls: Floats  # and that of entering.
    queue: Ints
    is_queued: Ints


@hot
def _toll_of(rules: Rules, obstacles: Obstacles, senses: Ints, action: int, manner: int) -> float:
    if not senses[action]:
        return 0.0
    if senses[rules.offers_at + action]:
        return DETOUR if manner & CAREFUL else 0.0
    return FATAL if obstacles.fatal[action] else 0.0 if manner & BOLD else DETOUR


@hot
def entering(rules: Rules) -> int:
    """The triggers of the actions that happen to an agent that walks onto their place."""
    return HAZARD if rules.lockstep else HAZARD | ARRIVAL


@hot
def toll(
    rules: Rules,
    controls: Controls,
    obstacles: Obstacles,
    senses: Ints,
    site: int,
    triggers: int,
    wanted: int,
    manner: int,
) -> float:
    """For what the triggers may set off at a site. An action after the wanted one never gets its turn."""
    worst = FATAL if site == PIT else 0.0
    for action in controls.actions[site]:
        if action == NOTHING or (action == wanted and controls.triggers[action] & triggers):
            break
        if controls.triggers[action] & triggers:
            own = _toll_of(rules, obstacles, senses, action, manner)
            worst = own if own > worst else worst
    return worst


@hot
def _is_shut(obstacles: Obstacles, senses: Ints, agent: int, gate: int, manner: int) -> bool:
    if gate < FIRST_DOOR or manner & HOPEFUL:
        return False
    if obstacles.doors[agent, gate] == SEEN:
        return not senses[gate]
    return obstacles.doors[agent, gate] == SEEMS_SHUT or manner & WARY != 0


@hot
def setting_of(
    rules: Rules,
    controls: Controls,
    knowledge: Knowledge,
    obstacles: Obstacles,
    senses: Ints,
    agent: int,
    manner: int,
) -> int:
    """A hash of all that an agent's ways depend on."""
    key = mixed(knowledge.tallies[agent, FOUND] * rules.walkers + agent, 0)
    for action in range(rules.waits[agent] + 1, rules.waits[agent + 1]):
        if controls.triggers[action] & entering(rules):
            price = _toll_of(rules, obstacles, senses, action, manner)
            key = mixed(mixed(key, action), int(price)) if price else key
    for gate in range(FIRST_DOOR, obstacles.doors.shape[1]):
        key = mixed(key, gate) if _is_shut(obstacles, senses, agent, gate, manner) else key
    return key


@hot
def find_way(
    rules: Rules,
    controls: Controls,
    knowledge: Knowledge,
    obstacles: Obstacles,
    ways: Ways,
    senses: Ints,
    agent: int,
    setting: int,
    action: int,
    end: int,
    manner: int,
) -> int:
    """The number of the way to one cell of the action's place, or with `NOTHING` to any."""
    key, last = mixed(mixed(mixed(setting, action), end), 0), len(ways.slots) - 1
    slot = key & last
    while ways.slots[slot]:
        if ways.keys[ways.slots[slot] - 1] == key:
            return ways.slots[slot] - 1
        slot = (slot + 1) & last
    if ways.keys[-1] == len(ways.values):  # With no room left, it starts afresh.
        ways.slots[:] = 0
        ways.keys[-1], slot = 0, key & last
    way = ways.keys[-1]
    ways.keys[way], ways.keys[-1], ways.slots[slot] = key, way + 1, way + 1
    _work_out(
        rules, controls, knowledge, obstacles, ways, senses, agent, action, end, manner, ways.values[way]
    )
    return way


@inner
def _work_out(
    rules: Rules,
    controls: Controls,
    knowledge: Knowledge,
    obstacles: Obstacles,
    ways: Ways,
    senses: Ints,
    agent: int,
    action: int,
    end: int,
    manner: int,
    values: Floats,
) -> None:
    """Bellman-Ford with a queue, backwards from the action's place."""
    gates, sites, queue = knowledge.terrain.gates[agent], knowledge.terrain.sites[agent], ways.queue
    size, head, waiting = len(queue), 0, 0
    for cell in range(size):
        ways.costs[cell], ways.tolls[cell], ways.is_queued[cell] = NO_WAY, 0.0, 0
        for move in range(STAY + 1):
            values[cell, move] = -NO_WAY
        if sites[cell] != PLAIN:
            price = toll(rules, controls, obstacles, senses, sites[cell], entering(rules), action, manner)
            ways.tolls[cell] = price + _SHY
            for other in controls.actions[sites[cell]]:
                if other == action and end in (NOTHING, cell):
                    ways.costs[cell], values[cell, STAY], ways.is_queued[cell] = 0.0, 0.0, 1
                    queue[waiting] = cell
                    waiting += 1
    while waiting:
        cell = queue[head]
        head, waiting, ways.is_queued[cell] = head + 1 if head + 1 < size else 0, waiting - 1, 0
        entry = (
            1 + ways.tolls[cell] + (SHUT if _is_shut(obstacles, senses, agent, gates[cell], manner) else 0.0)
        )
        for move in range(STAY):
            source = controls.neighbours[cell, (move + 2) % 4]
            if source == cell or gates[source] == WALL or sites[source] == PIT:
                continue
            left = controls.neighbours[source, (move + 1) % 4]
            right = controls.neighbours[source, (move + 3) % 4]
            risk = knowledge.terrain.slip / 2 * (ways.tolls[left] + ways.tolls[right])
            cost = ways.costs[cell] + entry + risk
            values[source, move] = -cost
            if cost < ways.costs[source]:
                ways.costs[source] = cost
                if not ways.is_queued[source]:
                    queue[(head + waiting) % size] = source
                    waiting, ways.is_queued[source] = waiting + 1, 1
