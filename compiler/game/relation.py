"""A large relation as a conjunction of clusters, with early quantification.

After Burch, Clarke and Long, "Symbolic model checking with partitioned transition relations" (1991).
For `exists a, b. S & P(a) & Q(a, b)`, neither `P & Q` nor `S & P & Q` need be built: each variable
goes as soon as the last cluster that reads it has been conjoined. Neighbouring parts are merged
while the result stays small, so that a well-ordered model ends as a single diagram.
"""

from collections import Counter
from collections.abc import Iterable
from copy import copy

from attrs import frozen

from ..logic.bdd import Bdd, Manager, and_exists, support

_CLUSTER_NODES = 40_000
_PRODUCT_NODES = 400_000_000  # Sizes with a larger product are not worth the risk of trying.
_PIECE_CLUSTERS = 5  # One piece is worth this many clusters.


@frozen(eq=False)
class Conjunct:
    diagram: Bdd
    reads: frozenset[int]  # It may name more than the diagram reads.


def conjunct(diagram: Bdd) -> Conjunct:
    return Conjunct(diagram, support(diagram))


class Relation:
    """`exists hidden. conjuncts[0] & conjuncts[1] & ...`"""

    def __init__(
        self, manager: Manager, conjuncts: Iterable[Conjunct], hidden: frozenset[int] = frozenset()
    ) -> None:
        self._manager = manager
        self.clusters = _clustered(manager, list(conjuncts), hidden)
        self._hidden = hidden
        self._schedules: dict[frozenset[int], list[Bdd]] = {}

    def product(self, operand: Bdd, quantified: frozenset[int]) -> Bdd:
        """`exists quantified. operand & self`. The operand must read no hidden variable."""
        self._manager.checkpoint()
        if quantified not in self._schedules:
            self._schedules[quantified] = self._schedule(quantified)
        for cluster, cube in zip(self.clusters, self._schedules[quantified], strict=True):
            operand = and_exists(operand, cluster.diagram, cube)
        return operand

    def narrowed(self, condition: Conjunct) -> "Relation":
        """Adds a condition on variables that are not hidden, without clustering again."""
        first, *rest = self.clusters
        narrow = copy(self)
        narrow.clusters = [Conjunct(first.diagram & condition.diagram, first.reads | condition.reads), *rest]
        narrow._schedules = self._schedules if not rest else {}
        return narrow

    def in_one_piece(self, condition: Bdd) -> Bdd | None:
        """`condition & self`, if that is small. It often is for the reachable states, when few are."""
        for cluster, cube in zip(self.clusters, self._schedule(frozenset()), strict=True):
            if condition.node_count() * cluster.diagram.node_count() > _PRODUCT_NODES * _PIECE_CLUSTERS:
                return None
            self._manager.checkpoint()
            condition = and_exists(condition, cluster.diagram, cube)
            if condition.node_count() > _CLUSTER_NODES * _PIECE_CLUSTERS:
                return None
        return condition

    def _schedule(self, quantified: frozenset[int]) -> list[Bdd]:
        left = quantified | self._hidden
        cubes: list[Bdd] = []
        for cluster in reversed(self.clusters[1:]):
            cubes.append(self._manager.cube(left & cluster.reads))
            left -= cluster.reads
        return [self._manager.cube(left), *reversed(cubes)]


def _clustered(manager: Manager, conjuncts: list[Conjunct], hidden: frozenset[int]) -> list[Conjunct]:
    conjuncts = [part for part in conjuncts if not part.diagram.valid()] or [conjunct(manager.true)]
    conjuncts.sort(key=lambda part: max(part.reads, default=0))
    readers = Counter(number for part in conjuncts for number in part.reads & hidden)
    refused: set[tuple[Conjunct, Conjunct]] = set()
    sizes = {part: part.diagram.node_count() for part in conjuncts}

    def merged(left: Conjunct, right: Conjunct) -> Conjunct | None:
        if (left, right) in refused or sizes[left] * sizes[right] > _PRODUCT_NODES:
            return None
        manager.checkpoint()
        shared = left.reads & right.reads & hidden
        private = [number for number in shared if readers[number] == 2]
        diagram = and_exists(left.diagram, right.diagram, manager.cube(private))
        size = diagram.node_count()
        if size > max(_CLUSTER_NODES, sizes[left] + sizes[right]):
            refused.add((left, right))
            return None
        readers.subtract(shared)
        both = Conjunct(diagram, (left.reads | right.reads).difference(private))
        sizes[both] = size
        return both

    # Rounds of pairs keep the work near linear, where one growing cluster would make it quadratic.
    while True:
        rest = conjuncts[::-1]
        fewer: list[Conjunct] = []
        while rest:
            part = rest.pop()
            both = merged(part, rest[-1]) if rest else None
            if both:
                rest.pop()
            fewer.append(both or part)
        if len(fewer) == len(conjuncts):
            break
        conjuncts = fewer

    def without_private(part: Conjunct) -> Conjunct:
        private = [number for number in part.reads & hidden if readers[number] == 1]
        return Conjunct(part.diagram.exists(manager.cube(private)), part.reads.difference(private))

    return [without_private(part) for part in conjuncts]
