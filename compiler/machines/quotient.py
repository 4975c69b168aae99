"""Turns an observer's share of the allowed runs into an explicit graph, with no acceptance yet.

A node is one local state. Where those are many, it is all that agree on the memory and lie in one of some
given cells, so an agent that sees 32 variables can still get two nodes. An edge is the set of views that
may come next and that lead to one node. A possible view without an edge fails.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from ..base.context import current
from ..game.block import Edges
from ..logic.bdd import Bdd, and_exists, first_solution, meets
from ..solve.symbolic.beliefs import explore
from .allowed_runs import AllowedRuns
from .observers import Observer

_EDGES = 40_000


class MachineSizeError(Exception):
    """This way of making machines would give too large ones."""


@frozen(eq=False, repr=False)
class QuotientState:
    """Node 0 is before the first view."""

    states: Bdd  # Local states.
    memory: Bdd  # Their one value of the memories.
    views: Bdd  # Those that lead here.
    edges: Edges
    possible: Bdd  # The views that may come next.


def quotient(
    runs: AllowedRuns, observer: Observer, cells: Sequence[Bdd], *, patient: bool, by_changes: bool = True
) -> Sequence[QuotientState]:
    """A patient quotient stays in its node for as long as its view and memories do.

    Without `by_changes`, it takes any allowed view to be able to follow any other.
    """
    return _QuotientBuilder(runs, observer, cells, patient, by_changes).nodes()


class _QuotientBuilder:
    def __init__(
        self, runs: AllowedRuns, observer: Observer, cells: Sequence[Bdd], patient: bool, by_changes: bool
    ) -> None:
        self._system, self._manager = runs.offering.arena.system, observer.manager
        self._runs, self._observer, self._cells, self._patient = runs, observer, cells, patient
        self._states = runs.may(observer, runs.states)
        self._changes = (runs.allowed(observer), runs.possible(observer)) if by_changes else None
        self._edges_left = _EDGES * current().effort.machine_room
        local_bits = observer.view_bits | observer.new_bits
        is_few = (
            by_changes
            and self._manager.count(self._states, len(local_bits)) <= current().effort.local_states_told_apart
        )
        self._named_bits = local_bits if is_few else observer.new_bits
        self._named: dict[tuple[Bdd, frozenset[int]], Bdd] = {}  # By a cell and the named bits that are true.
        self._nodes: dict[Bdd, QuotientState] = {}

    def nodes(self) -> Sequence[QuotientState]:
        first, false = self._runs.first(self._observer), self._manager.false
        graph = explore(self._split(self._observer.reading(first)), self._expand, self._edges_left)
        if not graph:
            raise MachineSizeError
        before = QuotientState(false, false, false, (), first.exists(self._observer.old))
        nodes = (before, *map(self._nodes.__getitem__, graph.nodes))
        return [evolve(node, edges=edges) for node, edges in zip(nodes, graph.edges, strict=True)]

    def _split(self, states: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        """The nodes that these local states fall in, each with the views that lead to it."""
        states &= self._states
        for cell in self._cells:
            some = states & cell
            while some.satisfiable():
                self._manager.checkpoint()
                self._edges_left -= 1
                if self._edges_left < 0:
                    raise MachineSizeError
                key = (cell, self._named_bits.intersection(first_solution(some)))
                if key not in self._named:
                    self._named[key] = self._states & cell & self._system.one_of_bits(some, self._named_bits)
                node = self._named[key]
                yield and_exists(some, node, self._observer.new), node
                some &= ~node

    def _expand(self, node: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        observer = self._observer
        views, memory = node.exists(observer.new), self._system.one_of_bits(node, observer.new_bits)
        later = observer.reading(observer.unprimed(memory))
        if self._changes:
            allowed, possible = (observer.next_views(node, changes) for changes in self._changes)
        else:
            allowed = possible = self._runs.possible_views(observer)
        # A view that the task never repeats is still read again by a learner that takes many ticks.
        repeated = views & ~possible
        if self._patient:
            repeated |= views & and_exists(later, memory, observer.new)
        self._nodes[node] = QuotientState(node, memory, views, (), possible | views)
        staying = repeated
        for each, target in self._split(later & allowed & ~repeated):
            if target == node:
                staying |= each
            else:
                yield each, target
        if meets(staying, views):
            yield staying, node
