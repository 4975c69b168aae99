"""Turns an observer's share of the allowed runs into an explicit graph, with no acceptance yet.

A node is one local state. Where those are many, it is all that agree on the memory, the action and
how they bear on acceptance, so an agent that sees 32 variables can still get two nodes. An edge is
the set of views that may come next and that lead to one node. A possible view without an edge fails.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from ..game.block import Edges
from ..logic.bdd import Bdd, and_exists, meets
from ..solve.strategy import Strategy
from ..solve.symbolic.beliefs import explore
from .allowed_runs import Projection
from .observers import Observer
from .outputs import Asks

_FEW_LOCAL_STATES = 64


class MachineSizeError(Exception):
    """This way of making machines would give too large ones."""


@frozen(eq=False)
class QuotientState:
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


def quotient(
    strategy: Strategy,
    observer: Observer,
    projection: Projection,
    asks: Asks,
    *,
    patient: bool,
    most_edges: int,
) -> Sequence[QuotientState]:
    """A patient quotient stays in its node for as long as the view does."""
    return _QuotientBuilder(strategy, observer, projection, asks, patient, most_edges).nodes()


class _QuotientBuilder:
    def __init__(
        self,
        strategy: Strategy,
        observer: Observer,
        projection: Projection,
        asks: Asks,
        patient: bool,
        most_edges: int,
    ) -> None:
        self._system = strategy.arena.system
        self._observer, self._projection, self._asks, self._patient = observer, projection, asks, patient
        self._manager = manager = observer.manager
        self._edges_left = most_edges
        self._old, self._new = manager.cube(observer.old_bits), manager.cube(observer.new_bits)
        local_bits = observer.view_bits | observer.new_bits
        self._local = manager.cube(local_bits)
        is_few = manager.count(projection.states, len(local_bits)) <= _FEW_LOCAL_STATES
        self._named_bits = local_bits if is_few else observer.new_bits
        self._features = (projection.finished, observer.lap or manager.false)
        self._nodes: dict[Bdd, QuotientState] = {}

    def nodes(self) -> Sequence[QuotientState]:
        first = self._projection.first
        start = self._split(and_exists(first, self._observer.update, self._old))
        graph = explore(start, self._expand, self._edges_left)
        if not graph:
            raise MachineSizeError
        views = first.exists(self._old)
        before = QuotientState(
            self._asks.resting, True, False, False, self._manager.false, (), views, views, views
        )
        nodes = (before, *map(self._nodes.__getitem__, graph.nodes))
        return [evolve(node, edges=edges) for node, edges in zip(nodes, graph.edges, strict=True)]

    def _split(self, states: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        """The nodes that these local states fall in, each with the views that lead to it."""
        states &= self._projection.states
        while states.satisfiable():
            self._edges_left -= 1
            if self._edges_left < 0:
                raise MachineSizeError
            node = self._projection.states & self._system.one_of_bits(states, self._named_bits)
            node &= self._asks.of(node & states)[1]
            for feature in self._features:
                node &= feature if meets(node & states, feature) else ~feature
            yield and_exists(states, node, self._new), node
            states &= ~node

    def _expand(self, node: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        projection, unprimed = self._projection, self._observer.unprimed
        views = node.exists(self._new)
        repeated = views if self._patient else self._manager.false
        allowed, followed, excused, possible = (
            unprimed(and_exists(node, relation, self._local)) | repeated
            for relation in (projection.allowed, projection.followed, projection.excused, projection.possible)
        )
        action = self._asks.of(node)[0]
        is_finished, is_lap = (meets(node, feature) for feature in self._features)
        is_idle = action in self._asks.idle
        self._nodes[node] = QuotientState(
            action, is_idle, is_finished, is_lap, views, (), followed, excused, possible
        )
        if self._patient:
            yield views, node
        memory = unprimed(self._system.one_of_bits(node, self._observer.new_bits))
        yield from self._split(and_exists(memory, self._observer.update, self._old) & allowed & ~repeated)
