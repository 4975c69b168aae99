"""Finds progress that is a weighted sum of simple conditions, such as 1/30 for each chore that is done.

The weights are solved for on random views, with the conditions taken in the order in which a person would
think of them. Then the sum is checked on the diagrams, and views that it gets wrong join the sample.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from random import Random

from ...logic.bdd import Bdd, meets, split
from ...logic.expr import Apply, Op
from .covers import Covers
from .vocabulary import Phrase, alike, literal

_MOST_FEATURES = 200
_MOST_VALUES = 16  # In a domain whose values may each have a weight.
_FIRST_SAMPLE = 48
_SPARE_SAMPLES = 16  # Beyond the number of weights, or any sum would fit.
_MOST_ROUNDS = 6
_TOLERANCE = 1e-6

Ranks = Mapping[int, Bdd]  # The views that have each whole number. They do not overlap.
Sum = list[tuple[int, Phrase]]


class LinearFitter:
    def __init__(self, covers: Covers) -> None:
        self._words, self._sources = covers.words, covers.sources
        self._features: list[Phrase] = []
        self._unused = self._candidates()

    def fit(self, ranks: Ranks) -> Sum | None:
        """Its first member is the constant."""
        random = Random(0)
        sample = self._sample(ranks, _FIRST_SAMPLE, random)
        for _ in range(_MOST_ROUNDS):
            weights, used = _solve(self._columns(sample), [float(rank) for rank in sample.values()])
            more = self._sample(ranks, len(sample), random) if used + _SPARE_SAMPLES > len(sample) else {}
            if not more.keys() <= sample.keys():
                sample |= more
                continue
            if weights is None:
                return None
            found = [(weight, self._features[n]) for n, weight in enumerate(weights) if weight or not n]
            wrong = self._wrong(ranks, found)
            if not wrong:
                return found
            sample |= self._sample(wrong, _SPARE_SAMPLES, random)
        return None

    def _columns(self, sample: Collection[Bdd]) -> Iterator[list[float]]:
        """Each feature on each view. Later features cost more, so they are made only when asked for."""
        for number in range(_MOST_FEATURES):
            if number == len(self._features):
                self._features += islice(self._unused, 1)
            if number < len(self._features):
                yield [float(meets(point, self._features[number].views)) for point in sample]

    def _candidates(self) -> Iterator[Phrase]:
        words, sources = self._words, self._sources
        yield words.all_of([])
        yield from (literal(block, range(1, len(block.values))) for block in words.view if block.now)
        lists = [each for each in sources.reads if isinstance(each, Apply) and each.op in (Op.AND, Op.OR)]
        yield from (sources.phrase(each) for each in lists if each.op is Op.OR)
        groups = alike(block for block in words.view if 1 < len(block.values) <= _MOST_VALUES)
        families: list[list[Phrase]] = []
        for group in groups:
            positions = range(1, len(group[0].values))
            families.append([literal(block, positions) for block in group])
            if positions[1:] and group[1:]:
                families.append(
                    [words.at_least(1, [literal(b, [each]) for b in group]) for each in positions]
                )
                yield from families[-1]
        # A count need not rise evenly.
        yield from (words.at_least(n + 1, each) for each in families if each[2:] for n in range(len(each)))
        yield from (literal(b, [n]) for group in groups for b in group for n in range(2, len(b.values)))
        yield from (sources.phrase(each) for each in lists if each.op is Op.AND)

    def _sample(self, ranks: Ranks, size: int, random: Random) -> dict[Bdd, int]:
        """Single views, evenly from all ranks."""
        each = range(-(-size // len(ranks)))
        return {self._point(views, random): rank for rank, views in ranks.items() for _ in each}

    def _point(self, views: Bdd, random: Random) -> Bdd:
        values: dict[int, bool] = {}
        bias = random.random()  # Or the first variables of a count would always be half true.
        for bit in self._words.bits:
            high, low = split(views, bit)
            values[bit] = high.satisfiable() and (not low.satisfiable() or random.random() < bias)
            views = high if values[bit] else low
        return self._words.manager.assignment(values)

    def _wrong(self, ranks: Ranks, found: Sum) -> Ranks:
        totals = self.totals(found, self._words.manager.any_of(ranks.values()))
        wrong = {rank: views & ~totals[rank] if rank in totals else views for rank, views in ranks.items()}
        return {rank: views for rank, views in wrong.items() if views.satisfiable()}

    def totals(self, found: Sum, views: Bdd) -> Ranks:
        """Splits the views by their sum."""
        manager = self._words.manager
        totals = {0: manager.true}
        # From the bottom of the diagrams up, so that each step adds a layer and rebuilds nothing.
        for weight, phrase in sorted(found, key=lambda each: -(each[1].views.node_var() or 0)):
            manager.checkpoint()
            totals = {
                total: phrase.views.ite(
                    totals.get(total - weight, manager.false), totals.get(total, manager.false)
                )
                for total in sorted({*totals, *(total + weight for total in totals)})
            }
            totals = {total: where for total, where in totals.items() if meets(where, views)}
        return {total: where & views for total, where in totals.items()}


def _solve(columns: Iterator[list[float]], wanted: list[float]) -> tuple[list[int] | None, int]:
    """Whole weights of the first columns that add up to `wanted`, and how many of those are independent.

    Gauss's elimination, one column at a time.
    """
    # Each has a pivot, the column reduced to 1 there, and how that is made of the given columns.
    basis: list[tuple[int, list[float], dict[int, float]]] = []
    weights: dict[int, float] = {}
    for number, column in enumerate(columns):
        recipe = {number: 1.0}
        for pivot, other, parts in basis:
            if abs(factor := column[pivot]) > _TOLERANCE:
                column = [mine - factor * theirs for mine, theirs in zip(column, other, strict=True)]
                _add(recipe, -factor, parts)
        scale = max(column, key=abs)
        if abs(scale) > _TOLERANCE:
            pivot, reduced = column.index(scale), [each / scale for each in column]
            basis.append((pivot, reduced, {n: each / scale for n, each in recipe.items()}))
            factor = wanted[pivot]
            wanted = [mine - factor * theirs for mine, theirs in zip(wanted, reduced, strict=True)]
            _add(weights, factor, basis[-1][2])
            if max(map(abs, wanted)) < _TOLERANCE:
                is_whole = all(abs(each - round(each)) < _TOLERANCE for each in weights.values())
                return [round(weights.get(n, 0)) for n in range(number + 1)] if is_whole else None, len(basis)
    return None, 0


def _add(total: dict[int, float], factor: float, parts: Mapping[int, float]) -> None:
    for number, part in parts.items():
        total[number] = total.get(number, 0.0) + factor * part
