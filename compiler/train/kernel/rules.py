"""Steps a task, which `program.py` has turned into instructions over registers, and its machines' tables.

The registers start with the *senses*: a flag for each kind of gate that is open, and for each action that
is enabled. Gates and actions are numbered by their registers. All that changes comes before `state_size`.
"""

from typing import NamedTuple

from .jit import Floats, Ints, hot, inner
from .rng import below, uniform

EQUAL, LESS, ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, LEAST, MOST, IF, DRAW = range(11)

# Sections of the program.
START, SENSE, CONSTRAIN, UPDATE = range(4)

# Registers with a fixed place.
FLOOR, WALL = 0, 1  # The gates that are always open, and never.
ALLOWED = 2  # Whether `exclusive` lets the attempts that proceed complete together.
RESTLESS = 3  # Whether the last step changed anything, or waiting might. If not, idle steps are skipped.
STATUS, LAPS = 4, 5
PAID = 6  # Whether some machine has been paid in this lap.
FIRST_DOOR = 7

RUNNING, SUCCEEDED, FAILED = range(3)

# Columns of `Rules.states`. Offers and shares are rows of `Rules.guarded`, and the last three columns bound
# the rows of `Rules.derived` that must be filled before its edges, or its offers, are read.
ACCEPTING, IS_FAILED, ROOT, FIRST_EDGE, FIXED_PROGRESS, FIRST_OFFER, FIRST_SHARE, END_OF_SHARES = range(8)
DERIVED_FOR_EDGES, DERIVED_FOR_OFFERS, END_OF_DERIVED = range(8, 11)

WHOLE = 2**30  # A progress of 1.

# Columns of `Rules.nodes`. A negative node is the answer `~node`.
REGISTER, BOUND, BELOW, FROM_BOUND = range(4)

NO_EDGE = 0  # The first state's staying, which pays nothing.


class Rules(NamedTuple):
    code: Ints  # Each row is an operation, the register for its result, and three operands.
    sections: Ints  # Where each starts in `code`.
    blank: Ints  # The registers before an episode.
    waits: Ints  # Each agent's `wait`, which its other actions follow. Agents on the grid come first.
    partners: Ints  # By action: the same one of its next agent, in a ring, and then its own agent.
    states: Ints  # Of all machines in a row.
    nodes: Ints  # Of their guards' diagrams.
    derived: Ints  # Each row is a register that diagrams read, and the root of the one that fills it.
    guarded: Ints  # Each row is an offered action or a share's amount, and the root of its guard.
    targets: Ints  # By edge, where staying is a state's first. Those of all states are in a row,
    rewards: Floats  # and these are theirs.
    walkers: int  # Agents on the grid.
    judges: int  # Machines that decide an episode: one for each walker, or none.
    machines: int  # A joint machine may follow those.
    machine_at: int  # The first of the registers with each machine's state,
    lapped_at: int  # with whether it has accepted in this lap, less any laps taken back,
    moved_at: int  # with the edge that it last took,
    progress_at: int  # with each walker's progress,
    offers_at: int  # with each action's place among its agent's offers, from 1, or else 0,
    chosen_at: int  # with each agent's action,
    proceeds_at: int  # and with whether each attempt completes, followed by an order for those.
    proceeds: int
    state_size: int
    finishing: bool
    safety: bool
    lockstep: bool
    has_rules: bool  # Whether a variable can change in a step in which everyone waits.
    pace: float  # The chance that an agent off the grid acts in a step.


@hot
def execute(rules: Rules, section: int, registers: Ints, dice: Ints) -> None:
    code = rules.code
    for line in range(rules.sections[section], rules.sections[section + 1]):
        operation, first, second = code[line, 0], registers[int(code[line, 2])], registers[int(code[line, 3])]
        if operation == IF:
            result = second if first else registers[code[line, 4]]
        elif operation == DRAW:
            result = below(dice, first)
        else:
            result = _calculate(operation, first, second)
        registers[code[line, 1]] = result


@hot
def _calculate(operation: int, first: int, second: int) -> int:
    if operation == EQUAL:
        return 1 if first == second else 0
    if operation == LEAST:
        return first if first < second else second
    if operation == MOST:
        return first if first > second else second
    if operation == LESS:
        return 1 if first < second else 0
    if operation == ADD:
        return first + second
    if operation == SUBTRACT:
        return first - second
    if operation == MULTIPLY:
        return first * second
    if second == 0:
        return 0
    return first // second if operation == DIVIDE else first % second


@inner
def restart(rules: Rules, registers: Ints, dice: Ints) -> None:
    for register in range(rules.state_size):
        registers[register] = rules.blank[register]
    execute(rules, START, registers, dice)
    _conclude(rules, registers, dice)


@inner
def commit(rules: Rules, registers: Ints, dice: Ints) -> None:
    """One step of the task, in which each agent attempts the action in its register."""
    if rules.has_rules or anyone_acts(rules, registers):
        _settle_contests(rules, registers, dice)
        execute(rules, UPDATE, registers, dice)
    else:
        registers[RESTLESS] = 0
    _conclude(rules, registers, dice)


@hot
def anyone_acts(rules: Rules, registers: Ints) -> bool:
    """Whether some action is attempted by all its agents."""
    for agent in range(len(rules.waits) - 1):
        action = registers[rules.chosen_at + agent]
        if action != rules.waits[agent]:
            other = rules.partners[action, 0]
            while other != action and registers[rules.chosen_at + rules.partners[other, 1]] == other:
                other = rules.partners[other, 0]
            if other == action:
                return True
    return False


@hot
def play_others(rules: Rules, registers: Ints, pace: float, dice: Ints) -> bool:
    """Each agent off the grid waits, or picks an enabled action at random. Says whether any acts."""
    acts = False
    for agent in range(rules.walkers, len(rules.waits) - 1):
        wait = chosen = rules.waits[agent]
        if uniform(dice) < pace or (rules.lockstep and not registers[wait]):
            enabled = 0
            for action in range(wait + 1, rules.waits[agent + 1]):
                enabled += registers[action]
                if registers[action] and below(dice, enabled) == 0:
                    chosen, acts = action, True
        registers[rules.chosen_at + agent] = chosen
    return acts


@hot
def _settle_contests(rules: Rules, registers: Ints, dice: Ints) -> None:
    """Lets every attempt complete. If `exclusive` forbids that, admits them in a random order."""
    at, count = rules.proceeds_at, rules.proceeds
    for index in range(count):
        registers[at + index] = 1
    execute(rules, CONSTRAIN, registers, dice)
    if registers[ALLOWED]:
        return
    order = at + count
    for index in range(count):
        other = below(dice, index + 1)
        registers[order + index] = registers[order + other]
        registers[order + other] = at + index
        registers[at + index] = 0
    for index in range(count):
        registers[registers[order + index]] = 1
        execute(rules, CONSTRAIN, registers, dice)
        registers[registers[order + index]] = registers[ALLOWED]


@hot
def _conclude(rules: Rules, registers: Ints, dice: Ints) -> None:
    """Lets the senses and the machines read the variables."""
    if registers[RESTLESS]:
        execute(rules, SENSE, registers, dice)
    accepting, lapped, failed = 0, 0, 0
    for machine in range(rules.machines):
        old = registers[rules.machine_at + machine]
        edge = _edge_taken(rules, old, registers)
        new, reward = rules.targets[edge], rules.rewards[edge]
        registers[rules.machine_at + machine], registers[rules.moved_at + machine] = new, edge
        registers[RESTLESS] |= 1 if new != old or reward else 0
        if machine < rules.judges:
            laps = _laps_after(registers[rules.lapped_at + machine], reward, rules.states[new, ACCEPTING])
            registers[rules.lapped_at + machine] = laps
            registers[PAID] |= 1 if reward > 0 and laps > 0 else 0
            accepting += rules.states[new, ACCEPTING]
            lapped += 1 if laps > 0 else 0
            failed += rules.states[new, IS_FAILED]
    if registers[RESTLESS]:
        for walker in range(rules.judges):
            _read_offers(rules, walker, registers)
    if failed:
        registers[STATUS] = FAILED
    elif rules.finishing and accepting == rules.judges:
        registers[STATUS], registers[LAPS] = SUCCEEDED, 1
    elif not rules.finishing and registers[PAID] and lapped == rules.judges:
        registers[LAPS] += 1
        registers[PAID] = 0
        for machine in range(rules.judges):
            registers[rules.lapped_at + machine] = 0


@hot
def _laps_after(laps: int, reward: float, accepts: int) -> int:
    """1 once it has accepted. A lap that was taken back must be earned again before another counts."""
    if reward < 0:
        return laps - 1
    if laps < 0:
        return laps + 1 if reward > 0 else laps
    return 1 if reward > 0 or accepts else laps


@hot
def _edge_taken(rules: Rules, state: int, registers: Ints) -> int:
    _derive(rules, state, DERIVED_FOR_EDGES, registers)
    return rules.states[state, FIRST_EDGE] + _decide(rules.nodes, rules.states[state, ROOT], registers)


@hot
def _read_offers(rules: Rules, walker: int, registers: Ints) -> None:
    """And the progress."""
    state, wait, count = registers[rules.machine_at + walker], rules.waits[walker], 0
    _derive(rules, state, DERIVED_FOR_OFFERS, registers)
    for action in range(wait, rules.waits[walker + 1]):
        registers[rules.offers_at + action] = 0
    for row in range(rules.states[state, FIRST_OFFER], rules.states[state, FIRST_SHARE]):
        place = rules.offers_at + rules.guarded[row, 0]
        if not registers[place] and _decide(rules.nodes, rules.guarded[row, 1], registers):
            count += 1
            registers[place] = count
    if not count:
        registers[rules.offers_at + wait] = 1
    progress = rules.states[state, FIXED_PROGRESS]
    for row in range(rules.states[state, FIRST_SHARE], rules.states[state, END_OF_SHARES]):
        progress += rules.guarded[row, 0] * _decide(rules.nodes, rules.guarded[row, 1], registers)
    registers[rules.progress_at + walker] = 0 if progress < 0 else WHOLE if progress > WHOLE else progress


@hot
def _derive(rules: Rules, state: int, column: int, registers: Ints) -> None:
    for row in range(rules.states[state, column], rules.states[state, column + 1]):
        registers[rules.derived[row, 0]] = _decide(rules.nodes, rules.derived[row, 1], registers)


@hot
def _decide(nodes: Ints, node: int, registers: Ints) -> int:
    while node >= 0:
        is_below = registers[nodes[node, REGISTER]] < nodes[node, BOUND]
        node = nodes[node, BELOW if is_below else FROM_BOUND]
    return ~node


@inner
def team_progress(rules: Rules, registers: Ints) -> float:
    total = 0
    for walker in range(rules.judges):
        total += registers[rules.progress_at + walker]
    return total / WHOLE / rules.judges


@inner
def team_reward(rules: Rules, registers: Ints) -> int:
    """What the episode has earned so far: 1 for finishing or for each lap, and -1 for unsafety."""
    return registers[LAPS] - (1 if rules.safety and registers[STATUS] == FAILED else 0)
