"""Turns lists of guards into decision diagrams, so that finding the first that holds reads each value once.

These are reduced ordered diagrams (Bryant, 1986) whose nodes split a column's numbers into intervals, and
whose leaves are numbers. `[a & x >= 2, !a]` asks for `a`: if it is false the answer is 2, and if not it asks
for `x`, to answer 1 or 0. Some guards have no small diagram. A part that grows too large is then given a
further column, which is worked out first and read like a variable, so no input takes exponential room.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from .digraphs import components
from .guards import AtLeast, Condition, Guard, Term, Value, Values, allowed, names_read, terms_of

MOST_WORK = 8  # Nodes that one operation may add for each column,
_SPARE_COLUMNS = 128  # with an allowance for small views.

Numbering = Callable[[str, Value], int]  # The number that stands for a variable's value in its column.

_FALSE, _TRUE = ~0, ~1  # The leaf for `n` is `~n`. Any other diagram is the position of its first node.
_Choice = tuple[int, int, int]  # If, then, else.


class _Split(NamedTuple):
    level: int
    starts: tuple[int, ...]  # Of each interval but the first.
    children: tuple[int, ...]


class Comparisons(NamedTuple):
    """Diagrams as comparisons. Node `n` below `leaves` is the answer `n`, and leads to itself."""

    nodes: list[tuple[int, int, int, int]]  # A column, a bound, and what follows below it and from it on.
    leaves: int
    depths: list[int]  # By node, the most comparisons that are left.
    roots: list[int]
    derived: list[int]  # The root for each further column. It reads only the columns before its own.


def comparisons(
    variables: Sequence[str],
    conditions: Mapping[str, Condition],
    lists: Sequence[Sequence[Guard]],
    number: Numbering,
) -> Comparisons:
    """For each list, a diagram that gives the position of its first true guard, from 1, or 0 for none."""
    guards = list({id(guard): guard for each in lists for guard in each}.values())
    read = set(names_read(conditions, *guards) if conditions else ())
    conditions = {name: each for name, each in conditions.items() if name in read}
    builder = _Builder(_order(variables, conditions, guards), number)
    for name, each in conditions.items():
        builder.conditions[name] = (
            builder.counted(each) if isinstance(each, AtLeast) else builder.first_true([each])
        )
    roots = [builder.first_true(guards) for guards in lists]
    return builder.flattened(roots, variables, max([1, *map(len, lists)]) + 1)


def spans(name: str, values: Values, number: Numbering) -> list[range]:
    """The numbers in a column that stand for the values."""
    if isinstance(values, range) and values.step == 1:
        return [values] if values else []
    return [range(n, n + 1) for n in {number(name, value) for value in allowed(values)}]


def _order(
    variables: Sequence[str], conditions: Mapping[str, Condition], guards: Sequence[Guard]
) -> list[str]:
    """Names that share a term stay close and in order, and come before what their conditions read."""
    numbers = {name: index for index, name in enumerate((*variables, *conditions))}
    after: dict[int, dict[int, None]] = {index: {} for index in reversed(numbers.values())}
    owned: list[tuple[list[str], Guard]] = [([name], terms_of(each)) for name, each in conditions.items()]
    owned += [([], guard) for guard in guards]
    for owner, guard in owned:
        for term in guard:
            for first, second in pairwise([*owner, *sorted(term, key=conditions.__contains__)]):
                after[numbers[first]][numbers[second]] = None
    later = {index for each in after.values() for index in each}
    rank = components({index: after[index] for index in sorted(after, key=later.__contains__)})
    return sorted(variables, key=lambda name: -rank[numbers[name]])


class _Builder:
    def __init__(self, order: Sequence[str], number: Numbering) -> None:
        self.conditions: dict[str, int] = {}
        self._order, self._number = order, number
        self._levels = {name: level for level, name in enumerate(order)}
        self._derived: list[int] = []  # Their levels follow those of the variables.
        self._splits: list[_Split] = []
        self._positions: dict[_Split, int] = {}
        self._terms: dict[tuple[tuple[str, Values], ...], int] = {}
        self._chosen: dict[_Choice, int] = {}

    def first_true(self, guards: Sequence[Guard]) -> int:
        found = _FALSE
        for position, guard in reversed([*enumerate(guards, 1)]):
            for term in reversed(guard):
                found = self._choose(self._term(term), ~position, found)
        return found

    def counted(self, condition: AtLeast) -> int:
        """From the last term up, a diagram for each number of true terms that may still be needed."""
        terms = sorted(map(self._term, condition.terms), key=self._level)
        needing = {0: _TRUE}
        for before, term in reversed([*enumerate(terms)]):
            counts = range(max(1, condition.count - before), min(condition.count, len(terms) - before) + 1)
            needing |= {n: self._choose(term, needing[n - 1], needing.get(n, _FALSE)) for n in counts}
        return needing.get(max(condition.count, 0), _FALSE)

    def flattened(self, roots: Sequence[int], variables: Sequence[str], leaves: int) -> Comparisons:
        """A split into many intervals becomes a binary search."""
        place = {name: column for column, name in enumerate(variables)}
        columns = [
            *(place[name] for name in self._order),
            *range(len(place), len(place) + len(self._derived)),
        ]
        nodes, depths = [(0, 0, leaf, leaf) for leaf in range(leaves)], [0] * leaves
        numbers = {~leaf: leaf for leaf in range(leaves)}

        def search(column: int, starts: Sequence[int], children: Sequence[int]) -> int:
            if not starts:
                return numbers[children[0]]
            half = len(starts) // 2
            low = search(column, starts[:half], children[: half + 1])
            high = search(column, starts[half + 1 :], children[half + 1 :])
            nodes.append((column, starts[half], low, high))
            depths.append(1 + max(depths[low], depths[high]))
            return len(nodes) - 1

        for diagram in sorted(each for each in self._parts([*roots, *self._derived]) if each >= 0):
            level, starts, children = self._splits[diagram]
            numbers[diagram] = search(columns[level], starts, children)
        return Comparisons(
            nodes, leaves, depths, [numbers[r] for r in roots], [numbers[r] for r in self._derived]
        )

    def _term(self, term: Term) -> int:
        items = tuple(term.items())
        if (found := self._terms.get(items)) is None:
            if len(items) == 1:
                found = self._entry(*items[0])
            else:
                found, entries = _TRUE, [self._term({name: values}) for name, values in items]
                for entry in sorted(entries, key=self._level, reverse=True):
                    found = self._choose(entry, found, _FALSE)
            self._terms[items] = found
        return found

    def _entry(self, name: str, values: Values) -> int:
        if name in self.conditions:
            then, otherwise = (_TRUE if truth in allowed(values) else _FALSE for truth in (True, False))
            return self._choose(self.conditions[name], then, otherwise)
        if isinstance(values, bool):
            return self._split(self._levels[name], [1], [_FALSE, _TRUE] if values else [_TRUE, _FALSE])
        found = spans(name, values, self._number)
        inside = {span.stop: _FALSE for span in found} | {span.start: _TRUE for span in found}
        return self._split(
            self._levels[name], sorted(inside), [_FALSE, *map(inside.__getitem__, sorted(inside))]
        )

    def _choose(self, condition: int, then: int, otherwise: int) -> int:
        if (found := self._known((condition, then, otherwise))) is not None:
            return found
        found = self._within((condition, then, otherwise), MOST_WORK * (len(self._order) + _SPARE_COLUMNS))
        if found is None:  # With both branches below all else, the result is no larger than the condition.
            found = self._within((condition, self._as_column(then), self._as_column(otherwise)), inf)
        assert found is not None
        return found

    def _within(self, choice: _Choice, work: float) -> int | None:
        """If-then-else, or None if it takes more work. A view can be deeper than Python's stack."""
        pending = [choice]
        while pending:
            if self._known(pending[-1]) is not None:
                pending.pop()
                continue
            level, starts, parts = self._cases(pending[-1])
            children = [child for part in parts if (child := self._known(part)) is not None]
            if len(children) < len(parts):
                pending += parts
            elif (work := work - 1) < 0:
                return None
            else:
                self._chosen[pending.pop()] = self._split(level, starts, children)
        return self._known(choice)

    def _known(self, choice: _Choice) -> int | None:
        condition, then, otherwise = choice
        if condition < 0 or then == otherwise:
            return then if condition == _TRUE else otherwise
        return condition if then == _TRUE and otherwise == _FALSE else self._chosen.get(choice)

    def _cases(self, choice: _Choice) -> tuple[int, list[int], list[_Choice]]:
        """What is left of the choice in each interval of its first column."""
        splits = [self._splits[each] if each >= 0 else None for each in choice]
        level = min(split.level for split in splits if split)
        starts = sorted(
            {start for split in splits if split and split.level == level for start in split.starts}
        )
        conditions, thens, otherwises = (
            [split.children[bisect_right(split.starts, start)] for start in (-inf, *starts)]
            if split and split.level == level
            else [each] * (len(starts) + 1)
            for each, split in zip(choice, splits, strict=True)
        )
        return level, starts, list(zip(conditions, thens, otherwises, strict=True))

    def _as_column(self, diagram: int) -> int:
        if diagram < 0:
            return diagram
        self._derived.append(diagram)
        leaves = sorted((each for each in self._parts([diagram]) if each < 0), reverse=True)
        return self._split(len(self._order) + len(self._derived) - 1, [~leaf for leaf in leaves[1:]], leaves)

    def _split(self, level: int, starts: Sequence[int], children: Sequence[int]) -> int:
        kept = [index for index in range(len(starts)) if children[index] != children[index + 1]]
        if not kept:
            return children[0]
        split = _Split(level, tuple(starts[i] for i in kept), (children[0], *(children[i + 1] for i in kept)))
        if split not in self._positions:
            self._positions[split] = len(self._splits)
            self._splits.append(split)
        return self._positions[split]

    def _level(self, diagram: int) -> float:
        return self._splits[diagram].level if diagram >= 0 else inf

    def _parts(self, roots: Iterable[int]) -> set[int]:
        found = set(roots)
        pending = list(found)
        for diagram in pending:  # The list grows as parts are found.
            new = set(self._splits[diagram].children if diagram >= 0 else ()) - found
            found |= new
            pending += new
        return found
