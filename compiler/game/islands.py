"""Orders the parts of a task that only its goals tie together.

An *island* is a set of variables, actions and choices that no update or condition joins to any other. Islands
are laid out by what the goals read together, so under `G (request[i] -> F grant[i])` each request comes to
lie beside its grant. Within an island the order stays.
"""

from collections.abc import Iterator, Mapping, Sequence

from ...runtime.digraphs import components
from ..logic.expr import Apply, Chose, Expr, Op, Var, children, walk
from ..logic.temporal import temporal_nodes
from ..logic.traversal import bottom_up
from ..model.ir import Task
from .order import choice_of, linearise

_FEWEST_ISLANDS = 3
_LOCAL_ISLANDS = 5


def by_goals(task: Task, groups: list[list[str]]) -> list[list[str]]:
    """The groups of `arrange`, in the same order unless the goals ask for another."""
    place = {name: number for number, group in enumerate(groups) for name in group}
    neighbours: dict[int, list[int]] = {number: [] for number in range(len(groups))}
    for tie in filter(None, _ties(task)):
        for name, other in zip(tie, (*tie[1:], tie[0]), strict=True):
            neighbours[place[name]].append(place[other])
    island_of, numbers = components(neighbours), dict[int, int]()
    homes = [numbers.setdefault(island_of[number], len(numbers)) for number in neighbours]
    if len(numbers) < _FEWEST_ISLANDS:
        return groups
    edges = _edges(task, {name: homes[number] for name, number in place.items()}, len(numbers))
    if not edges:
        return groups
    rank = {island: at for at, island in enumerate(linearise(len(numbers), edges, set()))}
    return [groups[number] for number in sorted(neighbours, key=lambda number: rank[homes[number]])]


def _edges(task: Task, home: Mapping[str, int], islands: int) -> list[tuple[int, ...]]:
    """What is remembered from step to step costs more than a condition, so conditions place only the rest."""
    reads: dict[Expr, frozenset[int]] = {}
    temporal: dict[Expr, Apply] = {}
    for query in task.queries:
        temporal |= temporal_nodes(query.formula)
        for node in bottom_up(query.formula, children, reads):
            own = [home[node.name]] if isinstance(node, Var) else []
            reads[node] = frozenset(own).union(*(reads[each] for each in children(node)))
    local = {node: some for node, some in reads.items() if 1 < len(some) <= min(islands - 1, _LOCAL_ISLANDS)}
    strong = [some for node, some in local.items() if node in temporal and temporal[node].op is not Op.AND]
    placed = frozenset[int]().union(*strong)
    weak = [some for some in local.values() if not some <= placed]
    return [tuple(sorted(edge)) for edge in dict.fromkeys((*strong, *weak))]


def _ties(task: Task) -> Iterator[Sequence[str]]:
    for agent in task.agents:
        yield choice_of(agent.name), *_names(*(action.enabled for action in agent.actions))
    for group, read in zip(task.updates, task.group_reads, strict=True):
        yield *(name for update in group for name, _ in update.assignments), *_names(*read)
    for chance in task.chances:
        yield chance.name, *_names(chance.drawn)
    yield from map(_names, (*task.constraints, *(each.condition for each in task.fairness)))


def _names(*roots: Expr) -> list[str]:
    leaves = (node for node in walk(*roots) if isinstance(node, Var | Chose))
    return [node.name if isinstance(node, Var) else choice_of(node.agent) for node in leaves]
