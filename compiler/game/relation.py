"""A large relation as a conjunction of clusters, with early quantification.

After Burch, Clarke and Long, "Symbolic model checking with partitioned transition relations" (1991).
For `exists a, b. S & P(a) & Q(a, b)`, neither `P & Q` nor `S & P & Q` need be built: each variable
goes as soon as the last cluster that reads it has been conjoined. Neighbouring parts are merged
while the result stays small, so that a well-ordered model ends as a single diagram.

A memory with k values that watches the game would multiply its relation by up to k squared. So a large one is
kept in a *phase* of its own, before the game's step or after it, and then only adds to the work.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import chain
from math import inf

from attrs import frozen

from ..base.context import current
from ..logic.bdd import Bdd, Manager, and_exists, support

_WORK_PER_NODE = 10  # Of one limit: about what merging up to the next will cost.
_WORK_OF_A_STAGE = 50  # Of a product, besides the nodes that it reads and makes.
_RISK = 10_000  # Sizes whose product is more than this many times the limit are not worth trying.


@frozen(eq=False, repr=False)
class Conjunct:
    diagram: Bdd
    reads: frozenset[int]  # It may name more than the diagram reads.
    links: tuple["Conjunct", ...] = ()  # The same in pieces, with carries between them: see `turns`.
    room: Sequence[int] = ()  # The bits that are kept for those carries.
    phase: int = 0  # -1 if it reads only the old state, and 1 if it reads the outcome.
    growth: float = 1  # How much a merge may enlarge it. For a cluster, as much as the last one did.


def conjunct(diagram: Bdd, *, phase: int = 0) -> Conjunct:
    return Conjunct(diagram, support(diagram), phase=phase)


def by_place(conjuncts: Iterable[Conjunct]) -> list[Conjunct]:
    return sorted(conjuncts, key=lambda part: max(part.reads, default=0))


class _Clusters:
    """Merges a little at first, and further once products have cost more than that is likely to."""

    def __init__(self, manager: Manager, conjuncts: list[Conjunct], hidden: frozenset[int]) -> None:
        self._manager, self._hidden = manager, hidden
        phases: list[list[Conjunct]] = [[], [], []]
        for part in conjuncts:  # Each phase is clustered alone, so only one may read what is hidden.
            phases[1 + part.phase * hidden.isdisjoint(part.reads)].append(part)
        self.phases = [parts for parts in phases if parts] or [[]]
        effort = current().effort
        self._limits = [effort.first_cluster_nodes, effort.cluster_nodes, effort.last_cluster_nodes]
        self._limit = 0
        self._merge_further()

    def charge(self, work: int) -> None:
        self._work_left -= work + self._large
        if self._work_left < 0:
            self._merge_further()

    def merge_up_to(self, nodes: int) -> None:
        while self._limit < nodes and self._work_left < inf:
            self._merge_further()

    def _merge_further(self) -> None:
        started, (limit, *later) = self._manager.made, self._limits
        # A turn may end in here, so nothing changes until the merging is done.
        self.phases = [clustered(self._manager, by_place(p), self._hidden, limit) for p in self.phases]
        self._limit, self._limits = limit, later
        self.members = list(chain(*self.phases))
        sizes = (part.diagram.node_count() for part in self.members)
        # Passing over a large cluster is work too, even if it makes no node.
        self._large = sum(size for size in sizes if size > current().effort.first_cluster_nodes)
        is_done = len(self.members) == len(self.phases) or not self._limits
        least = self._limit * _WORK_PER_NODE
        self._work_left = inf if is_done else max(least, self._manager.made - started)


class Relation:
    """`exists hidden. conjuncts[0] & conjuncts[1] & ...`"""

    def __init__(
        self, manager: Manager, conjuncts: Iterable[Conjunct], hidden: frozenset[int] = frozenset()
    ) -> None:
        self._manager, self._hidden = manager, hidden
        self._shared = _Clusters(manager, list(conjuncts), hidden)
        self._conditions: tuple[Conjunct, ...] = ()
        self._clusters: list[Conjunct] = []  # The shared ones for which the schedules were made.
        self._schedules: dict[frozenset[int], list[tuple[Conjunct, Bdd]]] = {}

    def product(self, operand: Bdd, quantified: frozenset[int]) -> Bdd:
        """`exists quantified. operand & self`. The operand must read no hidden variable."""
        self._manager.checkpoint()
        stages = self._scheduled(quantified)
        started, first = self._manager.made, operand
        for cluster, cube in stages:
            operand = and_exists(operand, cluster.diagram, cube)
        if len(stages) > 1:
            passes = (_WORK_OF_A_STAGE + first.node_count()) * len(stages)
            self._shared.charge(self._manager.made - started + passes)
        return operand

    def narrowed(self, condition: Conjunct) -> "Relation":
        """Adds a condition on variables that are not hidden, without clustering again."""
        narrow = copy(self)
        narrow._conditions, narrow._clusters = (*self._conditions, condition), []
        return narrow

    def weight(self) -> int:
        """The nodes that even a step of one agent goes through."""
        return sum(cluster.diagram.node_count() for cluster in self._shared.members)

    def is_split(self) -> bool:
        """Whether it is too large for one diagram."""
        self._shared.merge_up_to(current().effort.cluster_nodes)
        return len(self._shared.members) > 1

    def in_one_piece(self, condition: Bdd) -> Bdd | None:
        """`condition & self`, if that is small. It often is for the reachable states, when few are."""
        self._shared.merge_up_to(current().effort.cluster_nodes)
        most = current().effort.piece_nodes
        for cluster, cube in self._scheduled(frozenset()):
            if condition.node_count() * cluster.diagram.node_count() > most * _RISK:
                return None
            self._manager.checkpoint()
            condition = and_exists(condition, cluster.diagram, cube)
            if condition.node_count() > most:
                return None
        return condition

    def _scheduled(self, quantified: frozenset[int]) -> list[tuple[Conjunct, Bdd]]:
        """Each cluster, with the variables that no later one reads."""
        if self._clusters is not self._shared.members:
            self._clusters, self._schedules = self._shared.members, {}
        if quantified not in self._schedules:
            leaving = quantified | self._hidden
            phases = self._shared.phases
            orders = (self._clusters, list(chain(*phases[::-1])))[: len(phases)]
            first, *rest = min(orders, key=lambda clusters: _lifetime(clusters, quantified))
            for condition in self._conditions:
                first = Conjunct(first.diagram & condition.diagram, first.reads | condition.reads)
            cubes = map(self._manager.cube, last_reads([first, *rest], leaving))
            self._schedules[quantified] = list(zip([first, *rest], cubes, strict=True))
        return self._schedules[quantified]


def _lifetime(clusters: Sequence[Conjunct], bits: frozenset[int]) -> int:
    return sum(number * len(last) for number, last in enumerate(last_reads(clusters, bits)))


def last_reads(clusters: Sequence[Conjunct], bits: frozenset[int]) -> list[frozenset[int]]:
    """For each cluster, those of the bits that no later one reads. The first takes all that are left."""
    found: list[frozenset[int]] = []
    for cluster in reversed(clusters[1:]):
        found.append(bits & cluster.reads)
        bits -= cluster.reads
    return [bits, *reversed(found)]


def clustered(
    manager: Manager, conjuncts: list[Conjunct], hidden: frozenset[int], most_nodes: int
) -> list[Conjunct]:
    conjuncts = [part for part in conjuncts if not part.diagram.valid()] or [conjunct(manager.true)]
    readers = Counter(number for part in conjuncts for number in part.reads & hidden)
    refused: set[tuple[Conjunct, Conjunct]] = set()
    sizes = {part: part.diagram.node_count() for part in conjuncts}

    def merged(left: Conjunct, right: Conjunct) -> Conjunct | None:
        if (left, right) in refused or sizes[left] * sizes[right] > most_nodes * _RISK:
            return None
        total = sizes[left] + sizes[right]
        # One merge cannot be stopped, and what blew up once will again.
        if max(left.growth, right.growth, 1) * total > max(most_nodes, total):
            return None
        manager.checkpoint()
        shared = left.reads & right.reads & hidden
        private = [number for number in shared if readers[number] == 2]
        diagram = and_exists(left.diagram, right.diagram, manager.cube(private))
        size = diagram.node_count()
        if size > max(most_nodes, total):
            refused.add((left, right))
            return None
        readers.subtract(shared)
        both = Conjunct(diagram, (left.reads | right.reads).difference(private), growth=size / total)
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
        diagram = part.diagram.exists(manager.cube(private))
        return Conjunct(diagram, part.reads.difference(private), growth=part.growth)

    return [without_private(part) for part in conjuncts]
