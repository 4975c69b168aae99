"""Turns a reader's share of a course into an explicit graph, with no acceptance yet.

A node is one local state. Where those are many, it is all that agree on the memory, the action and
how they bear on acceptance, so an agent that sees 32 variables can still get two nodes. An edge is
the set of views that may come next and that lead to one node. A possible view without an edge fails.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from ..game.block import Edges
from ..logic.bdd import Bdd, and_exists, meets
from ..solve.beliefs import explore
from ..solve.strategy import Strategy
from .asking import Asks
from .course import Outlook
from .readers import Reader

_FEW_LOCAL_STATES = 64


class TooLargeError(Exception):
    """This way of making machines would give too large ones."""


@frozen(eq=False)
class Node:
    """Node 0 is before the first view. All diagrams are sets of views."""

    action: str
    is_idle: bool
    is_finished: bool
    is_lap: bool
    views: Bdd  # Those that lead here.
    edges: Edges
    followed: Bdd
    excused: Bdd
    possible: Bdd


def sketch(
    strategy: Strategy, reader: Reader, outlook: Outlook, asks: Asks, *, patient: bool, most_edges: int
) -> Sequence[Node]:
    """A patient sketch stays in its node for as long as the view does."""
    return _Sketcher(strategy, reader, outlook, asks, patient, most_edges).nodes()


class _Sketcher:
    def __init__(
        self, strategy: Strategy, reader: Reader, outlook: Outlook, asks: Asks, patient: bool, most_edges: int
    ) -> None:
        self._system = strategy.arena.system
        self._reader, self._outlook, self._asks, self._patient = reader, outlook, asks, patient
        self._manager = manager = reader.manager
        self._edges_left = most_edges
        self._old, self._new = manager.cube(reader.old_bits), manager.cube(reader.new_bits)
        local_bits = reader.view_bits | reader.new_bits
        self._local = manager.cube(local_bits)
        is_few = manager.count(outlook.states, len(local_bits)) <= _FEW_LOCAL_STATES
        self._named_bits = local_bits if is_few else reader.new_bits
        self._features = (outlook.finished, reader.lap or manager.false)
        self._nodes: dict[Bdd, Node] = {}

    def nodes(self) -> Sequence[Node]:
        first = self._outlook.first
        start = self._split(and_exists(first, self._reader.update, self._old))
        graph = explore(start, self._expand, self._edges_left)
        if not graph:
            raise TooLargeError
        views = first.exists(self._old)
        before = Node(self._asks.resting, True, False, False, self._manager.false, (), views, views, views)
        nodes = (before, *map(self._nodes.__getitem__, graph.nodes))
        return [evolve(node, edges=edges) for node, edges in zip(nodes, graph.edges, strict=True)]

    def _split(self, states: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        """The nodes that these local states fall in, each with the views that lead to it."""
        states &= self._outlook.states
        while states.satisfiable():
            self._edges_left -= 1
            if self._edges_left < 0:
                raise TooLargeError
            node = self._outlook.states & self._system.one_of_bits(states, self._named_bits)
            node &= self._asks.of(node & states)[1]
            for feature in self._features:
                node &= feature if meets(node & states, feature) else ~feature
            yield and_exists(states, node, self._new), node
            states &= ~node

    def _expand(self, node: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        outlook, unprimed = self._outlook, self._reader.unprimed
        views = node.exists(self._new)
        repeated = views if self._patient else self._manager.false
        allowed, followed, excused, possible = (
            unprimed(and_exists(node, relation, self._local)) | repeated
            for relation in (outlook.allowed, outlook.followed, outlook.excused, outlook.possible)
        )
        action = self._asks.of(node)[0]
        is_finished, is_lap = (meets(node, feature) for feature in self._features)
        is_idle = action in self._asks.idle
        self._nodes[node] = Node(action, is_idle, is_finished, is_lap, views, (), followed, excused, possible)
        if self._patient:
            yield views, node
        memory = unprimed(self._system.one_of_bits(node, self._reader.new_bits))
        yield from self._split(and_exists(memory, self._reader.update, self._old) & allowed & ~repeated)
