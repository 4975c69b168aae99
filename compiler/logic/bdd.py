"""Binary decision diagrams. No other module uses oxidd.

Variables are numbers, ordered by value and never reordered, so unrelated users share a manager and
each gives the numbers its own meaning. Two traps: `bool()` of any diagram is `True`, so ask
`satisfiable()`; and combining diagrams of two managers aborts the process.

These are plain diagrams. The library's kind with complement edges is no faster on our tasks, and can
take exponential time on arithmetic, such as comparing a sum of 27 bits.
"""

import gc
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from weakref import WeakSet

from ..base.budget import OUT_OF_MEMORY, LimitError, checkpoint
from ..base.context import current
from ..base.memory import room, usable_memory
from .oxidd_core import BDDFunction, BDDManager, BooleanOperator, DDMemoryError

Bdd = BDDFunction
OutOfNodesError = DDMemoryError

_BYTES_PER_NODE = 48  # The node, its entry in the unique table, and that table's room to grow.
_BYTES_PER_CACHE_ENTRY = 20
_FIRST_COLLECTION = 1 << 21
_SMALL_CAPACITY = 1 << 23
_SHARE_OF_MEMORY = 2 / 3
_STACK_SETTING, _STACK_BYTES = "OXIDD_STACK_SIZE", 16 << 20
_MOST_UNCOLLECTED = 16
_UNCOUNTED_NODES = 50_000


class Manager:
    def __init__(self, capacity: int, cache_size: int, when_full: str = OUT_OF_MEMORY) -> None:
        # The library otherwise reserves a gigabyte of address space for a thread that we never use.
        # It has no other way to be told, so the setting lasts for this one call.
        is_ours = _STACK_SETTING not in os.environ
        if is_ours:
            os.putenv(_STACK_SETTING, str(_STACK_BYTES))
        try:
            self._inner = BDDManager(capacity, cache_size, 1)
        finally:
            if is_ours:
                os.unsetenv(_STACK_SETTING)
        self._capacity, self._when_full = capacity, when_full
        self._collect_at = min(_FIRST_COLLECTION, capacity // 2)
        self._freed = 0
        self._counted = 0  # The nodes that have been charged as work.
        self.images = 0  # Taken so far. Unlike the nodes made, that is the same in every run.
        self._literals: dict[int, tuple[Bdd, Bdd]] = {}  # Each variable false, and true.
        self.true = self._inner.true()
        self.false = self._inner.false()

    def variable(self, number: int) -> Bdd:
        return (self._literals.get(number) or self._new_literals(number))[True]

    def _new_literals(self, number: int) -> tuple[Bdd, Bdd]:
        missing = number + 1 - self._inner.num_vars()
        if missing > 0:
            self._inner.add_vars(missing)
        variable = self._inner.var(number)
        return self._literals.setdefault(number, (~variable, variable))

    def cube(self, numbers: Iterable[int]) -> Bdd:
        """The set of variables, as the quantifiers take it."""
        return self.assignment(dict.fromkeys(numbers, True))

    def assignment(self, values: Mapping[int, bool]) -> Bdd:
        result = self.true
        for number in sorted(values, reverse=True):
            result &= (self._literals.get(number) or self._new_literals(number))[values[number]]
        return result

    def all_of(self, members: Iterable[Bdd]) -> Bdd:
        return _fold(Bdd.__and__, list(members) or [self.true])

    def any_of(self, members: Iterable[Bdd]) -> Bdd:
        return _fold(Bdd.__or__, list(members) or [self.false])

    def any_of_many(self, members: Iterable[Bdd]) -> Bdd:
        """With checkpoints on the way, as the union of hundreds can be too large ever to finish."""

        def union(left: Bdd, right: Bdd) -> Bdd:
            if self._inner.approx_num_inner_nodes() > self._counted + _UNCOUNTED_NODES:
                self.checkpoint()
            return left | right

        return _fold(union, list(members) or [self.false])

    def renaming(self, pairs: Iterable[tuple[int, int]]) -> Callable[[Bdd], Bdd]:
        substitution = Bdd.make_substitution([(old, self.variable(new)) for old, new in pairs])
        return lambda diagram: diagram.substitute(substitution)

    def count(self, diagram: Bdd, variables: int) -> int:
        """The number of solutions over `variables` variables, which include all that it reads."""
        levels = max(self._inner.num_vars(), variables)
        return diagram.sat_count(levels) >> (levels - variables)

    @property
    def made(self) -> int:
        """About how many nodes it has made so far."""
        return self._freed + self._inner.approx_num_inner_nodes()

    def checkpoint(self) -> None:
        """Honours the limits, and frees dead nodes before the library would, which is too late."""
        nodes = self._inner.approx_num_inner_nodes()
        made, self._counted = max(0, nodes - self._counted), nodes
        checkpoint(made)
        if nodes > self._collect_at:
            self._inner.gc()
            live = self._inner.num_inner_nodes()
            self._counted = self._inner.approx_num_inner_nodes()
            self._freed += nodes - self._counted
            if live > self._capacity * 0.7:
                raise LimitError(self._when_full)
            self._collect_at = min(max(_FIRST_COLLECTION, 3 * live), (self._capacity + live) // 2)


_uncollected: WeakSet[Manager] = WeakSet()  # Those made since the last search for cycles.


def manager(*, large: bool = False) -> Manager:
    """The current context's small or large manager. The large one takes longer to set up."""
    return current().own((Manager, large), partial(_new_manager, large))


def _new_manager(large: bool) -> Manager:
    memory = int(usable_memory(current().memory) * _SHARE_OF_MEMORY)
    small = _SMALL_CAPACITY * current().effort.small_task_room
    capacity = min(memory // _BYTES_PER_NODE, 1 << 30, 1 << 30 if large else small)
    cache_size = min(1 << (21 if large else 16), 1 << (capacity // 2).bit_length())
    size = capacity * _BYTES_PER_NODE + cache_size * _BYTES_PER_CACHE_ENTRY + _STACK_BYTES

    def fits() -> bool:
        left = room()
        return left is None or left > size

    # Cycles can keep the managers of earlier calls, and Python's collector does not know their weight.
    if len(_uncollected) >= _MOST_UNCOLLECTED or not fits():
        gc.collect()
        _uncollected.clear()
    while not fits() and capacity > 1 << 16:
        size -= capacity // 2 * _BYTES_PER_NODE
        capacity //= 2
    if not fits():
        raise LimitError(OUT_OF_MEMORY)
    is_capped = not large and capacity == small
    when_full = f"the diagrams outgrew {small:,} nodes (--effort)" if is_capped else OUT_OF_MEMORY
    _uncollected.add(made := Manager(capacity, cache_size, when_full))
    return made


def _fold(combine: Callable[[Bdd, Bdd], Bdd], members: list[Bdd]) -> Bdd:
    # As a balanced tree, since a chain rebuilds its whole result for each member.
    while len(members) > 1:
        members = [*map(combine, members[::2], members[1::2]), *members[len(members) & ~1 :]]
    return members[0]


def and_exists(left: Bdd, right: Bdd, cube: Bdd) -> Bdd:
    return left.apply_exists(BooleanOperator.AND, right, cube)


def meets(left: Bdd, right: Bdd) -> bool:
    return (left & right).satisfiable()


def within(inner: Bdd, outer: Bdd) -> bool:
    return inner.imp(outer).valid()


def split(diagram: Bdd, number: int) -> tuple[Bdd, Bdd]:
    """The diagram with the variable true, and with it false. It must read no earlier variable."""
    branches = diagram.cofactors() if diagram.node_var() == number else None
    return branches or (diagram, diagram)


def support(diagram: Bdd) -> frozenset[int]:
    """The variables that it reads."""
    numbers: set[int] = set()
    seen = {diagram}
    pending = [diagram]
    while pending:
        node = pending.pop()
        for branch in node.cofactors() or ():
            if branch not in seen:
                seen.add(branch)
                pending.append(branch)
        if (number := node.node_var()) is not None:
            numbers.add(number)
    return frozenset(numbers)


def first_solution(diagram: Bdd) -> set[int]:
    """The true variables of the least solution, in the order of the variables."""
    true: set[int] = set()
    while (low := diagram.cofactor_false()) is not None:
        if low.satisfiable():
            diagram = low
        else:
            true.add(diagram.node_var() or 0)
            diagram = diagram.cofactor_true() or low
    return true
