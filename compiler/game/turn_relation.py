"""`TurnRelation`: the relation of a wide task, whose products go through the turns in order."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from copy import copy

from attrs import frozen

from ..base.context import current
from ..logic.bdd import Bdd, Manager, and_exists
from .relation import Conjunct, Relation, clustered, conjunct, last_reads
from .turns import Turns

_COSTLY_WORK = 10_000  # Nodes made in one product.
_PRODUCTS_BEFORE_JOINING = 4


@frozen(eq=False, repr=False)
class _Stage:
    diagram: Bdd
    cube: Bdd  # The variables that no later stage reads.
    inputs: Bdd  # Those of them that are inputs.


class _Chain:
    """The clusters. After several costly products, it tries to join those that carries link into one."""

    def __init__(self, manager: Manager, members: list[Conjunct], hidden: frozenset[int]) -> None:
        self._manager, self._hidden = manager, hidden
        self.members = members
        sizes = {member: member.diagram.node_count() for member in members}  # As they were at first.
        unlinked = sum(size for member, size in sizes.items() if member.reads.isdisjoint(hidden))
        self.weight = max(unlinked, *sizes.values())
        self._costly = 0

    def charge(self, work: int) -> None:
        if work > _COSTLY_WORK:
            self._costly += 1
            if self._costly == _PRODUCTS_BEFORE_JOINING:
                self._join()

    def _join(self) -> None:
        linked = [number for number, member in enumerate(self.members) if member.reads & self._hidden]
        if not linked:
            return
        first, end = linked[0], linked[-1] + 1
        parts, whole = self.members[first:end], self._manager.true
        for part, bits in zip(parts, last_reads(parts, self._hidden), strict=True):
            before = max(whole.node_count(), part.diagram.node_count())
            whole = and_exists(whole, part.diagram, self._manager.cube(bits))
            # One more step at this rate must fit too, so that the step which fails is not taken.
            if whole.node_count() ** 2 > current().effort.joined_nodes * before:
                return
        reads = frozenset[int]().union(*(part.reads for part in parts)) - self._hidden
        self.members = [*self.members[:first], Conjunct(whole, reads), *self.members[end:]]


class TurnRelation(Relation):
    """Neighbouring turns are merged up to `most_nodes`. That pays only where most of them are idle."""

    def __init__(
        self,
        turns: Turns,
        conjuncts: Sequence[Conjunct],
        hidden: frozenset[int],
        state: tuple[frozenset[int], frozenset[int]],
        most_nodes: int = 0,
    ) -> None:
        self._turns, (self._now, self._next) = turns, state
        parts = turns.in_order(conjuncts, self._next)
        super().__init__(turns.manager, (), hidden.union(*(part.reads & turns.carries for part in parts)))
        parts = clustered(self._manager, parts, self._hidden, 0)
        if most_nodes:  # Only with its inputs gone is an idle turn small.
            parts = clustered(self._manager, parts, self._hidden, most_nodes)
        self._chain = _Chain(self._manager, parts, self._hidden)
        self._stages: dict[tuple[frozenset[int], frozenset[int]], list[_Stage]] = {}
        self._watching = _observers_bits(parts, self._next)

    def product(self, operand: Bdd, quantified: frozenset[int]) -> Bdd:
        if not operand.satisfiable():
            return operand
        if self._is_backward(quantified) and operand.exists(self._turns.cube(quantified)) == operand:
            return operand & self._through(self._manager.true, quantified)
        return self._through(operand, quantified)

    def narrowed(self, condition: Conjunct) -> Relation:
        narrow = copy(self)
        narrow._conditions, narrow._stages = (*self._conditions, condition), {}
        return narrow

    def weight(self) -> int:
        return self._chain.weight

    def is_split(self) -> bool:
        return len(self._chain.members) > 1

    def in_one_piece(self, condition: Bdd) -> Bdd | None:
        return None

    def _through(self, operand: Bdd, quantified: frozenset[int]) -> Bdd:
        if self._clusters is not self._chain.members:
            self._clusters, self._stages = self._chain.members, {}
        started = self._manager.made
        unasked = self._watching & quantified
        if self._conditions or (unasked and operand.exists(self._turns.cube(unasked)) != operand):
            unasked = frozenset[int]()
        if (quantified, unasked) not in self._stages:
            self._stages[quantified, unasked] = self._planned(quantified, unasked)
        for stage in self._stages[quantified, unasked]:
            self._manager.checkpoint()
            diagram = stage.diagram
            if not stage.inputs.valid() and operand.exists(stage.inputs) == operand:
                diagram = self._turns.without(diagram, stage.inputs)
            operand = and_exists(operand, diagram, stage.cube)
        self._chain.charge(self._manager.made - started)
        return operand

    def _is_backward(self, quantified: frozenset[int]) -> bool:
        """It goes towards what is kept: the old state or the new, or else the agents whose bits are."""
        if self._now <= quantified or self._next <= quantified:
            return not self._now <= quantified
        ends = self._turns.ends
        kept = [turn for bit in self._next - quantified if (turn := bisect(ends, bit)) < len(ends)]
        return 2 * sum(kept) < len(kept) * (len(ends) - 1)

    def _planned(self, quantified: frozenset[int], unasked: frozenset[int]) -> list[_Stage]:
        """A machine whose next state is `unasked` for need not keep alive the bits that it reads."""
        backward = self._is_backward(quantified)
        clusters = [
            conjunct(part.diagram.exists(self._turns.cube(unasked))) if part.reads & unasked else part
            for part in (self._clusters[::-1] if backward else self._clusters)
        ]
        if self._conditions:
            condition = self._manager.all_of(each.diagram for each in self._conditions)
            first, *rest = clusters if backward else self._pruned(clusters, condition)
            reads = first.reads.union(*(each.reads for each in self._conditions))
            clusters = [Conjunct(first.diagram & condition, reads), *rest]
        inputs = frozenset[int]().union(*self._turns.inputs) - self._hidden
        return [
            _Stage(cluster.diagram, self._turns.cube(bits), self._turns.cube(bits & inputs))
            for cluster, bits in zip(clusters, last_reads(clusters, quantified | self._hidden), strict=True)
        ]

    def _pruned(self, clusters: list[Conjunct], condition: Bdd) -> list[Conjunct]:
        """Each turn drops the carries with which the later turns cannot meet the condition.

        If `done` may not change, the last link would be the first to rule out that someone does it.
        """
        cube, carries = self._turns.cube, self._turns.carries
        state = self._now | self._next
        shared = frozenset(filter(self._turns.is_shared, state))
        ahead = condition.exists(cube(state - shared))
        narrow: list[Conjunct] = []
        for cluster, begun in zip(clusters[::-1], last_reads(clusters[::-1], self._hidden), strict=True):
            hope = conjunct(ahead.exists(cube(self._next)))
            narrow.append(Conjunct(cluster.diagram & hope.diagram, cluster.reads | hope.reads))
            ahead = and_exists(ahead, cluster.diagram, cube(cluster.reads - shared - (carries - begun)))
        return narrow[::-1]


def _observers_bits(clusters: Sequence[Conjunct], next_bits: frozenset[int]) -> frozenset[int]:
    """The next bits that only one cluster reads, where that also reads what an earlier one wrote."""
    readers = Counter(bit for cluster in clusters for bit in cluster.reads & next_bits)
    written: set[int] = set()
    found: set[int] = set()
    for cluster in clusters:
        if not written.isdisjoint(cluster.reads):
            found.update(bit for bit in cluster.reads if readers[bit] == 1)
        written |= cluster.reads & next_bits
    return frozenset(found)
