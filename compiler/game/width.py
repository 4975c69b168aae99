"""Tells a *wide* task, in which many agents meet in many places.

A *meeting* is an update, a constraint or a condition on which three or more agents bear. A diagram that
has read some agents' actions must remember what they did to each meeting: ten robots that share thirty
chores leave it any ten of the thirty. So its size is about 2 to the number of meetings, unless the
agents have fewer joint actions than that.
"""

from collections.abc import Iterable, Iterator
from math import log2

from ..logic.expr import TEMPORAL, Apply, Chose, Expr, Modal, Var, children, walk
from ..model.ir import Task, Update

_WIDE_BITS = 14
_CROWD = 3  # Where only two agents meet, an order can keep them side by side.

Agents = frozenset[str]


def parts_of(updates: Iterable[Update]) -> list[Expr]:
    return [part for u in updates for part in (u.guard, *(value for _, value in u.assignments))]


def actors(*roots: Expr) -> Agents:
    """The agents whose actions these read."""
    return frozenset(node.agent for node in walk(*roots) if isinstance(node, Chose))


def is_wide(task: Task) -> bool:
    return joint_bits(task) >= _WIDE_BITS


def joint_bits(task: Task) -> float:
    """The logarithm of that size, round the agent for which it is largest."""
    busy = {agent.name: log2(len(agent.actions)) for agent in task.agents if len(agent.actions) > 1}
    if len(busy) < _CROWD:
        return 0
    bits = dict.fromkeys(busy, 0)
    company = {name: set[str]() for name in busy}
    for agents, weight in _meetings(task):
        if len(present := agents & busy.keys()) >= _CROWD:
            for name in present:
                bits[name] += weight
                company[name] |= present
    return max(min(bits[name], sum(busy[other] for other in sorted(company[name]))) for name in busy)


def _meetings(task: Task) -> Iterator[tuple[Agents, int]]:
    """The agents of each, and its bits. A condition on the state has one before the step and one after."""
    writers: dict[str, Agents] = {}
    for group in task.updates:
        agents = actors(*parts_of(group))
        writers |= {name: agents for update in group for name, _ in update.assignments}
        yield agents, 1
    for constraint in task.constraints:
        yield actors(constraint), 1
    conditions = (
        *(action.enabled for agent in task.agents for action in agent.actions),
        *(query.formula for query in task.queries),
    )
    for agents in _gatherings(conditions, writers):
        yield agents, 2


def _gatherings(conditions: Iterable[Expr], writers: dict[str, Agents]) -> list[Agents]:
    """The writers of each innermost condition that reads a crowd's variables, as "someone is at 3" does."""
    known: dict[Expr, Agents] = {}
    found: list[Agents] = []

    def visit(node: Expr) -> Agents:
        if isinstance(node, Var):
            return writers.get(node.name, frozenset())
        if node not in known:
            parts = [visit(child) for child in children(node)]
            known[node] = agents = frozenset[str]().union(*parts)
            if max(map(len, parts), default=0) < _CROWD <= len(agents) and _is_pooled(node):
                found.append(agents)
        return known[node]

    for condition in conditions:
        visit(condition)
    return found


def _is_pooled(node: Expr) -> bool:
    return not isinstance(node, Modal) and not (isinstance(node, Apply) and node.op in TEMPORAL)
