"""Small subsets that still have some property.

QuickXplain (Junker, 2004) halves the items, and finds what the second half must add to the first. For
a subset of 2 among 1,000 it asks about 35 questions. Such a subset is minimal but need not be smallest.
"""

from collections.abc import Callable, Sequence
from itertools import chain, combinations, islice
from typing import TypeVar

from ..base.context import current

_Item = TypeVar("_Item")


def minimal(items: Sequence[_Item], suffices: Callable[[Sequence[_Item]], bool]) -> list[_Item]:
    """All the items must suffice, and none must not. Earlier items are preferred."""

    def needed(given: list[_Item], rest: list[_Item], may_suffice: bool) -> list[_Item]:
        if may_suffice and suffices(given):
            return []
        if len(rest) <= 1:
            return rest
        first, second = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        later = needed(given + first, second, True)
        return needed(given + later, first, bool(later)) + later

    return needed([], list(items), False)


def smaller(items: Sequence[_Item], size: int, suffices: Callable[[Sequence[_Item]], bool]) -> list[_Item]:
    """The first set of fewer than `size` items that suffices, among the first few dozen; else nothing."""
    subsets = chain.from_iterable(combinations(items, fewer) for fewer in range(1, size))
    return list(next(filter(suffices, islice(subsets, current().effort.smaller_sets_tried)), ()))
