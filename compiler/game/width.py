"""Tells a *wide* task, in which many agents meet in many places.

A *meeting* is an update, a constraint or a condition on which three or more agents bear. A diagram that
has read some agents' actions must remember what they did to each meeting: ten robots that share thirty
chores leave it any ten of the thirty. So its size is about 2 to the number of meetings, unless the
agents have fewer joint actions than that.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import starmap
from math import log2

from ..base.context import current
from ..logic.expr import TEMPORAL, Apply, Chose, Expr, Modal, Op, Var, children, variables_of, walk
from ..model.ir import Task
from .block import bits_for
from .encoder import NUMERIC

_CROWD = 3

Agents = frozenset[str]


def actors(*roots: Expr) -> Agents:
    """The agents whose actions these read."""
    return frozenset(node.agent for node in walk(*roots) if isinstance(node, Chose))


def is_wide(task: Task) -> bool:
    return joint_bits(task) >= current().effort.wide_bits


def takes_turns(task: Task) -> bool:
    """True of every wide task, and of those with two agents that each do many of the same jobs."""
    busy = _action_bits(task)
    pairs = Counter(agents for agents in _writers(task) if len(agents) == 2 and agents <= busy.keys())
    sizes = (min(count, sum(busy[name] for name in pair)) for pair, count in pairs.items())
    effort = current().effort
    least = effort.bits_taken_in_turns  # A crowd needs one more, as it also meets in conditions on the state.
    return max(sizes, default=0) >= least or joint_bits(task) >= min(least + 1, effort.wide_bits)


def _action_bits(task: Task) -> dict[str, float]:
    return {agent.name: log2(len(agent.actions)) for agent in task.agents if len(agent.actions) > 1}


def joint_bits(task: Task) -> float:
    """The logarithm of that size, round the agent for which it is largest."""
    busy = _action_bits(task)
    if len(busy) < _CROWD:
        return 0
    bits = dict.fromkeys(busy, 0)
    company = {name: set[str]() for name in busy}
    meetings = [(agents, weight) for agents, weight in _meetings(task) if len(agents) >= _CROWD]
    # An agent that attends few can lie beside them, as each table's cook does in a kitchen with one waiter.
    attended = Counter(name for agents, _ in meetings for name in agents)
    roving = {name for name in busy if attended[name] >= _CROWD}
    for agents, weight in meetings:
        if len(present := agents & roving) >= _CROWD:
            for name in present:
                bits[name] += weight
                company[name] |= present
    # In a large company no order keeps every agent's delay near the meetings, so those are remembered too.
    # So are its draws.
    delayed = {each.agent for each in task.fairness}
    drawing = actors(*(chance.drawn for chance in task.chances))
    for name in (name for name, count in bits.items() if count > _CROWD + 1):
        bits[name] += sum(max(len(company[name] & some) - _CROWD, 0) for some in (delayed, drawing))
    return max(min(bits[name], sum(busy[other] for other in sorted(company[name]))) for name in busy)


def _writers(task: Task) -> Iterator[Agents]:
    """The agents of each group of updates, and of each constraint."""
    yield from starmap(actors, task.group_reads)
    yield from map(actors, task.constraints)


def _meetings(task: Task) -> Iterator[tuple[Agents, int]]:
    """The agents of each, and its bits. A condition on the state has one before the step and one after."""
    yield from ((agents, 1) for agents in _writers(task))
    yield from ((agents, 2) for agents in gatherings(task).values())


def gatherings(task: Task) -> dict[Expr, Agents]:
    """Each innermost condition that reads a crowd's variables, as "someone is at 3" does, and its crowd."""
    writers: dict[str, Agents] = {}
    for group, read in zip(task.updates, task.group_reads, strict=True):
        writers |= dict.fromkeys((name for u in group for name, _ in u.assignments), actors(*read))
    # An agent that writes one bit brings the same to every condition, so they cannot multiply.
    bits = Counter[str]()
    for name, agents in writers.items():
        bits.update(dict.fromkeys(agents, bits_for(len(task.variable[name].domain))))
    writers = {name: frozenset(each for each in agents if bits[each] > 1) for name, agents in writers.items()}
    known: dict[Expr, Agents] = {}
    found: dict[Expr, Agents] = {}

    def visit(node: Expr) -> Agents:
        """The writers of what it reads, apart from the conditions that are already found."""
        if isinstance(node, Var):
            return writers.get(node.name, frozenset())
        if node not in known:
            parts = [visit(child) for child in children(node)]
            agents = frozenset[str]().union(*parts)
            if len(agents) >= _CROWD and _is_condition(node):
                names = variables_of(node)  # Two forks in a ring have three users, but make no crowd.
                if len(names) >= _CROWD and all(len(writers.get(name, ())) < _CROWD for name in names):
                    found[node] = agents
                agents = frozenset[str]()
            known[node] = agents
        return known[node]

    for agent in task.agents:
        for action in agent.actions:
            visit(action.enabled)
    for query in task.queries:
        visit(query.formula)
    return found


def _is_condition(node: Expr) -> bool:
    if isinstance(node, Apply) and (node.op in NUMERIC or node.op is Op.IF):
        return False
    return not any(isinstance(n, Modal) or (isinstance(n, Apply) and n.op in TEMPORAL) for n in walk(node))
