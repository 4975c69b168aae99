"""Q-learning for the team as one agent, on everyone's cells and the joint machine.

Five agents on a 40 by 40 map have 10^16 positions and 3,125 joint moves, but nearly all values stay 0.
So only the others are stored, in a hash table whose chains hold all the entries of a position.
"""

from math import exp
from typing import NamedTuple

from .grid import Controls, Terrain
from .hashing import digest
from .jit import VERSION, Floats, Ints, entry, inner
from .policy import Tuning
from .rng import below, uniform
from .rules import ACCEPTING, FAILED, RUNNING, STATUS, Rules, team_progress
from .team import Play, advance, begin, record

# Columns of `QTable.entries`. Each agent's cell follows, then each one's move, and then the value of each
# register in `QTable.seen`. Entry 0 is none.
NEXT, KEY, CELLS = range(3)


class QTable(NamedTuple):
    keys: Ints  # Random, by agent and cell. A position has their xor,
    seen: Ints  # and that of these registers' digest: the joint state, and what guarded offers read.
    heads: Ints  # The first entry of each chain. There are a power of two, and then the last entry used.
    entries: Ints
    values: Floats
    joint_moves: float


@entry
def run_centralised(
    rules: Rules,
    terrain: Terrain,
    controls: Controls,
    play: Play,
    table: QTable,
    tuning: Tuning,
    age: int,
    steps: int,
    film: Ints,
    _version: int = VERSION,
) -> int:
    """Takes and gives the age of the episode in `play`. With a rate of 0 it is a test, of one episode."""
    registers, joint_at = play.registers, rules.machine_at + rules.judges
    for _ in range(steps):
        if age == tuning.limit or registers[STATUS] != RUNNING:
            begin(rules, terrain, play)
            age = 0
            record(play, age, film)
            if registers[STATUS] != RUNNING:
                return age
        age += 1
        state = registers[joint_at]
        key, potential = _key(table, play), tuning.shaping * team_progress(rules, registers)
        found = _choose(table, controls, play, key, tuning.beta) or _draft(table, play, key)
        advance(rules, terrain, controls, play)
        record(play, age, film)
        worth = rules.rewards[registers[rules.moved_at + rules.judges]]
        if registers[STATUS] == FAILED:  # Perhaps in a pit, or by an agent's machine, unknown to this one.
            worth = min(worth, -1.0 * rules.states[state, ACCEPTING])
        if registers[STATUS] == RUNNING:
            later = _best(table, _key(table, play))[0]
            worth += tuning.discount * (later + tuning.shaping * team_progress(rules, registers))
        elif not tuning.rate:
            break
        elif registers[STATUS] != FAILED:
            worth = 1.0  # The agents' machines may all accept a step before the joint one does.
        _update(table, found, tuning.rate * (worth - potential - table.values[found]))
    return age


@inner
def _key(table: QTable, play: Play) -> int:
    key = digest(play.registers, table.seen)
    for agent in range(len(play.cells)):
        key ^= table.keys[agent, play.cells[agent]]
    return key


@inner
def _first(table: QTable, key: int) -> int:
    return _seek(table, key, table.heads[key & (len(table.heads) - 2)])


@inner
def _seek(table: QTable, key: int, found: int) -> int:
    while found and table.entries[found, KEY] != key:
        found = table.entries[found, NEXT]
    return found


@inner
def _best(table: QTable, key: int) -> tuple[float, float]:
    """The highest value at a position, and how many of its joint moves have no entry."""
    best, unlisted, found = -1e300, table.joint_moves, _first(table, key)
    while found:
        best = table.values[found] if table.values[found] > best else best
        unlisted -= 1
        found = _seek(table, key, table.entries[found, NEXT])
    return 0.0 if unlisted and best < 0 else best, unlisted


@inner
def _choose(table: QTable, controls: Controls, play: Play, key: int, beta: float) -> int:
    """Draws a joint move by softmax into `play`, and gives its entry if it has one."""
    best, unlisted = _best(table, key)
    total = unlisted * (exp(-beta * best) if best > 0 else 1.0)
    agents, chosen, found = len(play.cells), 0, _first(table, key)
    while found:
        weight = 1.0 if table.values[found] == best else exp(beta * (table.values[found] - best))
        total += weight
        if uniform(play.dice) * total < weight:
            chosen = found
        found = _seek(table, key, table.entries[found, NEXT])
    while True:
        for agent in range(agents):
            drawn = below(play.dice, controls.moves[agent])
            play.moves[agent] = table.entries[chosen, CELLS + agents + agent] if chosen else drawn
        if chosen or not _is_listed(table, play, key):
            return chosen


@inner
def _is_listed(table: QTable, play: Play, key: int) -> bool:
    agents, found = len(play.cells), _first(table, key)
    while found:
        same = 0
        while same < agents and table.entries[found, CELLS + agents + same] == play.moves[same]:
            same += 1
        if same == agents:
            return True
        found = _seek(table, key, table.entries[found, NEXT])
    return False


@inner
def _draft(table: QTable, play: Play, key: int) -> int:
    """Fills in the first free entry, which joins the table only if it gets a value."""
    free, agents = table.heads[-1] + 1, len(play.cells)
    table.entries[free, KEY] = key
    for index in range(len(table.seen)):
        table.entries[free, CELLS + 2 * agents + index] = play.registers[table.seen[index]]
    for agent in range(agents):
        table.entries[free, CELLS + agent] = play.cells[agent]
        table.entries[free, CELLS + agents + agent] = play.moves[agent]
    return free


@inner
def _update(table: QTable, found: int, change: float) -> None:
    if found > table.heads[-1]:
        if not change or found == len(table.values) - 1:  # The last entry is kept for drafts.
            return
        chain = table.entries[found, KEY] & (len(table.heads) - 2)
        table.entries[found, NEXT] = table.heads[chain]
        table.heads[chain] = table.heads[-1] = found
    table.values[found] += change
