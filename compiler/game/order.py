"""Derives the order of the variables from the model, since a diagram's size depends on little else.

Variables that one condition or update reads form an edge of a hypergraph, and a good order keeps
edges short. Hubs, which touch much of the model, go first. The rest are laid out both as declared
and by growing from one end of the graph; FORCE (Aloul, Markov and Sakallah, 2003) polishes both,
and the shorter wins. A relay declared as `open[2], open[0], open[1]` comes out as a chain again.
Wide integers that are compared with each other share one place, to have their bits interleaved.
An action goes before the variables that it selects among, as the address of a multiplexer must.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...runtime.digraphs import components
from ..base.context import current
from ..base.recursion import deeply_recursive
from ..logic.bitsets import members
from ..logic.expr import Apply, Chose, Expr, Op, Var, children
from ..model.ir import Task

_COMPARISONS = frozenset({Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE})
_WIDE_BITS = 3
_DEEP_BITS, _MOST_DEEP = 11, 4  # Time alone compares such counters: after a step, each has moved by one.
_LOCAL_EDGE = 12  # An edge with more members is long in any order.
_SPOKES = 4  # The fewest parts that hubs must leave, for the model to be a star.
_MOST_LESSER_HUBS = 8
_MOST_HUB_BITS = 20
_SHARE_OF_HUBS = 5  # At most one variable in so many.

Edges = list[tuple[int, ...]]


def choice_of(agent: str) -> str:
    """The name of the variable for an agent's action. No variable of a task has a space in its name."""
    return f"{agent} chooses"


def arrange(task: Task, bits: Mapping[str, int], extra: Sequence[Expr] = ()) -> list[list[str]]:
    """The names of `bits` from first to last, in groups that are to be interleaved."""
    names = list(bits)
    reads = _Reads(names)
    reads.scan(task, extra)
    places = _interleaved(reads.compared, [bits[name] if name in task.variable else 0 for name in names])
    place_of = {member: number for number, place in enumerate(places) for member in place}
    edges = [tuple(sorted({place_of[member] for member in members(mask)})) for mask in reads.edges]
    totals = {place_of[member] for member in members(reads.totals)}
    widths = [sum(bits[names[member]] for member in place) for place in places]
    order = linearise(len(places), [edge for edge in dict.fromkeys(edges) if len(edge) > 1], totals, widths)
    for action, masks in reads.enabling.items():
        conditions = [{place_of[member] for member in members(mask)} for mask in masks]
        _put_selector_first(order, place_of[action], bits[names[action]], conditions)
    for draw, mask in reads.drawn.items():
        _put_after(order, place_of[draw], {place_of[member] for member in members(mask)})
    return [[names[member] for member in places[number]] for number in order]


def _put_after(order: list[int], draw: int, selectors: set[int]) -> None:
    """Above what says whether it matters, each draw would double a diagram."""
    last = max(map(order.index, selectors), default=0)
    if order.index(draw) < last:
        order.remove(draw)
        order.insert(last, draw)


def _put_selector_first(order: list[int], action: int, bits: int, conditions: Sequence[set[int]]) -> None:
    """Each condition that is read above the action may double a diagram, and so may each bit above them."""
    if len(conditions) <= bits + 1:
        return
    above = order[: order.index(action)]
    read = {frozenset(condition.intersection(above)) for condition in conditions} - {frozenset[int]()}
    if len(read) > bits + 1:
        order.remove(action)
        order.insert(min(map(above.index, frozenset[int]().union(*read))), action)


class _Reads:
    """Which variables are read together, each set as a bit mask."""

    def __init__(self, names: Sequence[str]) -> None:
        self._mask = {name: 1 << number for number, name in enumerate(names)}
        self._known: dict[Expr, int] = {}
        self.edges: dict[int, None] = {}
        self.compared: dict[int, None] = {}
        self.enabling: dict[int, set[int]] = {}  # For each agent's choice, what each of its actions reads.
        self.drawn: dict[int, int] = {}  # For each draw, what says whether it matters.
        self.totals = 0  # The variables whose next value depends on much of the model.

    def scan(self, task: Task, extra: Sequence[Expr]) -> None:
        for agent in task.agents:
            choice = self._mask[choice_of(agent.name)]
            for action in agent.actions:
                self.edges[self._of(action.enabled) | choice] = None
            self.enabling[choice.bit_length() - 1] = {self._of(action.enabled) for action in agent.actions}
        for group in task.updates:
            for update in group:
                whole = self._of(update.guard)
                for name, value in update.assignments:
                    self.compared[self._mask[name] | self._of(value)] = None
                    whole |= self._mask[name] | self._of(value)
                self.edges[whole] = None
                if whole.bit_count() > _LOCAL_EDGE:
                    self.totals |= sum(self._mask[name] for name, _ in update.assignments)
        for chance in task.chances:
            self.drawn[self._mask[chance.name].bit_length() - 1] = self._of(chance.drawn)
        for condition in (*task.constraints, *(fairness.condition for fairness in task.fairness)):
            self.edges[self._of(condition)] = None
        for formula in (*(q.formula for q in task.queries), *(a.wants for a in task.agents), *extra):
            self._of(formula)
        for assumption in task.assumptions:
            self._of(assumption.formula)

    @deeply_recursive
    def _of(self, expr: Expr) -> int:
        mask = self._known.get(expr)
        if mask is not None:
            return mask
        if isinstance(expr, Var | Chose):
            mask = self._mask[expr.name if isinstance(expr, Var) else choice_of(expr.agent)]
        else:
            mask = 0
            for child in children(expr):
                mask |= self._of(child)
            if mask.bit_count() <= 3:
                self.edges[mask] = None
            if isinstance(expr, Apply) and expr.op in _COMPARISONS:
                self.compared[mask] = None
        self._known[expr] = mask
        return mask


def _interleaved(compared: Mapping[int, None], bits: Sequence[int]) -> list[list[int]]:
    place = [[number] for number in range(len(bits))]
    wide = sum(1 << number for number, width in enumerate(bits) if width >= _WIDE_BITS)
    deep = sum(1 << number for number, width in enumerate(bits) if width >= _DEEP_BITS)
    for mask in (*compared, deep * (deep.bit_count() <= _MOST_DEEP)):
        joined = sorted({other for member in members(mask & wide) for other in place[member]})
        # Interleaving costs a factor for each member, and separating one for each bit.
        if joined and len(joined) <= max(bits[member] for member in joined) + 2:
            for member in joined:
                place[member] = joined
    return [members for number, members in enumerate(place) if members[0] == number]


def linearise(count: int, edges: Edges, totals: set[int], bits: Sequence[int] = ()) -> list[int]:
    edges = [edge for edge in edges if len(edge) <= _LOCAL_EDGE]
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for edge in edges:
        for node in edge:
            neighbours[node].update(edge)
    hubs = _hubs(neighbours, bits)
    rest = [node for node in range(count) if node not in hubs]
    edges = [tuple(node for node in edge if node not in hubs) for edge in edges]
    edges = [edge for edge in dict.fromkeys(edges) if len(edge) > 1]
    edges_at: list[list[int]] = [[] for _ in range(count)]
    for number, edge in enumerate(edges):
        for node in edge:
            edges_at[node].append(number)
    tried = [
        order
        for start in (rest, _grown(rest, edges, edges_at))
        for order in _polished(start, edges, edges_at)
    ]
    # A total that nothing else holds in place goes after what it counts.
    best = min(tried, key=lambda order: _length(order, edges))
    return sorted(hubs) + sorted(best, key=lambda node: node in totals and not edges_at[node])


def _hubs(neighbours: Sequence[set[int]], bits: Sequence[int]) -> set[int]:
    """Those with far more neighbours than most, and the next few if the rest falls apart without them.

    The second kind is sought only if each one's `bits` are given, as they must be few.
    """
    linked = [node for node, near in enumerate(neighbours) if near]
    degrees = sorted(len(neighbours[node]) for node in linked) or [0]
    median = (degrees[len(degrees) // 2] + degrees[~(len(degrees) // 2)]) / 2  # `statistics` loads slowly.
    crowd = max(9, 2.5 * median)
    hubs = {node for node in linked if len(neighbours[node]) >= crowd}
    busy = [node for node in linked if _SPOKES < len(neighbours[node]) < crowd]
    busy.sort(key=lambda node: -len(neighbours[node]))
    most = min(len(busy), _MOST_LESSER_HUBS, len(linked) // _SHARE_OF_HUBS - len(hubs))
    for count in range(most + 1) if busy and bits else ():
        more = hubs.union(busy[:count])
        if sum(bits[node] for node in more) > _MOST_HUB_BITS:
            break
        part = components({node: neighbours[node] - more for node in linked if node not in more})
        if _SPOKES * max(Counter(part.values()).values(), default=0) <= len(part):
            # A few cuts also part a ring, but each of those touches only two arcs.
            touched = ({part[node] for node in neighbours[hub] - more} for hub in busy[:count])
            return more if all(len(each) >= _SPOKES for each in touched) else hubs
    return hubs


def _length(order: Sequence[int], edges: Edges) -> int:
    at = {node: position for position, node in enumerate(order)}.__getitem__
    return sum(max(map(at, edge)) - min(map(at, edge)) for edge in edges)


def _farthest(start: int, edges: Edges, edges_at: Sequence[Sequence[int]]) -> int:
    reached = [start]
    seen = {start}
    for node in reached:
        for other in (other for edge in edges_at[node] for other in edges[edge]):
            if other not in seen:
                seen.add(other)
                reached.append(other)
    return reached[-1]


def _grown(nodes: Sequence[int], edges: Edges, edges_at: Sequence[Sequence[int]]) -> list[int]:
    """Always places the node that does most to finish the edges that have been begun."""
    missing = [len(edge) for edge in edges]
    placed: dict[int, None] = {}

    def urgency(node: int) -> float:
        return sum(1 / missing[e] if missing[e] < len(edges[e]) else -0.25 for e in edges_at[node])

    for seed in nodes:
        if seed in placed:
            continue
        pending = [(0.0, _farthest(_farthest(seed, edges, edges_at), edges, edges_at))]
        while pending:
            node = heapq.heappop(pending)[1]
            if node in placed:
                continue
            placed[node] = None
            for edge in edges_at[node]:
                missing[edge] -= 1
            for other in {other for edge in edges_at[node] for other in edges[edge] if other not in placed}:
                heapq.heappush(pending, (-urgency(other), other))
    return list(placed)


def _polished(order: list[int], edges: Edges, edges_at: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """The order, and each that follows from moving every node to the centre of its edges."""
    for _ in range(current().effort.ordering_rounds):
        yield order
        at = {node: position for position, node in enumerate(order)}
        centres = [sum(map(at.__getitem__, edge)) / len(edge) for edge in edges]
        pull = {
            node: sum(map(centres.__getitem__, edges_at[node])) / len(edges_at[node])
            if edges_at[node]
            else at[node]
            for node in order
        }
        moved = sorted(order, key=pull.__getitem__)
        if moved == order:
            return
        order = moved
